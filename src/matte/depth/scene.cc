#include "matte/depth/scene.h"

#include <limits>
#include <utility>

#include "base/quantile.h"

namespace stagekey {
namespace {

// Gives each cell `combine` of four values of one channel, taken at the centres of the cell's quarters.
template <class Channel, class T, class Combine>
CellMap<T> sample(const Grid& grid, ImageView image, int channel, const Combine& combine) {
  const auto quarter = [](int half, int cells, int pixels) { return (2 * half + 1) * pixels / (4 * cells); };
  const Size size = grid.size();
  const int channels = channel_count(image.format);
  std::vector<std::array<int, 2>> columns(size.width);
  for (int half = 0; half < 2 * size.width; ++half) {
    columns[half / 2][half % 2] = quarter(half, size.width, image.size.width) * channels + channel;
  }
  CellMap<T> map = grid.map<T>();
  for (int y = 0; y < size.height; ++y) {
    const Channel* upper = image.row<Channel>(quarter(2 * y, size.height, image.size.height));
    const Channel* lower = image.row<Channel>(quarter(2 * y + 1, size.height, image.size.height));
    T* out = &map[grid.cell(0, y)];
    for (const auto [left, right] : columns) *out++ = combine(upper[left], upper[right], lower[left], lower[right]);
  }
  return map;
}

// The second nearest known value, or the only one. Unlike a mean, it is a depth that was really measured.
uint16_t second_nearest(uint16_t a, uint16_t b, uint16_t c, uint16_t d) {
  // Less one, unknown wraps round to sort last.
  constexpr uint16_t kUnknown = std::numeric_limits<uint16_t>::max();
  --a, --b, --c, --d;
  const uint16_t first = std::min({a, b, c, d});
  const uint16_t second = std::min({std::max(std::min(a, b), std::min(c, d)), std::max(a, b), std::max(c, d)});
  return (second == kUnknown ? first : second) + 1;
}

}  // namespace

CellMask sample_alpha(const Grid& grid, ImageView rgba) {
  if (rgba.format == PixelFormat::rgba8) {
    return sample<uint8_t, uint8_t>(grid, rgba, 3, [](auto... alphas) { return (alphas + ... + 3) / 4; });
  }
  return sample<uint16_t, uint8_t>(grid, rgba, 3, [](auto... alphas) { return (alphas + ...) / (4 * 257); });
}

Scene::Scene(const Grid& cell_grid, const DepthMap& depth, const Lens& lens, CellMask matte)
    : grid(cell_grid),
      metres(sample<uint16_t, float>(grid, depth.counts.view(), 0,
                                     [unit = depth.metres_per_count](auto... counts) {
                                       return unit * static_cast<float>(second_nearest(counts...));
                                     })),
      alpha(std::move(matte)),
      solid(grid.map<uint8_t>()),
      cell_angle_(static_cast<float>(1 / lens.resized(grid.size()).fx)),
      cell_noise_(measure_noise(1)),
      wave_noise_(std::max(cell_noise_, measure_noise(8))) {
  const int down = grid.stride();
  const float* z = metres.data();
  for (Cell cell = grid.first(), end = grid.end(); cell < end; ++cell) {
    const float step = surface_step(z[cell]);
    const auto clearance = [&](int side) {
      const float nearer = std::min(z[cell - side], z[cell + side]);
      const float farther = std::max(z[cell - side], z[cell + side]);
      return std::min({nearer, z[cell] - nearer, farther - z[cell]});
    };
    solid[cell] = std::max(clearance(1), clearance(down)) < step && z[cell] > 0 ? 1 : 0;
  }
}

float Scene::median_metres(std::span<const Cell> cells) const {
  std::vector<float> values;
  for (size_t i = 0; i < cells.size(); i += 1 + cells.size() / 256) values.push_back(metres[cells[i]]);
  return quantile(values, 0.5F);
}

// Inverse depth is linear across a plane, so in most of a room its second difference is noise alone.
float Scene::measure_noise(int spacing) const {
  std::vector<float> bends;
  for (int y = 0; y < grid.size().height; y += 5) {
    for (int x = spacing; x + spacing < grid.size().width; x += 7) {
      const Cell cell = grid.cell(x, y);
      if (!known(cell - spacing) || !known(cell) || !known(cell + spacing)) continue;
      bends.push_back(std::abs(1 / metres[cell - spacing] - 2 / metres[cell] + 1 / metres[cell + spacing]));
    }
  }
  constexpr float kMedianBendOfUnitNoise = 1.652F;
  return bends.empty() ? 0 : quantile(bends, 0.5F) / kMedianBendOfUnitNoise;
}

}  // namespace stagekey
