#include "pipeline/bench.h"

#include <nlohmann/json.hpp>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/network_options.h"
#include "pipeline/studio/set_bench.h"

namespace stagekey::cli {
namespace {

// In the order that they run.
Json stage_totals(const std::vector<StageTime>& steps) {
  Json stages = Json::object();
  for (const StageTime& step : steps) stages[step.stage] = stages.value(step.stage, 0.0) + step.ms;
  return stages;
}

class BenchCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("--size", "WxH", "The frame size; 1920x1080 by default",
                     [this](const std::string& value) { options_.size = parse_size(value); });
    arguments.option("--frames", "N", "How many frames to time; 100 by default", [this](const std::string& value) {
      options_.frames = static_cast<int>(parse_integer(value, 1, 1000000));
    });
    declare_stream_options(arguments, options_.ratio, options_.threads);
    arguments.flag("--with-depth", "Add 848x480 depth, with a subject and a prop in view", options_.with_depth);
    arguments.choice<Method>("--method", {{"auto", Method::automatic}, {"rvm", Method::rvm}, {"bsf", Method::bsf}},
                             "How to use the depth; bsf always has it", options_.method);
    arguments.option("--set", "FILE", "Time drawing and compositing this scene or backdrop, in place of the network",
                     [this](const std::string& value) { set_ = value; });
    arguments.flag("--steps", "List every step of the network, not only the stages", lists_steps_);
    declare_network_options(arguments, network_);
    declare_console_options(arguments, console_);
  }

  int run() override {
    start_console(console_);
    if (set_) return time_set();
    const Stopwatch loading;
    const std::shared_ptr<const Engine> engine = EngineLoader(network_, download_progress()).get();
    const double load_ms = loading.elapsed_ms();
    const BenchResult result = run_bench(*engine, options_);
    const double peak_mb = static_cast<double>(peak_memory_bytes()) / 1e6;
    if (console_.json) {
      print_json(to_json(*engine, result, load_ms, peak_mb));
      return 0;
    }
    print_result(text("{}, {}x{} at ratio {:.3g} ({}x{}), {} frames", engine->description(), options_.size.width,
                      options_.size.height, result.ratio, result.working.width, result.working.height,
                      options_.frames));
    print_result(text("median {:.2f} ms ({:.1f} frames a second), p99 {:.2f} ms", result.frame.median_ms,
                      1000 / result.frame.median_ms, result.frame.p99_ms));
    print_breakdown(result.steps);
    print_result(text("model loaded in {:.0f} ms, first frame in {:.0f} ms, peak memory {:.0f} MB", load_ms,
                      result.first_frame_ms, peak_mb));
    return 0;
  }

 private:
  int time_set() const {
    const auto [moving, still] = run_set_bench({.set = *set_}, options_);
    if (console_.json) {
      print_json({{"median_ms", moving.median_ms}, {"p99_ms", moving.p99_ms}, {"still_median_ms", still.median_ms}});
    } else {
      print_result(
          text("{}x{}: median {:.1f} ms and p99 {:.1f} ms through a full turn; {:.1f} ms with the camera still",
               options_.size.width, options_.size.height, moving.median_ms, moving.p99_ms, still.median_ms));
    }
    return 0;
  }

  Json to_json(const Engine& engine, const BenchResult& result, double load_ms, double peak_mb) const {
    Json steps = Json::array();
    for (const StageTime& step : result.steps)
      steps.push_back({{"stage", step.stage}, {"step", step.step}, {"ms", step.ms}});
    return {{"engine", engine.description()},
            {"width", options_.size.width},
            {"height", options_.size.height},
            {"ratio", result.ratio},
            {"frames", options_.frames},
            {"median_ms", result.frame.median_ms},
            {"p99_ms", result.frame.p99_ms},
            {"mean_ms", result.frame.mean_ms},
            {"min_ms", result.frame.min_ms},
            {"load_ms", load_ms},
            {"first_frame_ms", result.first_frame_ms},
            {"peak_memory_mb", peak_mb},
            {"stages_ms", stage_totals(result.steps)},
            {"steps", steps}};
  }

  void print_breakdown(const std::vector<StageTime>& steps) const {
    const Json stages = stage_totals(steps);
    for (const auto& [stage, ms] : stages.items()) {
      print_result(text("  {:<44}{:8.2f} ms", stage, ms.get<double>()));
      for (const StageTime& step : steps) {
        if (lists_steps_ && step.stage == stage) print_result(text("    {:<42}{:8.2f}", step.step, step.ms));
      }
    }
  }

  BenchOptions options_;
  NetworkOptions network_;
  ConsoleOptions console_;
  std::optional<std::string> set_;
  bool lists_steps_ = false;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<BenchCommand>(); }

}  // namespace stagekey::cli
