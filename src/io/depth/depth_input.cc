#include "io/depth/depth_input.h"

#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "io/depth/camera_files.h"
#include "io/depth/depth_pictures.h"
#include "io/depth/realsense.h"
#include "io/depth/stray_folder.h"
#include "io/depth/tum_folder.h"
#include "io/depth/wrapped_source.h"
#include "io/input.h"
#include "io/pictures.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

bool same_shape(Size a, Size b) {
  return std::abs(static_cast<double>(a.width) * b.height / a.height / b.width - 1) < 0.03;
}

// Applies what the user said of the cameras, and says what is assumed where they said nothing.
class CalibratedSource : public WrappedSource {
 public:
  CalibratedSource(std::unique_ptr<Source> inner, DepthOptions options)
      : WrappedSource(std::move(inner)), options_(std::move(options)) {
    if (!options_.intrinsics.empty()) lens_ = read_intrinsics(options_.intrinsics);
    if (!options_.camera.empty()) depth_camera_ = read_depth_camera(options_.camera);
  }

  std::optional<Frame> read() override {
    std::optional<Frame> frame = inner_->read();
    if (!frame) return frame;
    const Size size = frame->colour.size();
    if (lens_) {
      if (!same_shape(lens_->size, size)) {
        fail("the camera file {} is for {}x{} pictures, which is not the shape of the colour's {}x{}",
             options_.intrinsics.string(), lens_->size.width, lens_->size.height, size.width, size.height);
      }
      frame->lens = lens_;
    }
    if (frame->lens) frame->lens = frame->lens->resized(size);
    if (!frame->depth) return frame;
    if (options_.metres_per_count) frame->depth->metres_per_count = *options_.metres_per_count;
    if (depth_camera_) frame->depth = register_depth(*frame->depth, *depth_camera_, *frame->lens);
    if (!std::exchange(has_explained_, true)) explain(*frame);
    return frame;
  }

 private:
  static void explain(const Frame& frame) {
    if (!frame.lens) {
      warn(text("there are no --intrinsics, so a usual lens is assumed: {} degrees across", kUsualFieldOfViewDegrees));
    }
    const Size colour = frame.colour.size();
    const Size depth = frame.depth->counts.size();
    if (!same_shape(depth, colour)) {
      warn(
          text("the depth is {}x{} and the colour {}x{}, so it is stretched to fit; if it is not aligned, add "
               "--depth-camera",
               depth.width, depth.height, colour.width, colour.height));
    }
  }

  DepthOptions options_;
  std::optional<Lens> lens_;
  std::optional<DepthCamera> depth_camera_;
  bool has_explained_ = false;
};

std::unique_ptr<Source> open_uncalibrated(const fs::path& input, const DepthOptions& depth,
                                          const ReadOptions& options) {
  if (names_realsense(input)) return open_realsense(input, options);
  if (is_tum_folder(input)) return open_tum_folder(input, options);
  if (is_stray_folder(input)) return open_stray_folder(input, options);
  std::unique_ptr<Source> colour = open_footage(input, options);
  if (depth.pictures.empty()) return colour;
  return pair_with_depth(std::move(colour), open_pictures(depth.pictures, PixelFormat::grey16, options),
                         DepthMap().metres_per_count, depth.pictures);
}

}  // namespace

bool is_depth_recording(const fs::path& input) {
  return names_realsense(input) || is_tum_folder(input) || is_stray_folder(input);
}

std::unique_ptr<Source> open_with_depth(const fs::path& input, const DepthOptions& depth, const ReadOptions& options) {
  if (!depth.pictures.empty() && is_depth_recording(input)) {
    fail<UsageError>("{} has depth of its own, so leave out --depth", input.string());
  }
  if (!depth.camera.empty() && (depth.pictures.empty() || depth.intrinsics.empty())) {
    fail<UsageError>("--depth-camera needs --depth, and --intrinsics for the colour camera");
  }
  if (input == "-" && depth.pictures == "-") fail<UsageError>("colour and depth cannot share standard input");
  return std::make_unique<CalibratedSource>(open_uncalibrated(input, depth, options), depth);
}

std::vector<fs::path> depth_files(const fs::path& input, const DepthOptions& depth) {
  std::vector<fs::path> files{depth.pictures, depth.intrinsics, depth.camera};
  std::erase(files, fs::path());
  if (is_tum_folder(input) || is_stray_folder(input)) {
    files.insert(files.end(), fs::directory_iterator(input), fs::directory_iterator());
  }
  return files;
}

}  // namespace stagekey
