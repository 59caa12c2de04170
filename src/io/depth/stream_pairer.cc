#include "io/depth/stream_pairer.h"

#include <cmath>
#include <utility>

namespace stagekey {
namespace {

// A recording's streams are read in order of time, give or take the few pictures that wait between threads.
constexpr size_t kRecordedPictures = 12;
constexpr size_t kLivePictures = 3;
// Depth from the same exposure is never further from its colour than this, so there is no need to wait for a better
// one.
constexpr double kSameMomentSeconds = 0.005;
constexpr std::chrono::milliseconds kLiveWait{40};

}  // namespace

void StreamPairer::add(std::deque<TimedImage>& queue, TimedImage picture) {
  std::unique_lock lock(mutex_);
  if (is_live_ && queue.size() == kLivePictures) queue.pop_front();
  changed_.wait(lock, [&] { return is_closed_ || queue.size() < kRecordedPictures; });
  if (!is_closed_) queue.push_back(std::move(picture));
  changed_.notify_all();
}

void StreamPairer::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

bool StreamPairer::is_finished() {
  const std::scoped_lock lock(mutex_);
  return is_closed_ && colours_.empty();
}

// Drops the depth that a later picture beats, and says whether the best is now known.
bool StreamPairer::has_depth_for(double seconds) {
  while (depths_.size() > 1 && depths_[1].seconds - seconds <= seconds - depths_[0].seconds) {
    depths_.pop_front();
    changed_.notify_all();
  }
  return !depths_.empty() && depths_.back().seconds >= seconds - kSameMomentSeconds;
}

std::optional<StreamPairer::Pair> StreamPairer::take(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  const auto has_colour = [&] {
    // Depth that runs on without colour must not hold the recording up.
    if (colours_.empty() && depths_.size() == kRecordedPictures) {
      depths_.pop_front();
      changed_.notify_all();
    }
    return is_closed_ || !colours_.empty();
  };
  if (!changed_.wait_for(lock, patience, has_colour) || colours_.empty()) return std::nullopt;
  Pair pair{std::move(colours_.front())};
  colours_.pop_front();
  changed_.notify_all();
  const auto is_settled = [&] {
    return has_depth_for(pair.colour.seconds) || is_closed_ || colours_.size() == kRecordedPictures;
  };
  if (is_live_) {
    changed_.wait_for(lock, kLiveWait, is_settled);
  } else {
    changed_.wait(lock, is_settled);
  }
  if (!depths_.empty() && std::abs(depths_.front().seconds - pair.colour.seconds) <= most_seconds_apart_) {
    pair.depth = depths_.front();
  }
  return pair;
}

}  // namespace stagekey
