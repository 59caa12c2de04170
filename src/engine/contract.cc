#include "engine/contract.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "engine/resize_tap.h"

namespace stagekey {
namespace {

constexpr int kMaxThreads = 1024;

void check_pixels(ImageView image, const char* role) {
  check_image_size(image.size);
  if (image.data == nullptr) fail<UsageError>("the {} has no pixels", role);
  if (std::abs(image.stride) < ptrdiff_t{image.size.width} * bytes_per_pixel(image.format)) {
    fail<UsageError>("the {}'s stride, {} bytes, is shorter than its rows", role, image.stride);
  }
}

}  // namespace

float shrink_step(const Look& look, int frame_side, int working_side) {
  return look.keeps_registration ? resize_step(frame_side, working_side) : static_cast<float>(1 / look.ratio);
}

void check_stream_options(const StreamOptions& options) {
  check_image_size(options.working);
  if (options.threads < 0 || options.threads > kMaxThreads) {
    fail<UsageError>("the number of threads is {}, but must be from 1 to {}", options.threads, kMaxThreads);
  }
}

void check_frame(ImageView frame, const Look& look, MutableImageView output, Size working) {
  using enum PixelFormat;
  check_pixels(frame, "frame");
  check_pixels(output, "output");
  if (frame.format != rgb8 && frame.format != rgb16) fail<UsageError>("the frame must be 8-bit or 16-bit RGB");
  if (channel_count(output.format) != 4) fail<UsageError>("the output must be RGBA");
  if (output.size != frame.size) fail<UsageError>("the output must be the size of the frame");
  if (!(look.gain > 0 && std::isfinite(look.gain))) fail<UsageError>("the gain is {}, but must be above 0", look.gain);
  if (working_size(frame.size, look.ratio) != working) {
    fail<UsageError>("a {}x{} frame at ratio {} does not fit a stream whose working size is {}x{}", frame.size.width,
                     frame.size.height, look.ratio, working.width, working.height);
  }
}

void check_state(const Network& network, Size working, const std::string& state, const Tensor& values) {
  const auto feature = std::ranges::find(network.features, state, &Feature::name);
  if (feature == network.features.end() || !state.starts_with("state")) fail<UsageError>("no state is named {}", state);
  const Size size = size_at_level(working, feature->level);
  if (values.shape != Shape{feature->channels, size.height, size.width} ||
      values.values.size() != size.area() * feature->channels) {
    fail<UsageError>("{} must be {}x{}x{}", state, feature->channels, size.height, size.width);
  }
}

void fail_unknown_feature(const std::string& feature) {
  fail<UsageError>("this stream keeps no feature named {}", feature);
}

const char* stage_of(const Network& network, FeatureId output) {
  const auto aspp = std::ranges::find(network.features, "aspp", &Feature::name);
  return output < aspp - network.features.begin() ? "encoder" : "decoder";
}

}  // namespace stagekey
