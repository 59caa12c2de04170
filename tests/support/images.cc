#include "support/images.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/error.h"
#include "frame/pixel.h"

namespace stagekey::test {
namespace {

template <class Value>
Image paint(Size size, PixelFormat format, const Value& value) {
  Image image(size, format);
  with_layout(format, [&]<class Channel, int kChannels> {
    for (int y = 0; y < size.height; ++y) {
      Channel* out = image.mutable_view().row<Channel>(y);
      for (int i = 0; i < size.width * kChannels; ++i)
        out[i] = rescale<Channel>(value(i / kChannels, y, i % kChannels));
    }
  });
  return image;
}

}  // namespace

Image noise_image(Size size, PixelFormat format) {
  std::minstd_rand random(size.area());
  return paint(size, format, [&](int, int, int) { return std::generate_canonical<float, 24>(random); });
}

Image smooth_image(Size size, PixelFormat format) {
  return paint(size, format,
               [](int x, int y, int c) { return 0.5F + 0.4F * std::sin(0.02F * (x * (c + 1) + y) + c * 2); });
}

double level(const Image& image, int x, int y, int channel) {
  double value = 0;
  with_layout(image.format(), [&]<class Channel, int kChannels> {
    value = 255.0 * image.view().row<Channel>(y)[x * kChannels + channel] / kFull<Channel>;
  });
  return value;
}

Difference difference(const Image& a, const Image& b) {
  const Size size = a.size();
  if (size != b.size())
    fail("the images are {}x{} and {}x{}", size.width, size.height, b.size().width, b.size().height);
  const int channels = std::min(channel_count(a.format()), channel_count(b.format()));
  Difference result;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      for (int c = 0; c < channels; ++c) {
        const double error = std::abs(level(a, x, y, c) - level(b, x, y, c));
        result.mean += error;
        result.largest = std::max(result.largest, error);
      }
    }
  }
  result.mean /= static_cast<double>(size.area()) * channels;
  return result;
}

}  // namespace stagekey::test
