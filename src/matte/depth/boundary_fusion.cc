#include "matte/depth/boundary_fusion.h"

#include <vector>

#include "frame/opencv_view.h"
#include "matte/depth/outline_band.h"

namespace stagekey {
namespace {

template <class Channel>
void copy_alpha(ImageView rgba, cv::Rect strip, cv::Mat1b& alpha) {
  cv::Mat stored = sizeof(Channel) == 1 ? alpha(strip) : cv::Mat();
  cv::extractChannel(as_mat(rgba)(strip), stored, 3);
  if (sizeof(Channel) > 1) stored.convertTo(alpha(strip), CV_8U, 1.0 / 257);
}

}  // namespace

// The maximum of the two mattes, except where both have a boundary.
template <class Channel>
void BoundaryFusion::unite(MutableImageView learned, ImageView from_depth) {
  for_each_strip(workers_, union_.size(), [&](cv::Rect strip) {
    copy_alpha<Channel>(learned, strip, learned_);
    copy_alpha<Channel>(from_depth, strip, depth_);
  });
  for_each_strip(workers_, union_.size(), [&](cv::Rect strip) {
    learned_(strip).copyTo(union_(strip));
    const cv::Rect part = cv::boundingRect(depth_(strip) > learned_(strip)) + strip.tl();
    if (part.empty()) return;
    const auto boundary = [&](const cv::Mat1b& matte) -> cv::Mat1b {
      const OutlineBand band(matte, part);
      return band.dilated > band.eroded;
    };
    const cv::Mat1b takes_depth = (depth_(part) > learned_(part)) & ~(boundary(learned_) & boundary(depth_));
    for (int y = part.y; y < part.br().y; ++y) {
      const uint8_t* takes = takes_depth[y - part.y];
      for (int x = part.x; x < part.br().x; ++x) {
        if (takes[x - part.x] == 0) continue;
        union_(y, x) = depth_(y, x);
        std::copy_n(from_depth.row<Channel>(y) + 4 * x, 4, learned.row<Channel>(y) + 4 * x);
      }
    }
  });
}

template <class Channel>
void BoundaryFusion::keep_largest(MutableImageView rgba) {
  const cv::Rect area = cv::boundingRect(union_);
  if (area.empty()) return;
  cv::Mat1i components = components_({{}, area.size()});
  std::vector<int> sizes(cv::connectedComponents(union_(area), components, 8, CV_32S));
  if (sizes.size() <= 2) return;
  const auto for_each_run = [&](const auto& body) {
    for (int y = 0; y < area.height; ++y) {
      const int* row = components[y];
      for (const int *start = row, *end = nullptr; start < row + area.width; start = end) {
        end = std::find_if(start, row + area.width, [start](int component) { return component != *start; });
        if (*start != 0) body(*start, rgba.row<Channel>(area.y + y) + 4 * (area.x + (start - row)), end - start);
      }
    }
  };
  for_each_run([&](int component, Channel* /*pixels*/, ptrdiff_t count) { sizes[component] += count; });
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  for_each_run([&](int component, Channel* pixels, ptrdiff_t count) {
    for (ptrdiff_t i = 0; component != largest && i < count; ++i) pixels[4 * i + 3] = 0;
  });
}

void BoundaryFusion::fuse(MutableImageView learned, ImageView from_depth) {
  const cv::Size size(learned.size.width, learned.size.height);
  for (cv::Mat1b* alpha : {&learned_, &depth_, &union_}) alpha->create(size);
  components_.create(size);
  if (learned.format == PixelFormat::rgba8) {
    unite<uint8_t>(learned, from_depth);
    keep_largest<uint8_t>(learned);
  } else {
    unite<uint16_t>(learned, from_depth);
    keep_largest<uint16_t>(learned);
  }
}

}  // namespace stagekey
