#include "matte/depth/depth_matter.h"

#include "frame/opencv_view.h"
#include "matte/depth/boundary_fusion.h"
#include "matte/depth/depth_faults.h"
#include "matte/depth/edge_colour.h"
#include "matte/depth/minimum_method.h"
#include "matte/depth/outline_band.h"
#include "matte/depth/realsense_filters.h"
#include "matte/depth/subject_depth.h"

namespace stagekey {
namespace {

template <class Channel>
void paint(ImageView colour, const cv::Mat1b& labels, std::span<const Estimate> estimates, cv::Rect strip,
           MutableImageView rgba) {
  cv::cvtColor(as_mat(colour)(strip), as_mat(rgba)(strip), cv::COLOR_RGB2RGBA);
  for (int y = strip.y; y < strip.br().y; ++y) {
    const uint8_t* label = labels[y];
    Channel* pixel = rgba.row<Channel>(y);
    for (int x = 0; x < strip.width; ++x) {
      if (label[x] == trimap::kBackground) pixel[4 * x + 3] = 0;
    }
  }
  const auto first_in_row = [&](int y) { return std::ranges::lower_bound(estimates, y, {}, &Estimate::y); };
  for (const Estimate& estimate : std::span(first_in_row(strip.y), first_in_row(strip.br().y))) {
    Channel* pixel = rgba.row<Channel>(estimate.y) + 4 * estimate.x;
    write_edge_colour(estimate, colour.row<Channel>(estimate.y) + 3 * estimate.x, pixel);
    pixel[3] = rescale<Channel>(estimate.alpha);
  }
}

}  // namespace

class DepthMatter::State {
 public:
  State(const DepthRange& range, int threads)
      : range_(range), workers_(threads), matting_(workers_, {}), fusion_(workers_) {}

  Matte process(const Frame& frame) {
    const ImageView colour = frame.colour.view();
    const bool is_8_bit = colour.format == PixelFormat::rgb8;
    Matte matte{.rgba = Image(colour.size, is_8_bit ? PixelFormat::rgba8 : PixelFormat::rgba16)};
    if (!frame.depth || cv::countNonZero(as_mat(frame.depth->counts)) == 0) {
      reporter_.report(frame.index, frame.depth ? DepthFault::blank : DepthFault::missing, "its depth matte is empty");
      as_mat(matte.rgba) = cv::Scalar::all(0);
      return matte;
    }
    const Lens lens = frame.lens.value_or(usual_lens(colour.size));
    const DepthMap depth = filters_.apply(*frame.depth, lens);
    const cv::Mat1b front = near_side(frame, depth);
    make_trimap(front, colour.size);
    const auto estimates = matting_.solve(colour, as_view(labels_));
    for_each_strip(workers_, labels_.size(), [&](cv::Rect strip) {
      (is_8_bit ? paint<uint8_t> : paint<uint16_t>)(colour, labels_, estimates, strip, matte.rgba.mutable_view());
    });
    matte.depth = subject_depth(depth, front, lens, matte.rgba.view());
    return matte;
  }

  std::optional<DepthMap> fuse(const Frame& frame, MutableImageView learned) {
    const Matte matte = process(frame);
    fusion_.fuse(learned, matte.rgba.view());
    return matte.depth;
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
    cv::resize(front, front_, {size.width, size.height}, 0, 0, cv::INTER_LINEAR);
    cv::threshold(front_, front_, 127, 255, cv::THRESH_BINARY);
    labels_.create(front_.size());
    for_each_strip(workers_, front_.size(), [&](cv::Rect strip) {
      const OutlineBand band(front_, strip);
      cv::bitwise_or(band.dilated & trimap::kUnknown, band.eroded, labels_(strip));
    });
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
  BoundaryFusion fusion_;
  cv::Mat1b front_;
  cv::Mat1b labels_;
};

DepthMatter::DepthMatter(const DepthRange& range, int threads) : state_(std::make_unique<State>(range, threads)) {
  keep_opencv_on_calling_thread();
}

DepthMatter::~DepthMatter() = default;

Matte DepthMatter::process(const Frame& frame) { return state_->process(frame); }

std::optional<DepthMap> DepthMatter::fuse(const Frame& frame, MutableImageView learned) {
  return state_->fuse(frame, learned);
}

}  // namespace stagekey
