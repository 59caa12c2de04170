#include "pipeline/matte_plan.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "base/error.h"
#include "io/file_names.h"
#include "io/output_file.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

// The file or folder that an input's outputs are named after.
fs::path namesake(const fs::path& input) {
  if (input == "-") return "stdin";
  const bool is_pattern = !exists(input) && NumberedPath::parse(input);
  if (!is_pattern && !is_directory(input)) return input.parent_path() / input.stem();
  const fs::path folder = (is_pattern ? input.parent_path() / "." : input / ".").lexically_normal().parent_path();
  return folder.empty() || folder.filename() == ".." ? weakly_canonical(absolute(folder / ".")) : folder;
}

// The input's name as its outputs take it, where 50%done must not turn into a frame number.
std::string name_for(const fs::path& input) {
  std::string name = namesake(input).filename().string();
  if (NumberedPath::parse(name)) std::ranges::replace(name, '%', '_');
  return name;
}

fs::path default_name(const fs::path& input, Layer layer) {
  const bool is_photo = is_image_name(input) && is_regular_file(input);
  const char* picture = extension_of(input) == ".exr" ? ".exr" : ".png";
  if (layer == Layer::composite) return name_for(input) + "_composite" + (is_photo ? picture : ".mp4");
  const char* video = layer == Layer::key ? ".mkv" : ".mov";
  const char* role = layer == Layer::fill ? "_foreground" : "_matte";
  return name_for(input) + (layer == Layer::key ? "_alpha" : role) + (is_photo ? picture : video);
}

fs::path resolve(const fs::path& asked, const fs::path& input, Layer layer) {
  if (asked == "-") return asked;
  constexpr std::string_view kPlaceholder = "{name}";
  const std::string name = name_for(input);
  std::string words = asked.string();
  for (size_t at = words.find(kPlaceholder); at != std::string::npos; at = words.find(kPlaceholder, at + name.size())) {
    words.replace(at, kPlaceholder.size(), name);
  }
  const fs::path path = words;
  // A name with no extension is a folder, unless a frame number shows that the extension was forgotten.
  const bool is_folder = is_directory(path) || (!path.has_extension() && !NumberedPath::parse(path));
  return is_folder ? path / default_name(input, layer) : path;
}

// Beside the input, or here when that folder is read-only.
fs::path default_output(const fs::path& input, Layer layer) {
  if (input == "-") fail<UsageError>("standard input has no name to give the output; add -o FILE");
  const fs::path folder = namesake(input).parent_path();
  return (is_writable_folder(folder) ? folder : "") / default_name(input, layer);
}

std::vector<Deliverable> name_outputs(const MatteRequest& request, const fs::path& input) {
  std::vector<Deliverable> outputs;
  const Layer main = request.has_stage ? Layer::composite : Layer::cut_out;
  const auto add = [&](Layer layer, const fs::path& path) {
    Deliverable output{layer, request.file};
    output.file.path = path;
    output.file.frames = request.job.frames;
    const std::vector<Codec> codecs = codecs_for(path);
    if (layer != main || std::ranges::find(codecs, output.file.codec) == codecs.end()) output.file.codec.reset();
    outputs.push_back(std::move(output));
  };
  for (const fs::path& path : request.outputs) add(main, resolve(path, input, main));
  if (outputs.empty() && request.keys.empty() && request.fills.empty()) add(main, default_output(input, main));

  const auto uses_codec = [](const Deliverable& output) { return output.file.codec.has_value(); };
  if (request.file.codec && std::ranges::none_of(outputs, uses_codec)) {
    fail<UsageError>("no -o file can hold that --codec: H.264 and HEVC go in .mp4, .mov or .mkv");
  }
  if (!request.job.background.empty()) {
    if (outputs.empty()) fail<UsageError>("--background needs an -o FILE to go in");
    // Beside a format that cannot do without the background, the others keep their transparency.
    const auto needs_it = [](const Deliverable& output) { return !holds_alpha(codec_of(output.file)); };
    const bool is_for_all = std::ranges::none_of(outputs, needs_it);
    for (Deliverable& output : outputs) {
      if (is_for_all || needs_it(output)) output.layer = Layer::composite;
    }
  }

  for (const fs::path& path : request.fills) add(Layer::fill, resolve(path, input, Layer::fill));
  for (const fs::path& path : request.keys) add(Layer::key, resolve(path, input, Layer::key));
  for (Deliverable& output : outputs) {
    output.file.content = content_of(output.layer);
    check_format(output.file);
  }
  return outputs;
}

// One spelling for each file, however it was reached.
fs::path identity(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = weakly_canonical(absolute(path, error), error);
  return error ? path : resolved;
}

std::set<fs::path> files_read(const MatteRequest& request) {
  std::vector<fs::path> named = request.inputs;
  named.insert(named.end(), request.also_read.begin(), request.also_read.end());
  if (!request.job.background.empty() && Background::names_footage(request.job.background))
    named.emplace_back(request.job.background);
  for (const fs::path& input : request.inputs) {
    std::ranges::copy(depth_files(input, request.job.input_options.depth), std::back_inserter(named));
  }
  std::set<fs::path> files;
  for (const fs::path& path : named) {
    const std::optional<NumberedPath> pattern = NumberedPath::parse(path);
    if (is_directory(path)) {
      for (const auto& entry : fs::directory_iterator(path)) {
        if (is_image_name(entry.path())) files.insert(identity(entry.path()));
      }
    } else if (pattern && !exists(path)) {
      for (const auto& [number, file] : pattern->existing()) files.insert(identity(file));
    } else {
      files.insert(identity(path == "-" ? "/dev/stdin" : path));
    }
  }
  return files;
}

void check_nothing_is_lost(const MatteRequest& request, const std::vector<MatteJob>& jobs) {
  const std::set<fs::path> inputs = files_read(request);
  std::set<fs::path> names;
  for (const MatteJob& job : jobs) {
    for (const Deliverable& output : job.outputs) {
      const fs::path& path = output.file.path;
      if (!names.insert(identity(path)).second) {
        fail<UsageError>(
            "two outputs would both be {}{}", path == "-" ? "standard output" : path.string(),
            jobs.size() > 1 ? "; with several inputs, name a folder or put {name} in the file's name" : "");
      }
      // The input's numbering is not known yet, so every file that fits a pattern counts.
      for (const fs::path& file : files_in_the_way({.path = path}, {})) {
        if (inputs.contains(identity(file)))
          fail<UsageError>("{} is an input, and an output never replaces one", file.string());
      }
    }
  }
}

}  // namespace

std::vector<MatteJob> plan_matte_jobs(const MatteRequest& request) {
  if (request.inputs.size() > 1 && !request.job.input_options.depth.pictures.empty()) {
    fail<UsageError>("--depth belongs to one input, but there are {}", request.inputs.size());
  }
  std::vector<MatteJob> jobs;
  for (const fs::path& input : request.inputs) {
    MatteJob& job = jobs.emplace_back(request.job);
    job.input = input;
    job.outputs = name_outputs(request, input);
  }
  check_nothing_is_lost(request, jobs);
  return jobs;
}

}  // namespace stagekey
