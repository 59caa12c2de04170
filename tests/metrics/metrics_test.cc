#include "metrics/metrics.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/errors.h"

namespace stagekey {
namespace {

constexpr Size kSize{32, 32};

void fill(Image& image, Rect area, uint8_t value) {
  const MutableImageView part = image.mutable_view().crop(area);
  for (int y = 0; y < area.size.height; ++y) {
    std::fill_n(part.row<uint8_t>(y), area.size.width * bytes_per_pixel(image.format()), value);
  }
}

Image square(int left, uint8_t value = 255, PixelFormat format = PixelFormat::grey8) {
  Image image(kSize, format);
  fill(image, {0, 0, kSize}, 0);
  fill(image, {left, 8, {16, 16}}, value);
  return image;
}

TEST(Metrics, MatchThePublishedTestVector) {
  const Image truth = square(8);
  const Image moved = square(9);
  const MattePair mattes{moved.view(), truth.view()};
  EXPECT_DOUBLE_EQ(mad(mattes), 31.25);
  EXPECT_DOUBLE_EQ(mse(mattes), 31.25);
  EXPECT_NEAR(gradient_error(mattes), 0.138791, 1e-6);
  EXPECT_DOUBLE_EQ(connectivity_error(mattes), 0.032);
  EXPECT_NEAR(dtssd({truth.view(), truth.view()}, mattes), 17.6777, 1e-4);
}

TEST(Metrics, AreZeroForEmptyMattes) {
  const Image empty = square(8, 0);
  const MattePair mattes{empty.view(), empty.view()};
  EXPECT_EQ(mad(mattes) + mse(mattes) + gradient_error(mattes) + connectivity_error(mattes) + dtssd(mattes, mattes), 0);
}

TEST(Metrics, GradientErrorStretchesEachMatte) {
  EXPECT_NEAR(gradient_error({square(8, 100).view(), square(8).view()}), 0, 1e-9);
}

TEST(Metrics, ConnectivityCountsOnlyTheLargestRegionAsJoined) {
  Image truth = square(8);
  Image predicted = square(8, 153);  // Exactly 0.6, so the square is joined up to that level.
  fill(truth, {0, 0, {2, 2}}, 255);
  fill(predicted, {0, 0, {2, 2}}, 153);
  // In the square 1 against 0.6, and on the island 0.4 against 0.
  EXPECT_NEAR(connectivity_error({predicted.view(), truth.view()}), (256 * 0.4 + 4 * 0.4) / 1000, 1e-12);
}

TEST(Metrics, ForegroundErrorCoversOnlyTheTrueSubject) {
  Image predicted = square(8, 51, PixelFormat::rgb8);
  fill(predicted, {0, 0, {4, 4}}, 255);
  const auto error = foreground_error(predicted.view(), square(8, 0, PixelFormat::rgb8).view(), square(8, 1).view());
  EXPECT_NEAR(error.mad, 200, 1e-9);
  EXPECT_NEAR(error.mse, 40, 1e-9);
}

TEST(Metrics, RefuseMismatchedSizes) {
  const Image matte = square(8);
  EXPECT_ERROR(mad({matte.view().crop({0, 0, {16, 32}}), matte.view()}), "16x32, but the truth is 32x32");
}

}  // namespace
}  // namespace stagekey
