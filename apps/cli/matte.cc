#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/depth_options.h"
#include "cli/matte_extension.h"
#include "cli/matte_options.h"
#include "cli/network_options.h"
#include "io/model_store.h"

namespace stagekey::cli {
namespace {

std::string counted(int64_t count, const char* thing) { return text("{} {}{}", count, thing, count == 1 ? "" : "s"); }

std::string describe(const SinkReport& output) {
  std::string alpha = output.alpha.empty() ? "no picture" : output.alpha + " alpha";
  if (output.alpha == "none") alpha = "opaque";
  if (output.alpha == "key") alpha = "alpha as grey";
  return text("{}: {}, {}, {}{}", output.location == "-" ? "standard output" : output.location,
              counted(output.frames, "frame"), output.format, alpha,
              output.sound_tracks > 0 ? ", " + counted(output.sound_tracks, "sound track") : "");
}

Json to_json(const MatteJob& job, const JobResult& result) {
  Json outputs = Json::array();
  for (const SinkReport& output : result.outputs) {
    if (output.frames == 0) continue;
    outputs.push_back({{"path", output.location},
                       {"format", output.format},
                       {"alpha", output.alpha},
                       {"frames", output.frames},
                       {"sound_tracks", output.sound_tracks}});
  }
  return {{"input", job.input.string()},
          {"finished", result.failure.empty()},
          {"error", result.failure.empty() ? Json() : Json(result.failure)},
          {"frames", result.frames},
          {"seconds", result.seconds},
          {"outputs", outputs}};
}

class MatteCommand : public Command {
 public:
  explicit MatteCommand(std::unique_ptr<MatteExtension> extension) : extension_(std::move(extension)) {}

  void declare(Arguments& arguments) override {
    extension_->declare_inputs(arguments, request_);
    extension_->declare(arguments);
    declare_output_options(arguments, request_);
    declare_input_options(arguments, request_.job);
    arguments.flag("--no-hardware", "Decode and encode on the CPU even where a GPU could", avoids_hardware_);
    declare_depth_options(arguments, request_.job.input_options.depth, request_.job.matte.range);
    declare_matte_options(arguments, request_.job.matte);
    declare_network_options(arguments, network_);
    declare_console_options(arguments, console_);
  }

  int run() override {
    start_console(console_);
    request_.job.input_options.read.uses_hardware = request_.file.uses_hardware = !avoids_hardware_;
    extension_->prepare(request_);
    request_.also_read.push_back(locate_model(network_.model).file);
    const std::vector<MatteJob> jobs = plan_matte_jobs(request_);
    writes_frames_ =
        std::ranges::any_of(jobs.front().outputs, [](const Deliverable& out) { return out.file.path == "-"; });
    if (writes_frames_ && console_.json) fail<UsageError>("--json and raw frames cannot share standard output");

    catch_interrupts();
    EngineLoader engine(network_, download_progress());
    Json results = Json::array();
    size_t finished = 0;
    for (const MatteJob& job : jobs) {
      if (was_interrupted()) break;
      const JobResult result = run_job(job, engine);
      print_summary(result);
      results.push_back(to_json(job, result));
      if (result.failure.empty()) ++finished;
    }
    if (console_.json) print_json(jobs.size() == 1 && !results.empty() ? results.front() : results);
    if (jobs.size() > 1 && finished < jobs.size())
      print_error(text("only {} of {} inputs were finished", finished, jobs.size()));
    return finished == jobs.size() ? 0 : 1;
  }

 private:
  // One bad input does not stop the rest.
  JobResult run_job(const MatteJob& job, EngineLoader& engine) const {
    ProgressBar bar((job.input.empty() ? job.outputs.front().file.path : job.input).filename().string(), "frames");
    try {
      const std::unique_ptr<JobStage> stage = extension_->make_stage(job);
      return run_matte_job(job, engine, {[&](int64_t done, auto total) { bar.update(done, total); }, was_interrupted},
                           stage.get());
    } catch (const UsageError& error) {
      if (request_.inputs.size() == 1) throw;
      return {.failure = error.what()};
    } catch (const std::exception& error) {
      return {.failure = was_interrupted() ? "interrupted" : error.what()};
    }
  }

  void print_summary(const JobResult& result) const {
    if (!result.failure.empty()) {
      print_error(result.failure);
      for (const SinkReport& output : result.outputs) {
        if (output.frames > 0) print_message("unfinished, but playable: " + describe(output));
      }
      return;
    }
    if (console_.json) return;
    const auto print = writes_frames_ ? print_message : print_result;
    for (const SinkReport& output : result.outputs) print(describe(output));
    if (!console_.quiet) {
      print_message(text("{} in {:.1f} s, {:.1f} a second", counted(result.frames, "frame"), result.seconds,
                         static_cast<double>(result.frames) / result.seconds));
    }
  }

  std::unique_ptr<MatteExtension> extension_;
  MatteRequest request_;
  NetworkOptions network_;
  ConsoleOptions console_;
  bool avoids_hardware_ = false;
  bool writes_frames_ = false;
};

}  // namespace

std::unique_ptr<Command> matte_command() { return extended_matte_command(std::make_unique<MatteExtension>()); }

std::unique_ptr<Command> extended_matte_command(std::unique_ptr<MatteExtension> extension) {
  return std::make_unique<MatteCommand>(std::move(extension));
}

}  // namespace stagekey::cli
