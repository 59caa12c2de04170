#include "matte/depth/repaint.h"

#include <opencv2/imgproc.hpp>
#include <utility>

#include "frame/opencv_view.h"
#include "frame/pixel.h"
#include "matte/depth/edge_colour.h"

namespace stagekey {
namespace {

// The true edge lies within this many cells of depth's, or anywhere in a hole beside it.
constexpr int kEdgeCells = 2;
constexpr int kHoleCells = 4;
constexpr int kSampleCells = 3;

// Props have hard edges and the band is narrow, so shorter reaches than the paper's lose nothing.
constexpr MattingReach kReach{.expansion = 0, .ray = 60, .first_step = 4, .sharing = 3, .smoothing = 3.2F};

// Where the two sides share colours, single pixels go the wrong way. A pixel whose surroundings nearly all disagree
// with it gives way, and one on a true edge, where they are split, stays as it is.
float despeckled(const cv::Mat1b& shares, int x, int y, int radius) {
  const int left = std::max(x - radius, 0);
  const int right = std::min(x + radius, shares.cols - 1);
  int sum = 0;
  for (const int row : {std::max(y - radius, 0), y, std::min(y + radius, shares.rows - 1)}) {
    sum += shares(row, left) + shares(row, x) + shares(row, right);
  }
  const float around = static_cast<float>(sum) / (9 * 255);
  const auto most_allowed = [](float support) { return std::clamp((support - 0.25F) * 5, 0.0F, 1.0F); };
  return std::max(1 - most_allowed(1 - around), std::min(shares(y, x) / 255.0F, most_allowed(around)));
}

// One frame's repainting.
template <class Channel>
class Canvas {
 public:
  Canvas(const Grid& grid, const Repaint& plan, uint8_t strength, ImageView colour, MutableImageView rgba)
      : grid_(grid), plan_(plan), scale_(static_cast<float>(strength) / (255 * 255)), colour_(colour), rgba_(rgba) {}

  // The pixels of some cells.
  cv::Rect pixels(cv::Rect cells) const {
    const auto corner = [&](cv::Point at) {
      return cv::Point(divide_up(at.x * rgba_.size.width, grid_.size().width),
                       divide_up(at.y * rgba_.size.height, grid_.size().height));
    };
    return {corner(cells.tl()), corner(cells.br())};
  }

  // Writes the trimap of a cell. `labels` has its corner at `origin`.
  void label(cv::Point at, cv::Mat1b& labels, cv::Point origin) const {
    const Cell cell = grid_.cell(at.x, at.y);
    const auto [clear, soft, opaque] = labels_by_alpha(cell);
    const cv::Rect area = pixels({at, cv::Size(1, 1)});
    for (int y = area.y; y < area.br().y; ++y) {
      const Channel* pixel = rgba_.row<Channel>(y) + 4 * area.x;
      uint8_t* out = labels[y - origin.y] + (area.x - origin.x);
      for (int i = 0; i < area.width; ++i, pixel += 4) {
        const uint8_t unless_clear = pixel[3] >= kWhite - kWhite / 50 ? opaque : soft;
        out[i] = pixel[3] <= kWhite / 50 ? clear : unless_clear;
      }
    }
  }

  void paint_cell(cv::Point at) const {
    const Cell cell = grid_.cell(at.x, at.y);
    const bool adds = plan_.zone[cell] == Repaint::kInside && plan_.add[cell] != 0;
    if (!adds && (plan_.zone[cell] != Repaint::kOutside || plan_.remove[cell] == 0)) return;
    const Channel floor = rescale<Channel>(scale_ * plan_.add[cell]);
    const uint32_t keep = rescale<Channel>(1 - scale_ * plan_.remove[cell]);
    const cv::Rect area = pixels({at, cv::Size(1, 1)});
    for (int y = area.y; y < area.br().y; ++y) {
      const Channel* source = colour_.row<Channel>(y) + 3 * area.x;
      Channel* pixel = rgba_.row<Channel>(y) + 4 * area.x;
      for (int i = 0; i < area.width; ++i, pixel += 4, source += 3) {
        if (!adds) {
          pixel[3] = static_cast<Channel>(pixel[3] * keep / kWhite);
        } else if (pixel[3] < floor) {
          std::copy_n(source, 3, pixel);
          pixel[3] = floor;
        }
      }
    }
  }

