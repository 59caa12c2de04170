#include "io/output.h"

#include "base/error.h"
#include "io/ffmpeg/carried.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/sinks.h"

namespace stagekey {

namespace fs = std::filesystem;

std::vector<Codec> codecs_for(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (path == "-") return {Codec::raw};
  if (extension == ".mov") return {Codec::prores, Codec::h264, Codec::hevc};
  if (extension == ".mp4" || extension == ".m4v") return {Codec::h264, Codec::hevc};
  if (extension == ".mkv") return {Codec::ffv1, Codec::h264, Codec::hevc, Codec::vp9};
  if (extension == ".webm") return {Codec::vp9};
  if (extension == ".png") return {Codec::png};
  if (extension == ".exr") return {Codec::exr};
  if (extension == ".jpg" || extension == ".jpeg") return {Codec::jpeg};
  fail<UsageError>("cannot write {}: use .mov, .webm, .mkv, .png or .exr, or with no transparency .mp4 or .jpg",
                   path.string());
}

Codec codec_of(const OutputOptions& options) { return options.codec.value_or(codecs_for(options.path).front()); }

bool holds_alpha(Codec codec) { return codec != Codec::h264 && codec != Codec::hevc && codec != Codec::jpeg; }

namespace {

bool is_image(Codec codec) { return codec == Codec::png || codec == Codec::exr || codec == Codec::jpeg; }

}  // namespace

void check_format(const OutputOptions& options) {
  const Codec codec = codec_of(options);
  if (options.content == Content::cut_out && !holds_alpha(codec)) {
    fail<UsageError>("{} cannot hold transparency: use {}, or add --background", options.path.string(),
                     codec == Codec::jpeg ? ".png" : ".mov (ProRes 4444) or .webm (VP9)");
  }
  if (NumberedPath::parse(options.path) && !is_image(codec)) {
    fail<UsageError>("{} has a frame number in its name, which only .png, .exr and .jpg take", options.path.string());
  }
}

int64_t file_number(const SourceInfo& info, int64_t index) {
  if (!info.extras || info.extras->numbers.empty()) return info.first_number + index;
  const std::vector<int64_t>& numbers = info.extras->numbers;
  const int64_t known = std::min(index, std::ssize(numbers) - 1);
  return numbers[known] + (index - known);
}

std::vector<fs::path> files_in_the_way(const OutputOptions& options, const SourceInfo& info) {
  std::vector<fs::path> files;
  if (const std::optional<NumberedPath> pattern = NumberedPath::parse(options.path)) {
    for (const auto& [number, file] : pattern->existing()) {
      const auto [first, last] = options.frames;
      if (number >= file_number(info, first) && (!last || number <= file_number(info, *last))) files.push_back(file);
    }
  } else if (options.path != "-" && is_taken(options.path)) {
    files.push_back(options.path);
  }
  return files;
}

std::unique_ptr<Sink> open_output(const OutputOptions& options, const SourceInfo& info) {
  check_format(options);
  for (const fs::path& file : files_in_the_way(options, info)) {
    if (is_directory(file)) fail("{} is a folder", file.string());
    if (!options.overwrite) fail("{} already exists; add --overwrite to replace it", file.string());
  }
  const Codec codec = codec_of(options);
  if (codec == Codec::raw) return open_raw_sink(options);
  return is_image(codec) ? open_image_sink(options, info) : open_video_sink(options, info);
}

}  // namespace stagekey
