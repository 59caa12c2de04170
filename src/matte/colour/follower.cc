#include "matte/colour/follower.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "frame/opencv_view.h"
#include "frame/pixel.h"
#include "matte/colour/subject.h"

namespace stagekey {
namespace {

// Amounts of working pixels, as multiples of the published number.
constexpr double kScoutPixels = 0.55;
constexpr double kSparePixels = 0.14;  // What scouting costs a frame, which the whole picture as window gets instead.
// Scouting waits this many frames when something moves outside the window, and the longer time when nothing does.
constexpr int kScoutSoonest = 4;
constexpr int kScoutLatest = 30;
// Looked at much more closely than this, times the published ratio, all sorts of things pass for people.
constexpr double kScoutZoom = 1.5;
// A window that stays keeps its ratio until the fair one is this factor away.
constexpr double kRatioSlack = 1.05;

// Brightening stops short of clipping, which merges white clothes with a pale wall.
constexpr float kWantedHighlight = 0.85F;
constexpr float kMaxGain = 8;
constexpr float kGainSpeed = 0.1F;

// Shrinking averages noise away, so noisy pictures are looked at less closely.
constexpr double kCleanRatio = 0.9;
constexpr double kNoisyRatio = 0.55;
constexpr float kCleanNoise = 0.006F;
constexpr float kHeavyNoise = 0.02F;

// The picture's own colour, fully transparent.
void make_transparent(ImageView picture, MutableImageView rgba) {
  with_layout(picture.format, [&]<class Channel, int>() {
    for (int y = 0; y < picture.size.height; ++y) {
      const Channel* from = picture.row<Channel>(y);
      Channel* to = rgba.row<Channel>(y);
      for (int x = 0; x < picture.size.width; ++x, from += 3, to += 4) {
        std::copy_n(from, 3, to);
        to[3] = 0;
      }
    }
  });
}

void clear_outside(Boxes windows, ImageView picture, MutableImageView rgba) {
  std::ranges::sort(windows, {}, &cv::Rect::x);
  windows.emplace_back(picture.size.width, 0, 0, picture.size.height);
  for (int y = 0; y < picture.size.height; ++y) {
    int x = 0;
    for (const cv::Rect& window : windows) {
      if (y < window.y || y >= window.br().y) continue;
      const Rect gap{x, y, {window.x - x, 1}};
      make_transparent(picture.crop(gap), rgba.crop(gap));
      x = window.br().x;
    }
  }
}

// Each channel of each pixel becomes the middle one of its three values. `first` is spoiled.
void take_median(cv::Mat first, const cv::Mat& second, cv::Mat result) {
  cv::Mat upper;
  cv::max(first, second, upper);
  cv::min(first, second, first);
  cv::min(result, upper, result);
  cv::max(result, first, result);
}

Boxes settle_all(MutableImageView rgba, ImageView picture, const Boxes& windows) {
  Boxes people;
  for (const cv::Rect& window : windows)
    std::ranges::copy(settle_subject(rgba, picture, window), std::back_inserter(people));
  return people;
}

PixelFormat rgba_for(ImageView picture) { return integer_format(4, is_deep(picture.format)); }

}  // namespace

Follower::Follower(const std::shared_ptr<const Engine>& engine, const ColourOptions& options, Size size)
    : whole_(0, 0, size.width, size.height),
      published_ratio_(default_ratio(size)),
      fixed_ratio_(options.ratio),
      // A picture that the network already sees at full size gains nothing from windows.
      is_windowed_(!fixed_ratio_ && published_ratio_ < kCleanRatio),
      scout_(engine, options.threads),
      framing_(whole_.size()) {
  keep_opencv_on_calling_thread();
  const auto add = [&](double pixels, bool mirrored) {
    voters_.push_back({View(engine, options.threads, mirrored), pixels});
  };
  if (options.quality == Quality::best) {
    add(2, false);
    add(1.5, true);
  }
  add(1, false);
}

Image Follower::process(ImageView picture) {
  const Glance previous = std::exchange(glance_, Glance(picture));
  Image rgba(picture.size, rgba_for(picture));
  if (previous.empty() || cuts_.is_cut(glance_.novelty(previous, gain_))) {
    start_shot(picture, rgba.mutable_view());
  } else {
    adapt_gain(kGainSpeed);
    aim(kRatioSlack);
    framing_.cover(look_for_newcomers(picture));
  }
  Boxes people = matte_everyone(picture, rgba.mutable_view());
  if (is_windowed_ && !people.empty() && framing_.is_deserted()) {
    // With nobody to look at, the network makes people of furniture. A closer look seldom agrees.
    start_on(people, picture, rgba.mutable_view());
    people = matte_everyone(picture, rgba.mutable_view());
  }
  clear_outside(framing_.windows(), picture, rgba.mutable_view());
  if (is_windowed_) framing_.follow(people);
  return rgba;
}

void Follower::start_shot(ImageView picture, MutableImageView rgba) {
  framing_.start({});
  adapt_gain(1);
  start_on(is_windowed_ ? scout(picture, {whole_}, published_ratio_) : Boxes{}, picture, rgba);
}

void Follower::start_on(const Boxes& people, ImageView picture, MutableImageView rgba) {
  for (Voter& voter : voters_) voter.view.forget();
  framing_.start(people);
  adapt_gain(1);
  noise_ = glance_.noise(picture) * gain_;
  aim(1);
  // The network's first look at anything is its least sure, so this one is only for its memory.
  framing_.cover(matte_windows(picture, rgba));
}

void Follower::adapt_gain(float speed) {
  const float highlight = std::max(glance_.highlight(framing_.windows()), kWantedHighlight / kMaxGain);
  const float wanted = std::max(kWantedHighlight / highlight, 1.0F);
  gain_ = std::min(std::lerp(gain_, wanted, speed), wanted / kWantedHighlight);
}

double Follower::ratio_for(const Boxes& windows, double pixels) const {
  if (fixed_ratio_) return *fixed_ratio_;
  const double noisiness = std::clamp((noise_ - kCleanNoise) / (kHeavyNoise - kCleanNoise), 0.0F, 1.0F);
  const double limit = std::max(std::lerp(kCleanRatio, kNoisyRatio, noisiness), published_ratio_);
  return std::min(published_ratio_ * std::sqrt(pixels * whole_.area() / total_area(windows)), limit);
}

void Follower::aim(double slack) {
  const Boxes& windows = framing_.windows();
  for (Voter& voter : voters_) {
    voter.view.aim(windows, ratio_for(windows, voter.pixels + (framing_.is_whole() ? kSparePixels : 0)), slack);
  }
}

Boxes Follower::look_for_newcomers(ImageView picture) {
  if (++frames_since_scouting_ < kScoutSoonest || framing_.is_whole()) return {};
  if (frames_since_scouting_ >= kScoutLatest) return scout(picture, {whole_}, published_ratio_);
  const Boxes changes = glance_.changes_outside(framing_.windows(), scouted_, gain_);
  if (changes.empty()) return {};
  const Boxes windows = framing_.windows_around(changes);
  return scout(picture, windows, std::min(ratio_for(windows, kScoutPixels), kScoutZoom * published_ratio_));
}

Boxes Follower::scout(ImageView picture, const Boxes& windows, double ratio) {
  scouted_ = glance_;
  frames_since_scouting_ = 0;
  scout_.forget();  // A memory of the empty spot would argue against a newcomer.
  scout_.aim(windows, ratio);
  Image rgba(picture.size, rgba_for(picture));
  scout_.matte(picture, gain_, rgba.mutable_view());
  return settle_all(rgba.mutable_view(), picture, windows);
}

Boxes Follower::matte_everyone(ImageView picture, MutableImageView rgba) {
  for (;;) {
    // A newcomer may yet be a false alarm, so the others give up no detail for them until the next frame.
    aim(std::numeric_limits<double>::infinity());
    Boxes people = matte_windows(picture, rgba);
    if (!framing_.cover(people)) return people;
  }
}

Boxes Follower::matte_windows(ImageView picture, MutableImageView rgba) {
  voters_.front().view.matte(picture, gain_, rgba);
  if (voters_.size() > 1) {
    std::array votes{Image(rgba.size, rgba.format), Image(rgba.size, rgba.format)};
    for (size_t i = 0; i < votes.size(); ++i) voters_.at(i + 1).view.matte(picture, gain_, votes.at(i).mutable_view());
    for (const cv::Rect& window : framing_.windows()) {
      take_median(as_mat(votes[0])(window), as_mat(votes[1])(window), as_mat(rgba)(window));
    }
  }
  return settle_all(rgba, picture, framing_.windows());
}

}  // namespace stagekey