  // The share of a solved pixel that is inside the outline.
  uint8_t decide(const Estimate& estimate, cv::Point origin, EdgeMemory& memory) const {
    const int x = estimate.x + origin.x;
    const int y = estimate.y + origin.y;
    const Channel* source = colour_.row<Channel>(y) + 3 * x;
    const auto brightness = static_cast<uint8_t>((source[0] + 2 * source[1] + source[2]) / (kWhite / 255 * 4));
    return rescale<uint8_t>(memory.steady(x, y, brightness, settle(estimate, outline_at(x, y))));
  }

  void paint_estimate(Estimate estimate, const cv::Mat1b& shares, cv::Point origin) const {
    const int x = estimate.x + origin.x;
    const int y = estimate.y + origin.y;
    const Cell cell =
        grid_.cell(x * grid_.size().width / rgba_.size.width, y * grid_.size().height / rgba_.size.height);
    estimate.alpha = despeckled(shares, estimate.x, estimate.y, divide_up(rgba_.size.width, 2 * grid_.size().width));
    const Channel* source = colour_.row<Channel>(y) + 3 * x;
    Channel* pixel = rgba_.row<Channel>(y) + 4 * x;
    const float kept = pixel[3] * (1 - scale_ * plan_.remove[cell] * (1 - estimate.alpha)) / kWhite;
    const Channel alpha = rescale<Channel>(std::max(kept, scale_ * plan_.add[cell] * estimate.alpha));
    if (alpha == pixel[3]) return;
    write_edge_colour(estimate, source, pixel);
    pixel[3] = alpha;
  }

 private:
  static constexpr Channel kWhite = kFull<Channel>;

  // The labels for pixels that the network made clear, soft and opaque.
  std::array<uint8_t, 3> labels_by_alpha(Cell cell) const {
    using namespace trimap;
    const bool removes = plan_.remove[cell] != 0;
    if (plan_.zone[cell] == Repaint::kInside) return {kForeground, kForeground, kForeground};
    if (plan_.zone[cell] == Repaint::kEdge) {
      return {plan_.add[cell] != 0 ? kUnknown : kBackground, kUnknown, removes ? kUnknown : kForeground};
    }
    return {kBackground, removes ? kBackground : kIgnored, removes ? kBackground : kForeground};
  }

  float outline_at(int x, int y) const {
    const auto between = [](int pixel, int pixels, int cells) {
      const float at =
          (static_cast<float>(pixel) + 0.5F) * static_cast<float>(cells) / static_cast<float>(pixels) - 0.5F;
      return std::clamp(at, 0.0F, static_cast<float>(cells - 1));
    };
    const float across = between(x, rgba_.size.width, grid_.size().width);
    const float down = between(y, rgba_.size.height, grid_.size().height);
    const int left = static_cast<int>(across);
    const int top = static_cast<int>(down);
    const auto row = [&](Cell cell) {
      return plan_.outline[cell] +
             (across - static_cast<float>(left)) * static_cast<float>(plan_.outline[cell + 1] - plan_.outline[cell]);
    };
    const float upper = row(grid_.cell(left, top));
    return (upper + (down - static_cast<float>(top)) * (row(grid_.cell(left, top + 1)) - upper)) / 255;
  }

  // Colour places the edge where foreground and background differ, and depth does where they do not.
  static float settle(const Estimate& estimate, float outline) {
    constexpr float kFaintContrast = 0.05F;
    // Depth cameras fatten what is near, so the true edge is a little inside theirs.
    constexpr float kOutlineAtEdge = 0.65F;
    const auto& [r, g, b] = estimate.contrast;
    const float contrast = r * r + g * g + b * b;
    const float trust = estimate.confidence * contrast / (contrast + kFaintContrast * kFaintContrast);
    return 0.5F + 2 * trust * (estimate.alpha - 0.5F) + (2.5F - 2 * trust) * (outline - kOutlineAtEdge);
  }

