#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace stagekey::test {

// Pixels with no padding at all, so that the sanitizer sees any access beyond them.
struct Pixels {
  Pixels(Size picture_size, PixelFormat pixel_format);
  MutableImageView view();
  Tensor planar();  // Channels x height x width, from 0 to 1.

  Size size;
  PixelFormat format;
  std::vector<uint8_t> bytes;
};

// Smooth shapes and some noise, which move with `time`.
Pixels moving_picture(Size size, int time, PixelFormat format = PixelFormat::rgb8);

Pixels process(Stream& stream, Pixels frame, const Look& look, PixelFormat format = PixelFormat::rgba_f32);

const Model& formula_model(Encoder encoder);

// `name` is "reference" or one of simd_targets().
std::shared_ptr<const Engine> exact_engine(const std::string& name, Model model, std::optional<Refiner> refiner = {});
std::vector<std::string> engine_names();

// No value differs by more than tolerance x max(1, the largest expected magnitude).
::testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, float tolerance);

inline std::string name_of_case(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace stagekey::test
