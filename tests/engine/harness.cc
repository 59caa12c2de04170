#include "engine/harness.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace stagekey::test {

Pixels::Pixels(Size picture_size, PixelFormat pixel_format)
    : size(picture_size), format(pixel_format), bytes(size.area() * bytes_per_pixel(format)) {}

MutableImageView Pixels::view() {
  return {bytes.data(), size, ptrdiff_t{size.width} * bytes_per_pixel(format), format};
}

Tensor Pixels::planar() {
  const size_t channels = channel_count(format);
  Tensor tensor{{channel_count(format), size.height, size.width}, std::vector<float>(channels * size.area())};
  const MutableImageView all = view();
  const int depth = bytes_per_channel(format);
  for (size_t i = 0; i < tensor.values.size(); ++i) {
    float& value = tensor.values[i % channels * size.area() + i / channels];
    if (depth == 1) value = static_cast<float>(all.row<uint8_t>(0)[i]) / 255;
    if (depth == 2) value = static_cast<float>(all.row<uint16_t>(0)[i]) / 65535;
    if (depth == 4) value = all.row<float>(0)[i];
  }
  return tensor;
}

Pixels moving_picture(Size size, int time, PixelFormat format) {
  Pixels picture(size, format);
  std::minstd_rand noise(time + 1);
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < 3 * size.width; ++i) {
      const double wave = std::sin(0.04 * i + 2.0 * (i % 3) + 0.3 * time) * std::cos(0.17 * y - 0.2 * time);
      const double value = 0.4 + 0.4 * wave + static_cast<double>(noise() % 1000) / 5000;
      if (format == PixelFormat::rgb8) {
        picture.view().row<uint8_t>(y)[i] = static_cast<uint8_t>(value * 255);
      } else {
        picture.view().row<uint16_t>(y)[i] = static_cast<uint16_t>(value * 65535);
      }
    }
  }
  return picture;
}

Pixels process(Stream& stream, Pixels frame, const Look& look, PixelFormat format) {
  Pixels output(frame.size, format);
  stream.process(frame.view(), look, output.view());
  return output;
}

const Model& formula_model(Encoder encoder) {
  if (encoder == Encoder::resnet50) {
    static const Model resnet = make_model(formula_weights(encoder));
    return resnet;
  }
  static const Model mobilenet = make_model(formula_weights(encoder));
  return mobilenet;
}

std::shared_ptr<const Engine> exact_engine(const std::string& name, Model model, std::optional<Refiner> refiner) {
  const bool reference = name == "reference";
  return make_engine(std::move(model), {.device = reference ? Device::reference : Device::cpu,
                                        .precision = Precision::exact,
                                        .refiner = refiner,
                                        .simd = reference ? "" : name});
}

std::vector<std::string> engine_names() {
  std::vector<std::string> names = simd_targets();
  names.emplace_back("reference");
  return names;
}

::testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, float tolerance) {
  if (actual.shape != expected.shape) {
    return ::testing::AssertionFailure() << "the shape is " << ::testing::PrintToString(actual.shape) << ", not "
                                         << ::testing::PrintToString(expected.shape);
  }
  float largest = 1;
  for (const float value : expected.values) largest = std::max(largest, std::abs(value));
  for (size_t i = 0; i < expected.values.size(); ++i) {
    if (!(std::abs(actual.values[i] - expected.values[i]) <= tolerance * largest)) {
      return ::testing::AssertionFailure()
             << "value " << i << " of " << ::testing::PrintToString(expected.shape) << " is " << actual.values[i]
             << ", not within " << tolerance * largest << " of " << expected.values[i];
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace stagekey::test
