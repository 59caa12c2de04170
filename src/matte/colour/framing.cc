#include "matte/colour/framing.h"

#include <algorithm>
#include <cmath>

namespace stagekey {
namespace {

// Margins are shares of the subject's size. The network needs some background around a person to tell them from it.
constexpr double kMargin = 0.12;
constexpr double kMoveMargin = 0.05;   // Any closer to the edge, and the window moves for the next frame.
constexpr double kTouchMargin = 0.02;  // Any closer, and something may have been cut off in this one.
// For margins, sizes are held between these shares of the picture's: small people cross their own size in a few
// frames, and a group moves no faster than one person.
constexpr double kSmallestSubject = 0.3;
constexpr double kLargestSubject = 0.5;
// Windows snap to a grid with this share of the picture's size, so that a slightly different matte, as from another
// precision or machine, seldom moves them.
constexpr double kGridStep = 1.0 / 30;
// Windows cover where everyone has been for this many frames, and so settle around a dance or a pacing speaker.
constexpr size_t kRememberedFrames = 45;
// A moving window leaves room for twice the movement of the last few frames.
constexpr size_t kMovementFrames = 3;
constexpr int kLead = 2;
// A window moves in only when that shrinks it to this share.
constexpr double kWorthwhileShrink = 0.7;
// Above this share of the picture, windows gain less than watching the rest separately costs.
constexpr double kLargestShare = 0.85;
// Each window costs a pass over the weights.
constexpr size_t kMostWindows = 3;

}  // namespace

cv::Rect Framing::around(cv::Rect box, double margin) const {
  const double side = std::sqrt(picture_.area());
  const int pixels =
      cvCeil(margin * std::clamp(std::sqrt(box.area()), kSmallestSubject * side, kLargestSubject * side));
  return (box - cv::Point(pixels, pixels) + cv::Size(2 * pixels, 2 * pixels)) & picture_;
}

cv::Rect Framing::window_for(cv::Rect box, double room) const {
  const cv::Rect loose = around(box, room * kMargin);
  const int step = cvCeil(kGridStep * std::sqrt(picture_.area()));
  const auto snap = [&](int at, int end) { return at == end ? end : std::min((at + step / 2) / step * step, end); };
  const auto snap_corner = [&](cv::Point at) {
    return cv::Point(snap(at.x, picture_.width), snap(at.y, picture_.height));
  };
  return cv::Rect(snap_corner(loose.tl()), snap_corner(loose.br())) | around(box, kMoveMargin);
}

bool Framing::covers(const Boxes& people, double margin) const {
  return std::ranges::all_of(people, [&](cv::Rect person) {
    return std::ranges::any_of(windows_, [&](cv::Rect window) { return contains(window, around(person, margin)); });
  });
}

Boxes Framing::settle(const Boxes& windows) const {
  const Boxes apart = join_boxes(windows, kMostWindows);
  return apart.empty() || total_area(apart) > kLargestShare * picture_.area() ? Boxes{picture_} : apart;
}

Boxes Framing::windows_around(const Boxes& boxes) const {
  Boxes windows(boxes.size());
  std::ranges::transform(boxes, windows.begin(), [&](cv::Rect box) { return window_for(box, 1); });
  return settle(windows);
}

Boxes Framing::with_lead(Boxes people) const {
  if (history_.size() < kMovementFrames) return people;
  for (cv::Rect& person : people) {
    cv::Rect before;
    for (const cv::Rect& earlier : history_[kMovementFrames - 1]) {
      if (!(earlier & person).empty()) before |= earlier;
    }
    if (before.empty()) continue;
    // A larger jump is a limb or a neighbour appearing, not a speed.
    const int limit = std::min(person.width, person.height) / 2;
    const auto lead = [&](cv::Point moved) {
      return cv::Point(std::clamp(moved.x * kLead, 0, limit), std::clamp(moved.y * kLead, 0, limit));
    };
    person = cv::Rect(person.tl() - lead(before.tl() - person.tl()), person.br() + lead(person.br() - before.br()));
  }
  return people;
}

Boxes Framing::wanted(const Boxes& people) const {
  Boxes reach = with_lead(people);
  for (const Boxes& earlier : history_) reach.insert(reach.end(), earlier.begin(), earlier.end());
  Boxes windows = windows_around(reach);
  // One person's move leaves the others' windows be.
  for (cv::Rect& window : windows) {
    for (const cv::Rect& present : windows_) {
      if (contains(present, window) && window.area() > kWorthwhileShrink * present.area()) window = present;
    }
  }
  return settle(windows);
}

bool Framing::is_deserted() const { return std::ranges::all_of(history_, &Boxes::empty); }

void Framing::start(const Boxes& people) {
  history_.assign(1, people);
  windows_ = windows_around(people);
}

bool Framing::cover(const Boxes& people, double room) {
  // Within a frame the windows only grow, so that matting it again comes to an end.
  Boxes windows = windows_;
  for (const cv::Rect& person : people) {
    if (!covers({person}, kTouchMargin)) windows.push_back(window_for(with_lead({person}).front(), room));
  }
  if (windows.size() == windows_.size()) return false;
  windows_ = settle(windows);
  return true;
}

void Framing::follow(const Boxes& people) {
  const Boxes windows = wanted(people);
  const bool loose = total_area(windows) < kWorthwhileShrink * total_area(windows_);
  const bool vacant = std::ranges::any_of(windows_, [&](cv::Rect window) {
    return std::ranges::all_of(windows, [&](cv::Rect other) { return (other & window).empty(); });
  });
  if (loose || vacant || !covers(people, kMoveMargin) || (people.empty() && is_deserted())) windows_ = windows;
  history_.push_front(people);
  if (history_.size() > kRememberedFrames) history_.pop_back();
}

}  // namespace stagekey
