#include "render/stage_box.h"

#include <algorithm>

#include "frame/convert.h"
#include "frame/opencv_view.h"
#include "frame/resize.h"
#include "render/subject.h"

namespace stagekey {

void StageBoxCutter::find_rays(const Lens& lens) {
  if (lens == lens_) return;
  lens_ = lens;
  rays_.clear();
  for (int y = 0; y < lens.size.height; ++y) {
    for (int x = 0; x < lens.size.width; ++x) rays_.emplace_back(ray_through(lens, {x, y}));
  }
}

Image StageBoxCutter::inside(const DepthMap& depth, const Camera& camera, const StageBox& box, float default_metres) {
  const Size cells = depth.counts.size();
  find_rays(camera.lens.resized(cells));
  const glm::mat4 to_stage = camera.lens_to_stage().matrix();
  Image mask(cells, PixelFormat::grey8);
  for (int y = 0; y < cells.height; ++y) {
    const uint16_t* counts = depth.counts.view().row<uint16_t>(y);
    uint8_t* kept = mask.mutable_view().row<uint8_t>(y);
    for (int x = 0; x < cells.width; ++x) {
      const float metres = counts[x] != 0 ? counts[x] * depth.metres_per_count : default_metres;
      kept[x] =
          metres == 0 || box.contains(to_stage * glm::vec4(rays_[y * cells.width + x] * metres, metres, 1)) ? 255 : 0;
    }
  }
  return mask;
}

DepthMap StageBoxCutter::push_away(const DepthMap& depth, const Camera& camera, const StageBox& box) {
  const glm::dvec3 farthest =
      glm::max(glm::abs(box.low - camera.pose.position), glm::abs(box.high - camera.pose.position));
  const double metres = 2 * glm::length(farthest);
  DepthMap pushed{Image(depth.counts.size(), PixelFormat::grey16), depth.metres_per_count};
  as_mat(pushed.counts) = std::min(metres / depth.metres_per_count, 65535.0);
  as_mat(depth.counts).copyTo(as_mat(pushed.counts), as_mat(inside(depth, camera, box, 0)));
  return pushed;
}

Matte StageBoxCutter::cut(const Matte& matte, const Camera& camera, const StageBox& box, double card_distance) {
  const Size size = matte.rgba.size();
  DepthMap depth = matte.depth.value_or(DepthMap());
  if (!matte.depth) {
    depth.counts = Image(survey_size(size), PixelFormat::grey16);
    clear(depth.counts.mutable_view());
  }
  const Image kept = resize(inside(depth, camera, box, card_distance), size);
  Matte result{Image(size, matte.rgba.format()), matte.depth};
  copy_pixels(matte.rgba.view(), result.rgba.mutable_view());
  const auto scale_alpha = [&]<class Channel>() {
    for (int y = 0; y < size.height; ++y) {
      const uint8_t* share = kept.view().row<uint8_t>(y);
      Channel* alpha = result.rgba.mutable_view().row<Channel>(y) + 3;
      for (int x = 0; x < size.width; ++x) alpha[4 * x] = alpha[4 * x] * share[x] / 255;
    }
  };
  matte.rgba.format() == PixelFormat::rgba8 ? scale_alpha.operator()<uint8_t>() : scale_alpha.operator()<uint16_t>();
  return result;
}

}  // namespace stagekey
