#include "matte/depth/boundary_fusion.h"

#include <span>

#include "frame/opencv_view.h"
#include "matte/depth/outline_band.h"

namespace stagekey {
namespace {

cv::Mat1b alpha_bytes(ImageView rgba) {
  cv::Mat alpha;
  cv::extractChannel(as_mat(rgba), alpha, 3);
  if (alpha.depth() == CV_16U) alpha.convertTo(alpha, CV_8U, 1.0 / 257);
  return alpha;
}

cv::Mat1b boundary(const cv::Mat1b& matte, cv::Size frame) {
  OutlineBand band;
  band.find(matte, frame);
  return band.dilated > band.eroded;
}

cv::Mat1b largest_component(const cv::Mat1b& matte) {
  cv::Mat1i components;
  std::vector<int> areas(cv::connectedComponents(matte, components, 8, CV_32S));
  if (areas.size() <= 2) return matte > 0;
  for (const int component : std::span(components[0], components.total())) {
    if (component != 0) ++areas[component];
  }
  return components == static_cast<int>(std::ranges::max_element(areas) - areas.begin());
}

template <class Channel>
void clear_outside(const cv::Mat1b& kept, const cv::Mat1b& matte, MutableImageView rgba) {
  std::vector<cv::Point> strays;
  cv::findNonZero(matte & ~kept, strays);
  for (const cv::Point at : strays) rgba.row<Channel>(at.y)[4 * at.x + 3] = 0;
}

}  // namespace

void fuse_boundaries(MutableImageView learned, ImageView from_depth) {
  keep_opencv_on_calling_thread();
  const cv::Mat1b whole_learned = alpha_bytes(learned);
  const cv::Mat1b whole_depth = alpha_bytes(from_depth);
  const cv::Size frame = whole_depth.size();
  // Nothing changes where both are empty.
  const cv::Rect area = cv::boundingRect(whole_learned | whole_depth);
  if (area.empty()) return;
  const Rect part{area.x, area.y, {area.width, area.height}};
  cv::Mat1b fused = whole_learned(area);
  const cv::Mat1b depth = whole_depth(area);

  const cv::Mat1b shared_boundary = boundary(fused, frame) & boundary(depth, frame);
  const cv::Mat1b takes_depth = (depth > fused) & ~shared_boundary;
  depth.copyTo(fused, takes_depth);
  as_mat(from_depth.crop(part)).copyTo(as_mat(learned.crop(part)), takes_depth);
  const auto clear = learned.format == PixelFormat::rgba8 ? clear_outside<uint8_t> : clear_outside<uint16_t>;
  clear(largest_component(fused), fused, learned.crop(part));
}

}  // namespace stagekey
