#include "frame/registration.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace stagekey {
namespace {

// The pixels whose centres a surface patch covers along one axis.
struct Span {
  int first;
  int end;
};

Span covered(double centre, double reach, int limit) {
  const auto next_pixel = [limit](double edge) { return static_cast<int>(std::clamp<double>(edge + 1, 0, limit)); };
  return {next_pixel(centre - reach), next_pixel(centre + reach)};
}

void draw_if_nearer(MutableImageView depth, Span columns, Span rows, uint16_t count) {
  for (int y = rows.first; y < rows.end; ++y) {
    auto* row = depth.row<uint16_t>(y);
    for (int x = columns.first; x < columns.end; ++x) {
      if (row[x] == 0 || count < row[x]) row[x] = count;
    }
  }
}

}  // namespace

DepthMap register_depth(const DepthMap& unaligned, const DepthCamera& camera, const Lens& colour) {
  const ImageView source = unaligned.counts.view();
  const Lens from = camera.lens.resized(source.size);
  const double scale = std::min(1.0, from.fx / colour.fx);
  const auto scaled = [scale](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  const Lens to = colour.resized({scaled(colour.size.width), scaled(colour.size.height)});
  DepthMap aligned{Image(to.size, PixelFormat::grey16), unaligned.metres_per_count};
  const MutableImageView target = aligned.counts.mutable_view();
  for (int y = 0; y < to.size.height; ++y) std::fill_n(target.row<uint16_t>(y), to.size.width, 0);

  // Patches a little wider than a pixel leave no cracks in a slanted surface.
  constexpr double kPatchReach = 0.6;
  const double reach_x = kPatchReach * to.fx / from.fx;
  const double reach_y = kPatchReach * to.fy / from.fy;
  const auto& r = camera.rotation;
  std::array<double, 3> shift = camera.translation;
  for (double& metres : shift) metres /= unaligned.metres_per_count;
  const double ray_step = 1 / from.fx;
  for (int y = 0; y < source.size.height; ++y) {
    const auto* row = source.row<uint16_t>(y);
    const double ray_y = (y - from.cy) / from.fy;
    for (int x = 0; x < source.size.width; ++x) {
      if (row[x] == 0) continue;
      const double ray_x = (x - from.cx) * ray_step;
      const auto moved = [&](size_t axis) {
        return row[x] * (r[3 * axis] * ray_x + r[3 * axis + 1] * ray_y + r[3 * axis + 2]) + shift[axis];
      };
      const double z = moved(2);
      if (z < 1 || z > std::numeric_limits<uint16_t>::max()) continue;
      const double nearness = 1 / z;
      const auto [u, v] = to.project(moved(0) * nearness, moved(1) * nearness);
      draw_if_nearer(target, covered(u, reach_x, to.size.width), covered(v, reach_y, to.size.height),
                     static_cast<uint16_t>(std::lrint(z)));
    }
  }
  return aligned;
}

}  // namespace stagekey
