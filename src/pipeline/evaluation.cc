#include "pipeline/evaluation.h"

#include <algorithm>
#include <deque>
#include <future>
#include <set>

#include "base/error.h"
#include "base/machine.h"
#include "frame/convert.h"
#include "io/pictures.h"
#include "metrics/metrics.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

constexpr size_t kWorstFrames = 6;

struct Picture {
  Image alpha;
  Image foreground;  // Empty if there is none.
};

// Editors save a grey matte with an alpha channel of its own, which is opaque.
bool is_opaque_grey(ImageView rgba) {
  for (int y = 0; y < rgba.size.height; ++y) {
    const uint8_t* pixel = rgba.row<uint8_t>(y);
    for (int x = 0; x < rgba.size.width; ++x, pixel += 4) {
      if (pixel[3] != 255 || pixel[0] != pixel[1] || pixel[1] != pixel[2]) return false;
    }
  }
  return true;
}

// One side of a comparison.
class MatteReader {
 public:
  MatteReader(const fs::path& alpha, const fs::path& foreground) : name_(alpha.string()) {
    alpha_ = open_pictures(alpha, PixelFormat::grey8);
    if (alpha_->info().has_alpha) alpha_ = open_pictures(alpha, PixelFormat::rgba8);
    if (!foreground.empty()) foreground_ = open_pictures(foreground, PixelFormat::rgb8);
  }

  std::optional<Picture> read() {
    const std::optional<Frame> frame = alpha_->read();
    const std::optional<Frame> colour = foreground_ ? foreground_->read() : std::nullopt;
    if (foreground_ && frame.has_value() != colour.has_value()) {
      fail("{} and the fgr folder beside it have different numbers of frames", name_);
    }
    if (!frame) return std::nullopt;
    ++frames_;
    const Image& stored = frame->colour;
    const bool is_cut_out = stored.format() == PixelFormat::rgba8 && !is_opaque_grey(stored.view());
    Picture picture{is_cut_out ? alpha_of(stored.view(), PixelFormat::grey8) : convert(stored, PixelFormat::grey8)};
    if (is_cut_out) picture.foreground = convert(stored, PixelFormat::rgb8);
    if (colour) picture.foreground = colour->colour;
    return picture;
  }

  int64_t count_to_end() {
    while (alpha_->read()) ++frames_;
    return frames_;
  }

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<Source> alpha_;
  std::unique_ptr<Source> foreground_;
  int64_t frames_ = 0;
};

struct Comparison {
  Picture predicted;
  Picture truth;

  MattePair mattes() const { return {predicted.alpha.view(), truth.alpha.view()}; }
};

std::optional<Comparison> read_both(MatteReader& predicted, MatteReader& truth) {
  std::optional<Picture> guess = predicted.read();
  std::optional<Picture> answer = truth.read();
  if (guess.has_value() != answer.has_value()) {
    fail("the frame counts differ: {} has {}, but {} has {}", predicted.name(), predicted.count_to_end(), truth.name(),
         truth.count_to_end());
  }
  if (!guess) return std::nullopt;
  const Size size = guess->alpha.size();
  const Size true_size = answer->alpha.size();
  if (size != true_size) {
    fail("the sizes differ: {} is {}x{}, but {} is {}x{}", predicted.name(), size.width, size.height, truth.name(),
         true_size.width, true_size.height);
  }
  return Comparison{std::move(*guess), std::move(*answer)};
}

Scores score(const Comparison& before, const Comparison& now) {
  const MattePair mattes = now.mattes();
  Scores scores{mad(mattes), mse(mattes), gradient_error(mattes), connectivity_error(mattes),
                dtssd(before.mattes(), mattes)};
  if (!now.predicted.foreground.empty() && !now.truth.foreground.empty()) {
    const ForegroundError error =
        foreground_error(now.predicted.foreground.view(), now.truth.foreground.view(), mattes.truth);
    scores.insert(scores.end(), {error.mad, error.mse});
  }
  return scores;
}

// Of the measures that all of them have.
Scores mean_of(const std::vector<Scores>& all) {
  Scores mean(std::ranges::min(all, {}, &Scores::size).size());
  for (size_t i = 0; i < mean.size(); ++i) {
    for (const Scores& scores : all) mean[i] += scores[i];
    mean[i] /= static_cast<double>(all.size());
  }
  return mean;
}

