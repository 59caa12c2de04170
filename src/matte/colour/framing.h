#pragma once

#include <deque>

#include "matte/colour/boxes.h"

namespace stagekey {

// Chooses the windows that the network looks through: one around each group of people, with room to move, and
// changing rarely. They never overlap.
class Framing {
 public:
  explicit Framing(cv::Size picture) : picture_({}, picture), windows_{picture_} {}

  const Boxes& windows() const { return windows_; }
  bool is_whole() const { return windows_.front() == picture_; }

  // Windows around these boxes, whatever came before. With no boxes, the window is the whole picture.
  Boxes windows_around(const Boxes& boxes) const;

  // Nobody has been seen lately.
  bool is_deserted() const;

  // Frames `people`, forgetting everyone before.
  void start(const Boxes& people);

  // Changes the windows if `people` are at an edge or outside, so that the frame must be matted again. Says if it did.
  // The new room around them is `room` times the usual.
  bool cover(const Boxes& people, double room = 1);

  // Ends a frame that had `people` in it. The windows may move for the next.
  void follow(const Boxes& people);

 private:
  cv::Rect around(cv::Rect box, double margin) const;
  cv::Rect window_for(cv::Rect box, double room) const;
  bool covers(const Boxes& people, double margin) const;
  Boxes with_lead(Boxes people) const;
  Boxes wanted(const Boxes& people) const;
  Boxes settle(const Boxes& windows) const;

  cv::Rect picture_;
  Boxes windows_;
  std::deque<Boxes> history_;  // The people in recent frames, newest first.
};

}  // namespace stagekey
