#include "matte/colour/view.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "frame/opencv_view.h"

namespace stagekey {
namespace {

constexpr float kGainSpeed = 0.1F;

// Where a pane's working pixels lie in the picture, or in its mirror image.
struct Placement {
  cv::Point2d origin;
  double ratio;
};

void move_state(Tensor source, Placement from, Tensor& target, Placement to, int level) {
  const double scale = from.ratio / to.ratio;
  const cv::Point2d shift = (to.origin - from.origin) * from.ratio / (1 << level) + cv::Point2d(1, 1) * (scale - 1) / 2;
  const cv::Matx23d to_source(scale, 0, shift.x, 0, scale, shift.y);
  const auto channel_of = [](Tensor& tensor, int64_t channel) {
    const Shape& shape = tensor.shape;
    return cv::Mat1f(static_cast<int>(shape[1]), static_cast<int>(shape[2]),
                     &tensor.values[channel * shape[1] * shape[2]]);
  };
  for (int64_t channel = 0; channel < source.shape[0]; ++channel) {
    cv::Mat1f moved = channel_of(target, channel);
    cv::warpAffine(channel_of(source, channel), moved, to_source, moved.size(), cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                   cv::BORDER_TRANSPARENT);
  }
}

}  // namespace

View::View(std::shared_ptr<const Engine> engine, int threads, bool mirrored)
    : engine_(std::move(engine)), threads_(threads), mirrored_(mirrored) {}

View::Pane View::open_pane(cv::Rect window, double ratio) const {
  Pane pane{window, ratio,
            engine_->open({.working = working_size(to_size(window.size()), ratio), .threads = threads_})};
  const auto place = [&](const Pane& any) {
    return Placement{cv::Point(mirrored_ ? -any.window.br().x : any.window.x, any.window.y), any.ratio};
  };
  for (int level = 1; remembers_ && level <= kStateLevels; ++level) {
    const std::string name = state_name(level);
    Tensor state = pane.stream->read(name);
    // What no pane has seen starts with no memory, as on a first frame.
    for (const Pane& old : panes_) {
      if ((old.window & window).empty()) continue;
      move_state(old.stream->read(name), place(old), state, place(pane), level);
    }
    pane.stream->write_state(name, state);
  }
  return pane;
}

void View::aim(const Boxes& windows, double ratio, double slack) {
  std::vector<Pane> panes;
  for (const cv::Rect& window : windows) {
    const auto same = std::ranges::find(panes_, window, &Pane::window);
    const bool stays = same != panes_.end() && std::max(same->ratio / ratio, ratio / same->ratio) <= slack;
    panes.push_back(stays ? *same : open_pane(window, ratio));
  }
  panes_ = std::move(panes);
}

void View::forget() {
  if (!std::exchange(remembers_, false)) return;
  for (Pane& pane : panes_) {
    pane.stream->reset();
    pane.gain.reset();
  }
}

void View::matte(ImageView picture, const Glance& glance, MutableImageView rgba) {
  remembers_ = true;
  for (Pane& pane : panes_) {
    // The gain follows slowly, except where it would clip.
    const float wanted = glance.gain_for({pane.window});
    pane.gain = std::min(std::lerp(pane.gain.value_or(wanted), wanted, kGainSpeed), wanted / kWantedHighlight);
    const Look look{.ratio = pane.ratio, .gain = *pane.gain, .keeps_opaque_colour = true, .keeps_registration = true};
    const ImageView seen = picture.crop(to_rect(pane.window));
    const MutableImageView output = rgba.crop(to_rect(pane.window));
    if (mirrored_) {
      const Image mirror_image(seen.size, seen.format);
      cv::flip(as_mat(seen), as_mat(mirror_image), 1);
      pane.stream->process(mirror_image.view(), look, output);
      cv::flip(as_mat(output), as_mat(output), 1);
    } else {
      pane.stream->process(seen, look, output);
    }
  }
}

}  // namespace stagekey
