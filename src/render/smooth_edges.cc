#include "render/smooth_edges.h"

#include <algorithm>
#include <array>

#include "render/light.h"

namespace stagekey {
namespace {

constexpr int kLeastContrast = 20;
constexpr int kLongestStep = 24;

int contrast(const cv::Vec4b& a, const cv::Vec4b& b) {
  return std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]) + std::abs(a[3] - b[3]);
}

// The share of the pixel at `here` that belongs to its neighbour at `across`.
float share_across(const cv::Mat4b& picture, cv::Point here, cv::Point across) {
  const cv::Vec4b& own = picture(here);
  const cv::Vec4b& other = picture(here + across);
  const int half = contrast(own, other) / 2;
  const cv::Rect inside({}, picture.size());
  std::array<float, 2> lengths{};
  std::array<bool, 2> turns_in{};  // Whether the other colour takes over this row at that end.
  for (int end = 0; end < 2; ++end) {
    const cv::Point along = cv::Point(across.y, across.x) * (end == 0 ? 1 : -1);
    int steps = 1;
    for (cv::Point place = here + along; steps < kLongestStep && inside.contains(place); place += along, ++steps) {
      turns_in[end] = contrast(picture(place), own) > half;
      if (turns_in[end] || contrast(picture(place + across), other) > half) break;
    }
    lengths[end] = static_cast<float>(steps) - 0.5F;
  }
  const int nearer = lengths[0] == lengths[1] ? turns_in[1] : lengths[1] < lengths[0];
  if (!turns_in[nearer]) return 0;
  return std::max(0.5F - lengths[nearer] / (lengths[0] + lengths[1]), 0.125F / (lengths[0] + lengths[1]));
}

}  // namespace

void smooth_edges(const cv::Mat4b& jagged, cv::Mat4b& smooth, Workers& workers) {
  const LightTables& tables = LightTables::get();
  jagged.copyTo(smooth);
  workers.run(std::max(jagged.rows - 2, 0), [&](int task, int) {
    const int y = task + 1;
    const cv::Vec4b* row = jagged[y];
    const uint8_t* bytes = jagged.ptr(y);
    const uint8_t* above = jagged.ptr(y - 1);
    const uint8_t* below = jagged.ptr(y + 1);
    constexpr int kRun = 16;
    for (int start = 1; start < jagged.cols - 1; start += kRun) {
      const int end = std::min(start + kRun, jagged.cols - 1);
      uint8_t most = 0;
      for (int i = 4 * start; i < 4 * end; ++i) {
        const uint8_t own = bytes[i];
        const auto apart = [own](uint8_t other) {
          return static_cast<uint8_t>(std::max(own, other) - std::min(own, other));
        };
        most = std::max(std::max(most, std::max(apart(above[i]), apart(below[i]))),
                        std::max(apart(bytes[i - 4]), apart(bytes[i + 4])));
      }
      if (4 * most < kLeastContrast) continue;
      for (int x = start; x < end; ++x) {
        glm::vec4 change(0);
        const glm::vec4 own(tables.decode(row[x].val), row[x][3]);
        for (const cv::Point& across : {cv::Point(0, -1), cv::Point(0, 1), cv::Point(-1, 0), cv::Point(1, 0)}) {
          const cv::Vec4b& other = jagged(cv::Point(x, y) + across);
          if (contrast(row[x], other) < kLeastContrast) continue;
          change += share_across(jagged, {x, y}, across) * (glm::vec4(tables.decode(other.val), other[3]) - own);
        }
        if (change == glm::vec4(0)) continue;
        tables.encode(own + change, smooth(y, x).val);
        smooth(y, x)[3] = nearest<uint8_t>(own.a + change.a);
      }
    }
  });
}

}  // namespace stagekey