  const Grid& grid_;
  const Repaint& plan_;
  float scale_;
  ImageView colour_;
  MutableImageView rgba_;
};

}  // namespace

Repaint plan_repaint(const Scene& scene, const People& people, const Removal& removal, const CellMask& props) {
  const Grid& grid = scene.grid;
  CellMask subject = grid.map<uint8_t>();
  for (Cell cell = grid.first(); cell < grid.end(); ++cell) {
    subject[cell] = props[cell] != 0 || (scene.alpha[cell] > 127 && removal.strength[cell] == 0) ? 255 : 0;
  }
  Repaint plan{removal.strength, grid.dilated(props, kEdgeCells), grid.map<uint8_t>(), grid.map<uint8_t>()};
  cv::GaussianBlur(grid.matrix(subject), grid.matrix(plan.outline), {5, 5}, 0);
  const CellMask inside = grid.eroded(subject, kEdgeCells);
  const CellMask hole_by_prop = grid.dilated(props, kHoleCells);
  const CellMask cut = grid.dilated(removal.beside_person, kEdgeCells);
  for (Cell cell = grid.first(); cell < grid.end(); ++cell) {
    if (!scene.known(cell)) plan.add[cell] = hole_by_prop[cell];
    const bool cuts = cut[cell] != 0 && (subject[cell] != 0 ||
                                         people.body_distance[cell] <= (scene.known(cell) ? kEdgeCells : kHoleCells));
    if (plan.add[cell] == 0 && !cuts) continue;
    plan.remove[cell] = std::max(plan.remove[cell], cut[cell]);
    plan.zone[cell] = inside[cell] != 0 ? Repaint::kInside : Repaint::kEdge;
  }
  return plan;
}

void EdgeMemory::start_frame(Size size) {
  if (std::exchange(size_, size) != size || ++frame_ == 0) {
    pixels_.assign(size.area(), {});
    frame_ = 2;
  }
}

float EdgeMemory::steady(int x, int y, uint8_t brightness, float alpha) {
  // Alpha is kept with its overshoot, so that a pixel which was far from doubt takes longer to turn.
  constexpr float kScale = 255.0F / 3;
  constexpr float kMemory = 0.6F;
  constexpr float kChanged = 10;
  Pixel& before = pixels_[static_cast<size_t>(y) * size_.width + x];
  if (before.frame + 1 == frame_) {
    const float unchanged = 1 - static_cast<float>(std::abs(brightness - before.brightness)) / kChanged;
    alpha += kMemory * std::clamp(2 * unchanged, 0.0F, 1.0F) * (before.alpha / kScale - 1 - alpha);
  }
  before = {frame_, brightness, rescale<uint8_t>((alpha + 1) / 3)};
  return alpha;
}

Repainter::Repainter(Workers& workers) : workers_(workers), matting_(workers, kReach) {}

void Repainter::paint(const Grid& grid, const Repaint& plan, uint8_t strength, ImageView colour,
                      MutableImageView rgba) {
  CellMask edge = grid.map<uint8_t>();
  cv::compare(grid.matrix(plan.zone), Repaint::kEdge, grid.matrix(edge), cv::CMP_EQ);
  const CellMask sampled = grid.dilated(edge, kSampleCells);
  const auto paint_on = [&](const auto& canvas) {
    const cv::Rect area = canvas.pixels(cv::boundingRect(grid.matrix(sampled)));
    labels_.create(rgba.size.height, rgba.size.width);
    cv::Mat1b labels = labels_(area);
    labels = trimap::kIgnored;
    workers_.run(grid.size().height, [&](int y, int /*worker*/) {
      for (int x = 0; x < grid.size().width; ++x) {
        if (sampled[grid.cell(x, y)] != 0) canvas.label({x, y}, labels, area.tl());
        canvas.paint_cell({x, y});
      }
    });
    if (area.empty()) return;
    memory_.start_frame(rgba.size);
    const auto estimates = matting_.solve(colour.crop({area.x, area.y, {area.width, area.height}}), as_view(labels));
    const auto each_estimate = [&](const auto& body) {
      constexpr size_t kBatch = 1024;
      workers_.run(divide_up(static_cast<int>(estimates.size()), kBatch), [&](size_t batch, int /*worker*/) {
        for (size_t i = batch * kBatch; i < std::min(estimates.size(), (batch + 1) * kBatch); ++i) body(estimates[i]);
      });
    };
    each_estimate([&](const Estimate& at) { labels(at.y, at.x) = canvas.decide(at, area.tl(), memory_); });
    each_estimate([&](const Estimate& at) { canvas.paint_estimate(at, labels, area.tl()); });
  };
  if (rgba.format == PixelFormat::rgba8) {
    paint_on(Canvas<uint8_t>(grid, plan, strength, colour, rgba));
  } else {
    paint_on(Canvas<uint16_t>(grid, plan, strength, colour, rgba));
  }
}

}  // namespace stagekey
