#include "matte/room.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "frame/opencv_view.h"

namespace stagekey::test {
namespace {

// Paints each thing, farthest first, in its `value`.
template <class Value>
void paint(const Room& room, cv::Mat canvas, const Value& value) {
  std::vector<Thing> things = room.things;
  std::ranges::stable_sort(things, std::greater(), &Thing::metres);
  for (const Thing& thing : things) {
    const std::optional<cv::Scalar> colour = value(thing);
    const cv::Rect area = room.pixels(thing);
    if (colour && thing.is_round) {
      cv::ellipse(canvas, (area.tl() + area.br()) / 2, area.size() / 2, 0, 0, 360, *colour, cv::FILLED);
    } else if (colour) {
      cv::rectangle(canvas, area, *colour, cv::FILLED);
    }
  }
}

Image in_format(const cv::Mat& bytes, PixelFormat format) {
  Image image({bytes.cols, bytes.rows}, format);
  bytes.convertTo(as_mat(image), as_mat(image).type(), bytes_per_channel(format) == 1 ? 1 : 257);
  return image;
}

cv::Mat3b picture(const Room& room) {
  cv::Mat3b colour(room.size.height, room.size.width);
  cv::RNG(1).fill(colour, cv::RNG::UNIFORM, cv::Scalar(90, 140, 120), cv::Scalar(100, 150, 130));
  paint(room, colour, [](const Thing& thing) { return thing.colour; });
  return colour;
}

DepthMap sense(const Room& room, int index) {
  const Lens lens = usual_lens(room.size);
  cv::Mat1f nearness(room.size.height, room.size.width);
  for (int y = 0; y < nearness.rows; ++y) {
    nearness.row(y) = std::max(1 / room.wall_metres, (y - lens.cy) / lens.fy / room.floor_below);
  }
  paint(room, nearness, [](const Thing& thing) {
    return thing.has_depth ? std::optional<cv::Scalar>(1 / thing.metres) : std::nullopt;
  });
  cv::dilate(nearness, nearness, {});
  cv::RNG random(index + 1);
  cv::Mat1f waves(nearness.rows / 8 + 1, nearness.cols / 8 + 1);
  random.fill(waves, cv::RNG::NORMAL, 0, 0.0038);
  cv::resize(waves, waves, nearness.size(), 0, 0, cv::INTER_CUBIC);
  cv::Mat1f millimetres = 1000 / (nearness + waves);

  constexpr double kBaselineMetres = 0.05;
  for (int y = 0; y < nearness.rows; ++y) {
    double leftmost = nearness.cols;
    for (int x = nearness.cols - 1; x >= 0; --x) {
      const double in_right_imager = x - lens.fx * kBaselineMetres * nearness(y, x);
      if (in_right_imager > leftmost) millimetres(y, x) = 0;
      leftmost = std::min(leftmost, in_right_imager);
    }
  }
  for (size_t hole = 0; hole < room.size.area() / 4000; ++hole) {
    cv::circle(millimetres, {random.uniform(0, nearness.cols), random.uniform(0, nearness.rows)}, 3, 0, cv::FILLED);
  }
  DepthMap depth{Image(room.size, PixelFormat::grey16)};
  millimetres.convertTo(as_mat(depth.counts), CV_16U);
  return depth;
}

}  // namespace

Frame Room::frame(int index) const {
  return {.index = index, .colour = in_format(picture(*this), format), .depth = sense(*this, index)};
}

Image Room::network_matte() const {
  cv::Mat1b alpha = cv::Mat1b::zeros(size.height, size.width);
  paint(*this, alpha, [](const Thing& thing) { return cv::Scalar(255 * thing.network_alpha); });
  cv::Mat4b rgba;
  cv::cvtColor(picture(*this), rgba, cv::COLOR_RGB2RGBA);
  rgba.setTo(0, alpha == 0);  // The network's colour means nothing where it sees nobody.
  cv::insertChannel(alpha, rgba, 3);
  return in_format(rgba, format == PixelFormat::rgb8 ? PixelFormat::rgba8 : PixelFormat::rgba16);
}

cv::Rect Room::pixels(const Thing& thing, int margin) const {
  const Lens lens = usual_lens(size);
  const auto corner = [&](cv::Point2d at) {
    return cv::Point(at * lens.fx / thing.metres + cv::Point2d(lens.cx, lens.cy));
  };
  const cv::Point outwards(margin, margin);
  return cv::Rect(corner(thing.area.tl()) - outwards, corner(thing.area.br()) + outwards) &
         cv::Rect(0, 0, size.width, size.height);
}

std::vector<Thing> person(double x, double metres) {
  return {{{x - 0.25, -0.25, 0.5, 1.55}, metres, {40, 50, 160}, 1},
          {{x - 0.1, -0.5, 0.2, 0.28}, metres, {220, 170, 140}, 1, true}};
}

cv::Mat1f alpha_plane(const Image& rgba) {
  cv::Mat alpha;
  cv::extractChannel(as_mat(rgba), alpha, 3);
  alpha.convertTo(alpha, CV_32F, alpha.depth() == CV_8U ? 1.0 / 255 : 1.0 / 65535);
  return alpha;
}

}  // namespace stagekey::test
