#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "pipeline/evaluation_report.h"

namespace stagekey::cli {
namespace {

void add_scores(const Scores& scores, Json& object) {
  for (size_t i = 0; i < scores.size(); ++i) object[kMeasures.at(i).key] = scores[i];
}

Json to_json(const ClipScores& clip) {
  Json object{{"name", clip.name}, {"frames", clip.frames.size()}};
  add_scores(clip.mean, object);
  for (size_t i = 0; i < clip.mean.size(); ++i) {
    for (const Scores& scores : clip.frames) object["by_frame"][kMeasures.at(i).key].push_back(scores[i]);
  }
  return object;
}

Json to_json(const Evaluation& evaluation) {
  Json object;
  add_scores(evaluation.mean, object);
  size_t frames = 0;
  for (const ClipScores& clip : evaluation.clips) frames += clip.frames.size();
  object["frames"] = frames;
  for (const ClipScores& clip : evaluation.clips) object["clips"].push_back(to_json(clip));
  return object;
}

class EvalCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("PREDICTED", "",
                     "A matte: a video, picture, folder or pattern, or a tree of clips with pha folders",
                     [this](const std::string& value) { predicted_ = value; });
    arguments.option("TRUTH", "", "The true matte, of the same size and length",
                     [this](const std::string& value) { truth_ = value; });
    arguments.option("--report", "FILE.html", "Also write a page with the error over time and the worst frames",
                     [this](const std::string& value) { report_ = value; });
    arguments.flag("--overwrite", "Replace the report if it exists", overwrite_);
    declare_console_options(arguments, console_);
  }

  int run() override {
    start_console(console_);
    if (report_) check_report_path(*report_, overwrite_);
    const Evaluation evaluation = [this] {
      ProgressBar bar("eval", "frames");
      return evaluate(predicted_, truth_, [&](int64_t done) { bar.update(done, std::nullopt); });
    }();
    if (console_.json) {
      print_json(to_json(evaluation));
    } else {
      print_result(score_table(evaluation));
    }
    if (report_) write_report(evaluation, *report_, overwrite_);
    return 0;
  }

 private:
  std::filesystem::path predicted_;
  std::filesystem::path truth_;
  std::optional<std::filesystem::path> report_;
  bool overwrite_ = false;
  ConsoleOptions console_;
};

}  // namespace

std::unique_ptr<Command> eval_command() { return std::make_unique<EvalCommand>(); }

}  // namespace stagekey::cli