class Evaluator {
 public:
  explicit Evaluator(const std::function<void(int64_t)>& progress) : progress_(progress) {}

  void add_clip(std::string name, MatteReader predicted, MatteReader truth) {
    result_.clips.push_back({std::move(name)});
    std::optional<Comparison> before;
    while (std::optional<Comparison> now = read_both(predicted, truth)) {
      // The first frame is compared with itself, so its dtSSD is the published 0.
      pending_.emplace_back(*now, std::async(std::launch::async, score, before.value_or(*now), *now));
      before = std::move(now);
      if (std::ssize(pending_) > usable_cores()) finish_frame();
    }
    while (!pending_.empty()) finish_frame();
    ClipScores& clip = result_.clips.back();
    if (clip.frames.empty()) fail("{} has no frames", truth.name());
    clip.mean = mean_of(clip.frames);
  }

  Evaluation finish() && {
    std::vector<Scores> by_number;
    for (size_t number = 0;; ++number) {
      std::vector<Scores> of_clips;
      for (const ClipScores& clip : result_.clips) {
        if (number < clip.frames.size()) of_clips.push_back(clip.frames[number]);
      }
      if (of_clips.empty()) break;
      by_number.push_back(mean_of(of_clips));
    }
    result_.mean = mean_of(by_number);
    return std::move(result_);
  }

 private:
  void finish_frame() {
    auto& [frame, scores] = pending_.front();
    ClipScores& clip = result_.clips.back();
    const double error = clip.frames.emplace_back(scores.get()).front();
    std::vector<BadFrame>& worst = result_.worst;
    worst.insert(std::ranges::upper_bound(worst, error, std::greater(), &BadFrame::mad),
                 {clip.name, std::ssize(clip.frames) - 1, error, frame.predicted.alpha, frame.truth.alpha});
    if (worst.size() > kWorstFrames) worst.pop_back();
    pending_.pop_front();
    if (progress_) progress_(++done_);
  }

  const std::function<void(int64_t)>& progress_;
  Evaluation result_;
  std::deque<std::pair<Comparison, std::future<Scores>>> pending_;
  int64_t done_ = 0;
};

// Relative to the root, which may be a clip itself, a data set of clips or a folder of data sets.
std::set<fs::path> find_clips(const fs::path& root) {
  constexpr int kDeepest = 2;
  std::set<fs::path> clips;
  if (!is_directory(root)) return clips;
  for (fs::recursive_directory_iterator at(root, fs::directory_options::follow_directory_symlink), end; at != end;
       ++at) {
    const bool is_alpha = at->is_directory() && at->path().filename() == "pha";
    if (is_alpha) clips.insert(at->path().lexically_relative(root).parent_path());
    if (is_alpha || at.depth() == kDeepest) at.disable_recursion_pending();
  }
  return clips;
}

void check_has_all(const fs::path& root, const std::set<fs::path>& clips, const std::set<fs::path>& wanted) {
  for (const fs::path& clip : wanted) {
    if (!clips.contains(clip)) fail("the two trees differ: there is no folder {}", (root / clip / "pha").string());
  }
}

}  // namespace

Evaluation evaluate(const fs::path& predicted, const fs::path& truth, const std::function<void(int64_t)>& progress) {
  if (predicted == "-" || truth == "-") fail<UsageError>("eval reads files and folders, not standard input");
  const std::set<fs::path> clips = find_clips(truth);
  const std::set<fs::path> predicted_clips = find_clips(predicted);
  check_has_all(predicted, predicted_clips, clips);
  check_has_all(truth, clips, predicted_clips);
  Evaluator evaluator(progress);
  if (clips.empty()) evaluator.add_clip(predicted.string(), {predicted, {}}, {truth, {}});
  for (const fs::path& clip : clips) {
    const bool has_foregrounds = is_directory(predicted / clip / "fgr") && is_directory(truth / clip / "fgr");
    const auto reader = [&](const fs::path& root) {
      return MatteReader(root / clip / "pha", has_foregrounds ? root / clip / "fgr" : fs::path());
    };
    evaluator.add_clip((clip.empty() ? predicted : clip).generic_string(), reader(predicted), reader(truth));
  }
  return std::move(evaluator).finish();
}

}  // namespace stagekey
