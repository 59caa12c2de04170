#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "frame/image.h"

namespace stagekey {

struct TimedImage {
  double seconds = 0;
  Image image;
};

// Pairs colour and depth pictures that arrive on threads of their own, at any rates, by their times.
class StreamPairer {
 public:
  struct Pair {
    TimedImage colour;
    std::optional<TimedImage> depth;
  };

  // When it is full, a live stream loses its oldest picture and a recorded one waits.
  StreamPairer(bool is_live, double most_seconds_apart) : is_live_(is_live), most_seconds_apart_(most_seconds_apart) {}

  void add_colour(TimedImage picture) { add(colours_, std::move(picture)); }
  void add_depth(TimedImage picture) { add(depths_, std::move(picture)); }
  // Nothing more will come, or is wanted. What has come can still be taken.
  void close();
  bool is_finished();

  // Nothing if no colour comes in that time.
  std::optional<Pair> take(std::chrono::milliseconds patience);

 private:
  void add(std::deque<TimedImage>& queue, TimedImage picture);
  bool has_depth_for(double seconds);

  bool is_live_;
  double most_seconds_apart_;
  bool is_closed_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<TimedImage> colours_;
  std::deque<TimedImage> depths_;
};

}  // namespace stagekey
