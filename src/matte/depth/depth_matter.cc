#include "matte/depth/depth_matter.h"

#include "frame/opencv_view.h"
#include "matte/depth/depth_faults.h"
#include "matte/depth/edge_colour.h"
#include "matte/depth/minimum_method.h"
#include "matte/depth/outline_band.h"
#include "matte/depth/realsense_filters.h"
#include "matte/depth/subject_depth.h"

namespace stagekey {
namespace {

template <class Channel>
void paint(ImageView colour, const cv::Mat1b& labels, std::span<const Estimate> estimates, MutableImageView rgba) {
  for (int y = 0; y < labels.rows; ++y) {
    const uint8_t* label = labels[y];
    Channel* pixel = rgba.row<Channel>(y);
    for (int x = 0, width = labels.cols; x < width; ++x) {
      if (label[x] == trimap::kBackground) pixel[4 * x + 3] = 0;
    }
  }
  for (const Estimate& estimate : estimates) {
    Channel* pixel = rgba.row<Channel>(estimate.y) + 4 * estimate.x;
    write_edge_colour(estimate, colour.row<Channel>(estimate.y) + 3 * estimate.x, pixel);
    pixel[3] = to_channel<Channel>(estimate.alpha);
  }
}

}  // namespace

class DepthMatter::State {
 public:
  State(const DepthRange& range, int threads) : range_(range), workers_(threads), matting_(workers_, {}) {}

  Matte process(const Frame& frame) {
    const ImageView colour = frame.colour.view();
    const bool is_8_bit = colour.format == PixelFormat::rgb8;
    Matte matte{.rgba = Image(colour.size, is_8_bit ? PixelFormat::rgba8 : PixelFormat::rgba16)};
    if (!frame.depth || cv::countNonZero(as_mat(frame.depth->counts)) == 0) {
      reporter_.report(frame.index, frame.depth ? DepthFault::blank : DepthFault::missing, "its depth matte is empty");
      as_mat(matte.rgba) = 0;
      return matte;
    }
    const Lens lens = frame.lens.value_or(usual_lens(colour.size));
    const DepthMap depth = filters_.apply(*frame.depth, lens);
    const cv::Mat1b front = near_side(frame, depth);
    make_trimap(front, colour.size);
    cv::cvtColor(as_mat(colour), as_mat(matte.rgba), cv::COLOR_RGB2RGBA);
    const auto estimates = matting_.solve(colour, as_view(labels_));
    (is_8_bit ? paint<uint8_t> : paint<uint16_t>)(colour, labels_, estimates, matte.rgba.mutable_view());
    matte.depth = subject_depth(depth, front, lens, matte.rgba.view());
    return matte;
  }

 private:
  cv::Mat1b near_side(const Frame& frame, const DepthMap& depth) {
    const float farthest = std::min(range_.farthest, minimum_threshold(depth).value_or(range_.farthest));
    if (std::isinf(farthest)) {
      reporter_.report(frame.index, DepthFault::one_layer, "its depth matte is empty");
      return cv::Mat1b::zeros(as_mat(depth.counts).size());
    }
    cv::Mat1b front;
    const auto counts = [&](float metres) { return std::clamp(metres / depth.metres_per_count, 1.0F, 65535.0F); };
    cv::inRange(as_mat(depth.counts), counts(range_.nearest), counts(farthest), front);
    return front;
  }

  void make_trimap(const cv::Mat1b& front, Size size) {
    cv::resize(front, labels_, {size.width, size.height}, 0, 0, cv::INTER_LINEAR);
    cv::threshold(labels_, labels_, 127, 255, cv::THRESH_BINARY);
    band_.find(labels_, labels_.size());
    cv::bitwise_and(band_.dilated, trimap::kUnknown, labels_);
    labels_ |= band_.eroded;
  }

  static DepthMap subject_depth(const DepthMap& depth, const cv::Mat1b& front, const Lens& lens, ImageView rgba) {
    DepthMap subject{Image(depth.counts.size(), PixelFormat::grey16), depth.metres_per_count};
    as_mat(subject.counts) = 0;
    as_mat(depth.counts).copyTo(as_mat(subject.counts), front);
    const Grid grid(rgba.size);
    const Scene scene(grid, subject, lens, sample_alpha(grid, rgba));
    SubjectDepth cleaner;
    cleaner.measure(scene, grid.cells_where([&](Cell cell) { return scene.solid[cell] != 0; }));
    return cleaner.cover(grid, scene.alpha);
  }

  DepthRange range_;
  Workers workers_;
  SharedMatting matting_;
  RealSenseFilters filters_;
  FaultReporter reporter_;
  OutlineBand band_;
  cv::Mat1b labels_;
};

DepthMatter::DepthMatter(const DepthRange& range, int threads) : state_(std::make_unique<State>(range, threads)) {
  keep_opencv_on_calling_thread();
}

DepthMatter::~DepthMatter() = default;

Matte DepthMatter::process(const Frame& frame) { return state_->process(frame); }

}  // namespace stagekey
