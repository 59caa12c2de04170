#include "matte/depth/realsense_filters.h"

#include <librealsense2/hpp/rs_internal.hpp>
#include <librealsense2/rs.hpp>

#include "base/error.h"
#include "frame/opencv_view.h"
#include "frame/realsense_context.h"

namespace stagekey {

// The filters take only frames that a device made, so a software device stands in for the camera.
class RealSenseFilters::Chain {
 public:
  Chain(const Lens& lens, float metres_per_count) : size_(lens.size), metres_per_count_(metres_per_count) {
    constexpr float kBaselineMillimetres = 50;
    const rs2_intrinsics intrinsics{size_.width,
                                    size_.height,
                                    static_cast<float>(lens.cx),
                                    static_cast<float>(lens.cy),
                                    static_cast<float>(lens.fx),
                                    static_cast<float>(lens.fy)};
    profile_ = sensor_.add_video_stream(
        {RS2_STREAM_DEPTH, 0, 0, size_.width, size_.height, 30, 2, RS2_FORMAT_Z16, intrinsics});
    sensor_.add_read_only_option(RS2_OPTION_DEPTH_UNITS, metres_per_count);
    sensor_.add_read_only_option(RS2_OPTION_STEREO_BASELINE, kBaselineMillimetres);
    sensor_.open(profile_);
    sensor_.start(queue_);
  }

  bool suits(const DepthMap& depth) const {
    return depth.counts.size() == size_ && depth.metres_per_count == metres_per_count_;
  }

  DepthMap apply(const DepthMap& depth) {
    // The filters ignore the stride.
    as_mat(depth.counts).copyTo(packed_);
    ++frames_;
    sensor_.on_video_frame({packed_.data, [](void*) {}, 2 * size_.width, 2, static_cast<double>(frames_),
                            RS2_TIMESTAMP_DOMAIN_HARDWARE_CLOCK, frames_, profile_.get(), metres_per_count_});
    const rs2::video_frame padded(queue_.wait_for_frame()
                                      .apply_filter(decimate_)
                                      .apply_filter(to_disparity_)
                                      .apply_filter(spatial_)
                                      .apply_filter(temporal_)
                                      .apply_filter(to_depth_)
                                      .apply_filter(fill_holes_));
    DepthMap filtered{Image({size_.width / 2, size_.height / 2}, PixelFormat::grey16), metres_per_count_};
    as_mat(ImageView{static_cast<const uint8_t*>(padded.get_data()), filtered.counts.size(),
                     padded.get_stride_in_bytes(), PixelFormat::grey16})
        .copyTo(as_mat(filtered.counts));
    return filtered;
  }

 private:
  Size size_;
  float metres_per_count_;
  int frames_ = 0;
  cv::Mat packed_;
  rs2::frame_queue queue_;
  rs2::software_device device_;
  rs2::software_sensor sensor_ = device_.add_sensor("Depth");
  rs2::stream_profile profile_;
  rs2::decimation_filter decimate_;
  rs2::disparity_transform to_disparity_{true};
  rs2::spatial_filter spatial_;
  rs2::temporal_filter temporal_;
  rs2::disparity_transform to_depth_{false};
  rs2::hole_filling_filter fill_holes_;
};

RealSenseFilters::RealSenseFilters() = default;
RealSenseFilters::~RealSenseFilters() = default;

DepthMap RealSenseFilters::apply(const DepthMap& depth, const Lens& lens) {
  const Size size = depth.counts.size();
  if (size.width < 2 || size.height < 2)
    fail("the depth is {}x{}, which is too small to filter", size.width, size.height);
  keep_realsense_running();
  if (!chain_ || !chain_->suits(depth)) chain_ = std::make_unique<Chain>(lens.resized(size), depth.metres_per_count);
  return chain_->apply(depth);
}

}  // namespace stagekey
