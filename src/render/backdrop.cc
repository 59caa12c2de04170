#include "render/backdrop.h"

#include <numbers>
#include <opencv2/imgproc.hpp>

#include "render/light.h"

namespace stagekey {

cv::Mat4b view_panorama(const cv::Mat4b& panorama, const cv::Mat2f& rays, const glm::mat3& turn, Workers& workers) {
  constexpr int kRun = 8;  // Pixels between exact angles.
  const glm::vec2 size(panorama.cols, panorama.rows);
  cv::Mat2f places(rays.size());
  workers.run(rays.rows, [&](int y, int) {
    const auto place_at = [&](int x) {
      const glm::vec3 way = turn * glm::vec3(rays(y, x)[0], rays(y, x)[1], 1);
      const glm::vec2 angles(std::atan2(way.x, -way.z) / 2, std::atan2(-way.y, glm::length(glm::vec2(way.x, way.z))));
      const glm::vec2 place = (angles / std::numbers::pi_v<float> + 0.5F) * size - 0.5F;
      return glm::vec2(place.x, glm::clamp(place.y, 0.0F, size.y - 1));
    };
    glm::vec2 from = place_at(0);
    for (int start = 0; start < rays.cols; start += kRun) {
      const int end = std::min(start + kRun, rays.cols - 1);
      const glm::vec2 to = place_at(end);
      const glm::vec2 step =
          glm::vec2(std::remainder(to.x - from.x, size.x), to.y - from.y) / std::max<float>(end - start, 1);
      for (int x = start; x <= end; ++x, from += step) places(y, x) = {from.x, from.y};
      from = to;
    }
  });
  cv::Mat4b view;
  cv::remap(panorama, view, places, {}, cv::INTER_LINEAR, cv::BORDER_WRAP);
  return view;
}

Image default_sky() {
  constexpr int kRows = 64;
  Image sky({2, kRows}, PixelFormat::rgba8);
  for (int y = 0; y < kRows; ++y) {
    const float height = 1 - (2 * static_cast<float>(y) + 1) / kRows;
    const glm::vec3 far = height > 0 ? glm::vec3(0.12, 0.2, 0.38) : glm::vec3(0.16, 0.16, 0.17);
    const glm::vec3 light = glm::mix(far, glm::vec3(0.42, 0.45, 0.5), std::exp(-5 * std::abs(height)));
    for (const int x : {0, 1}) {
      uint8_t* pixel = sky.mutable_view().row<uint8_t>(y) + 4 * x;
      LightTables::get().encode(light, pixel);
      pixel[3] = 255;
    }
  }
  return sky;
}

cv::Mat4b expose(const cv::Mat4b& picture, double stops) {
  if (stops == 0) return picture;
  const LightTables& tables = LightTables::get();
  cv::Mat4b curve(1, 256);
  for (int level = 0; level < 256; ++level) {
    curve(level) = cv::Vec4b(level, level, level, 255);
    tables.encode(tables.decode(curve(level).val) * static_cast<float>(std::exp2(stops)), curve(level).val);
  }
  cv::Mat4b exposed;
  cv::LUT(picture, curve, exposed);
  return exposed;
}

bool has_holes(const cv::Mat4b& set) {
  uint8_t least = 255;
  for (int y = 0; y < set.rows && least == 255; ++y) {
    const uint8_t* row = set.ptr(y);
    for (int x = 0, width = set.cols; x < width; ++x) least &= row[4 * x + 3];
  }
  return least != 255;
}

cv::Mat4b fill_holes(const cv::Mat4b& set, const cv::Mat4b& behind, Workers& workers) {
  const LightTables& tables = LightTables::get();
  cv::Mat4b filled(set.size());
  workers.run(set.rows, [&](int y, int) {
    const cv::Vec4b* front = set[y];
    const cv::Vec4b* back = behind[y];
    cv::Vec4b* pixel = filled[y];
    for (int x = 0, width = set.cols; x < width; ++x) {
      const uint8_t alpha = front[x][3];
      pixel[x] = alpha == 0 ? back[x] : front[x];
      pixel[x][3] = 255;
      if (alpha == 0 || alpha == 255) continue;
      tables.encode(tables.decode(front[x].val) + tables.decode(back[x].val) * (1 - alpha / 255.0F), pixel[x].val);
    }
  });
  return filled;
}

}  // namespace stagekey
