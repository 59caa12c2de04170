#include "matte/colour/follower.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "frame/fringe.h"
#include "frame/opencv_view.h"
#include "frame/pixel.h"
#include "matte/colour/subject.h"

namespace stagekey {
namespace {

// Amounts of working pixels, as multiples of the published number.
constexpr double kWindowPixels = 0.94;
constexpr double kScoutPixels = 0.45;
constexpr double kSparePixels = 0.12;  // What scouting costs a frame, which the whole picture as window gets instead.
constexpr double kBestPixels = 1.9;
// In frames. A survey looks at the whole picture. In between, scouting looks at what has changed since.
constexpr int kSurveyInterval = 30;
constexpr int kScoutInterval = 4;
constexpr int kNoiseInterval = 15;
// Looked at much more closely than this, times the published ratio, all sorts of things pass for people.
constexpr double kScoutZoom = 1.5;
// A window that stays keeps its ratio until the fair one is this factor away.
constexpr double kRatioSlack = 1.05;

// Shrinking averages noise away, so noisy pictures are looked at less closely.
constexpr double kCleanRatio = 0.9;
constexpr double kNoisyRatio = 0.55;
constexpr float kCleanNoise = 0.006F;
constexpr float kHeavyNoise = 0.02F;

// Outside the windows the result is the picture's own colour, fully transparent.
void clear_outside(Boxes windows, ImageView picture, MutableImageView rgba, Workers& workers) {
  std::ranges::sort(windows, {}, &cv::Rect::x);
  windows.emplace_back(picture.size.width, 0, 0, picture.size.height);
  with_layout(picture.format, [&]<class Channel, int>() {
    workers.run(picture.size.height, [&](int y, int) {
      const Channel* from = picture.row<Channel>(y);
      Channel* to = rgba.row<Channel>(y);
      ptrdiff_t x = 0;
      for (const cv::Rect window : windows) {
        if (y < window.y || y >= window.br().y) continue;
        for (; x < window.x; ++x) {
          const std::array pixel{from[3 * x], from[3 * x + 1], from[3 * x + 2], Channel{}};
          std::memcpy(to + 4 * x, pixel.data(), sizeof pixel);
        }
        x = window.br().x;
      }
    });
  });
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
      pixels_(options.quality == Quality::best ? kBestPixels : kWindowPixels),
      // A picture that the network already sees at full size gains nothing from windows.
      is_windowed_(!fixed_ratio_ && published_ratio_ < kCleanRatio),
      scout_(engine, options.threads),
      framing_(whole_.size()),
      workers_(options.threads) {
  keep_opencv_on_calling_thread();
  const auto add = [&](double scale, bool mirrored) {
    voters_.push_back({View(engine, options.threads, mirrored), scale});
  };
  add(1, false);
  if (options.quality == Quality::best) {
    add(0.9, true);
    add(0.75, false);
  }
}

Image Follower::process(ImageView picture) {
  const Glance previous = std::exchange(glance_, Glance(picture));
  Image rgba(picture.size, rgba_for(picture));
  if (previous.empty() || cuts_.is_cut(glance_.novelty(previous))) {
    start_shot(picture, rgba.mutable_view());
  } else {
    if (++frames_in_shot_ % kNoiseInterval == 0) measure_noise(picture, 0.5F);
    aim(kRatioSlack);
    framing_.cover(look_for_newcomers(picture));
  }
  Boxes people = matte_everyone(picture, rgba.mutable_view());
  if (is_windowed_ && !people.empty() && framing_.is_deserted()) {
    // With nobody to look at, the network makes people of furniture. A closer look seldom agrees.
    start_on(people, picture, rgba.mutable_view());
    people = matte_everyone(picture, rgba.mutable_view());
  }
  clear_outside(framing_.windows(), picture, rgba.mutable_view(), workers_);
  steadier_.steady(rgba.mutable_view(), glance_.gain_for(framing_.windows()));
  remove_fringe(picture, rgba.mutable_view(), workers_);
  if (is_windowed_) framing_.follow(people);
  return rgba;
}

void Follower::start_shot(ImageView picture, MutableImageView rgba) {
  frames_in_shot_ = 0;
  steadier_.forget();
  start_on(is_windowed_ ? survey(picture) : Boxes{}, picture, rgba);
}

void Follower::start_on(const Boxes& people, ImageView picture, MutableImageView rgba) {
  for (Voter& voter : voters_) voter.view.forget();
  framing_.start(people);
  measure_noise(picture, 1);
  aim(1);
  // The network's first look at anything is its least sure, so this one is only for its memory.
  framing_.cover(matte_windows(picture, rgba));
}

void Follower::measure_noise(ImageView picture, float weight) {
  noise_ = std::lerp(noise_, glance_.noise(picture) * glance_.gain_for(framing_.windows()), weight);
}

double Follower::ratio_for(const Boxes& windows, double pixels) const {
  if (fixed_ratio_) return *fixed_ratio_;
  const double noisiness = std::clamp((noise_ - kCleanNoise) / (kHeavyNoise - kCleanNoise), 0.0F, 1.0F);
  const double limit = std::max(std::lerp(kCleanRatio, kNoisyRatio, noisiness), published_ratio_);
  return std::min(published_ratio_ * std::sqrt(pixels * whole_.area() / total_area(windows)), limit);
}

void Follower::aim(double slack) {
  const Boxes& windows = framing_.windows();
  const double ratio = ratio_for(windows, pixels_ + (framing_.is_whole() ? kSparePixels : 0));
  for (Voter& voter : voters_) voter.view.aim(windows, ratio * voter.scale, slack);
}

Boxes Follower::look_for_newcomers(ImageView picture) {
  if (++frames_since_scouting_ < kScoutInterval || framing_.is_whole()) return {};
  if (frames_in_shot_ - surveyed_at_ >= kSurveyInterval) return survey(picture);
  const Boxes changes = glance_.changes_outside(framing_.windows(), surveyed_);
  if (changes.empty()) return {};
  const Boxes windows = framing_.windows_around(changes);
  return scout(picture, windows, std::min(ratio_for(windows, kScoutPixels), kScoutZoom * published_ratio_));
}

Boxes Follower::survey(ImageView picture) {
  surveyed_ = glance_;
  surveyed_at_ = frames_in_shot_;
  return scout(picture, {whole_}, published_ratio_);
}

Boxes Follower::scout(ImageView picture, const Boxes& windows, double ratio) {
  frames_since_scouting_ = 0;
  scout_.forget();  // A memory of the empty spot would argue against a newcomer.
  scout_.aim(windows, ratio);
  Image rgba(picture.size, rgba_for(picture));
  scout_.matte(picture, glance_, rgba.mutable_view());
  return settle_all(rgba.mutable_view(), picture, windows);
}

Boxes Follower::matte_everyone(ImageView picture, MutableImageView rgba) {
  // Someone who keeps reaching the edge was seen only in part, so the windows grow ever faster.
  for (double room = 1;; room *= 4) {
    // A newcomer may yet be a false alarm, so the others give up no detail for them until the next frame.
    aim(std::numeric_limits<double>::infinity());
    Boxes people = matte_windows(picture, rgba);
    if (!framing_.cover(people, room)) return people;
  }
}

Boxes Follower::matte_windows(ImageView picture, MutableImageView rgba) {
  voters_.front().view.matte(picture, glance_, rgba);
  if (voters_.size() > 1) {
    std::array votes{Image(rgba.size, rgba.format), Image(rgba.size, rgba.format)};
    for (size_t i = 0; i < votes.size(); ++i)
      voters_.at(i + 1).view.matte(picture, glance_, votes.at(i).mutable_view());
    for (const cv::Rect& window : framing_.windows()) {
      take_median(as_mat(votes[0])(window), as_mat(votes[1])(window), as_mat(rgba)(window));
    }
  }
  return settle_all(rgba, picture, framing_.windows());
}

}  // namespace stagekey
