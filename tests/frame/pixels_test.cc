#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>

#include "frame/composite.h"
#include "frame/convert.h"
#include "frame/display.h"
#include "frame/fringe.h"
#include "frame/resize.h"
#include "frame/ycbcr.h"
#include "support/errors.h"
#include "support/images.h"

namespace stagekey::test {
namespace {

void paint(Image& image, Rect area, std::array<uint8_t, 4> colour) {
  const int channels = channel_count(image.format());
  for (int y = area.y; y < area.y + area.size.height; ++y) {
    for (int x = area.x; x < area.x + area.size.width; ++x) {
      std::copy_n(colour.begin(), channels, image.mutable_view().row<uint8_t>(y) + x * channels);
    }
  }
}

Image flat(Size size, std::array<uint8_t, 4> colour) {
  Image image(size, PixelFormat::rgba8);
  paint(image, {0, 0, size}, colour);
  return image;
}

struct Planes {
  std::array<Image, 4> images;
  int bits;

  Planes(Size luma, Size chroma, int depth) : bits(depth) {
    const PixelFormat format = integer_format(1, bits > 8);
    images = {Image(luma, format), Image(chroma, format), Image(chroma, format), Image(luma, format)};
  }

  template <class Byte>
  BasicPlanes<Byte> view(Matrix matrix) {
    return {images[0].mutable_view(),
            images[1].mutable_view(),
            images[2].mutable_view(),
            images[3].mutable_view(),
            bits,
            matrix};
  }

  Image round_trip(const Image& picture) {
    Image result(picture.size(), picture.format());
    rgb_to_ycbcr(picture.view(), view<uint8_t>(Matrix::bt709));
    ycbcr_to_rgb(view<const uint8_t>(Matrix::bt709), {}, result.mutable_view());
    return result;
  }
};

TEST(Image, RefusesASidePastTheLimit) { EXPECT_ERROR(Image({16385, 1}, PixelFormat::grey8), "from 1 to 16384"); }

TEST(Ycbcr, RedHasThePublishedCodes) {
  const Image red = flat({11, 1}, {255, 0, 0, 255});
  const auto codes = [&](Matrix matrix) {
    Planes planes(red.size(), red.size(), 8);
    rgb_to_ycbcr(red.view(), planes.view<uint8_t>(matrix));
    return std::array{level(planes.images[0], 0, 0, 0), level(planes.images[1], 5, 0, 0),
                      level(planes.images[2], 10, 0, 0)};
  };
  EXPECT_THAT(codes(Matrix::smpte170m), testing::ElementsAre(81, 90, 240));
  EXPECT_THAT(codes(Matrix::bt709), testing::ElementsAre(63, 102, 240));
  EXPECT_THAT(codes(Matrix::bt2020), testing::ElementsAre(74, 97, 240));
}

TEST(Ycbcr, TenBitsAtFullChromaHoldEveryEightBitColourAndAlpha) {
  const Image picture = noise_image({203, 31}, PixelFormat::rgba8);
  EXPECT_EQ(difference(Planes(picture.size(), picture.size(), 10).round_trip(picture), picture).largest, 0);
}

TEST(Ycbcr, HalvedChromaStaysInPlaceAtAnySize) {
  for (const Size size : {Size{1, 1}, Size{2, 3}, Size{17, 5}, Size{64, 32}, Size{67, 33}}) {
    const Image picture = smooth_image(size, PixelFormat::rgb16);
    const Image result = Planes(size, {divide_up(size.width, 2), divide_up(size.height, 2)}, 12).round_trip(picture);
    EXPECT_LT(difference(result, picture).mean, size.width > 20 ? 0.2 : 1.5) << size.width;
  }
}

TEST(Resize, KeepsFlatAreasExactAndAveragesWhenShrinking) {
  const std::array<uint8_t, 4> colour{1, 128, 254, 255};
  for (const Size size : {Size{1, 1}, Size{7, 90}, Size{131, 20}}) {
    const Image result = resize(convert(flat({50, 20}, colour), PixelFormat::rgba16), size);
    EXPECT_EQ(difference(result, flat(size, colour)).largest, 0);
  }
  const Image shrunk = resize(noise_image({400, 400}, PixelFormat::rgb8), {10, 10});
  EXPECT_LT(difference(shrunk, flat({10, 10}, {128, 128, 128, 255})).largest, 8);
}

TEST(Resize, FitsWithBarsAndFillsByCropping) {
  Image wide = flat({40, 10}, {255, 0, 0, 255});
  paint(wide, {15, 0, {10, 10}}, {0, 0, 255, 255});
  EXPECT_EQ(difference(fill(wide, {20, 20}), flat({20, 20}, {0, 0, 255, 255})).largest, 0);
  const Image fitted = fit_inside(wide, {20, 20});
  EXPECT_EQ(level(fitted, 0, 0, 3), 0);
  EXPECT_EQ(level(fitted, 0, 10, 0), 255);
}

TEST(Colour, CurvesMeetTheirPublishedPoints) {
  EXPECT_NEAR(to_linear(Transfer::srgb, 0.5F), 0.2140, 1e-4);
  EXPECT_NEAR(from_linear(Transfer::pq, 1), 0.5807, 1e-3);
  EXPECT_NEAR(to_linear(Transfer::pq, 1) * 203, 10000, 2);
  EXPECT_NEAR(from_linear(Transfer::hlg, 1), 0.75, 1e-4);
  for (const Transfer transfer : {Transfer::srgb, Transfer::pq, Transfer::hlg}) {
    for (const float coded : {0.01F, 0.3F, 0.9F})
      EXPECT_NEAR(from_linear(transfer, to_linear(transfer, coded)), coded, 1e-4);
  }
}

TEST(Display, WildFloatsAreShownWithinRangeAndRestored) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Frame frame{.colour = Image({1, 1}, PixelFormat::rgba_f32), .tags = {.transfer = Transfer::linear}};
  std::ranges::copy(std::array{std::numeric_limits<float>::quiet_NaN(), kInfinity, -1.0F, 1.0F},
                    frame.colour.mutable_view().row<float>(0));
  make_display_version(frame, 1);
  EXPECT_EQ(difference(frame.colour, flat({1, 1}, {0, 255, 0, 255})).largest, 0);
  const Image restored = restore_original(frame, convert(frame.colour, PixelFormat::rgba16));
  EXPECT_EQ(restored.view().row<float>(0)[1], kInfinity);
  EXPECT_EQ(restored.view().row<float>(0)[2], -1);
}

TEST(Composite, BlurCastsNoHaloOfTheSubject) {
  const Size size{320, 180};
  const Rect subject{100, 40, {90, 140}};
  const std::array<uint8_t, 4> wall{10, 20, 200, 255};
  Image plate = flat(size, wall);
  paint(plate, subject, {255, 255, 0, 255});
  Image cut_out = flat(size, {0, 0, 0, 0});
  paint(cut_out, subject, {255, 255, 0, 255});
  EXPECT_EQ(difference(over(cut_out.view(), blur_behind(cut_out.view(), plate).view()), plate).largest, 0);
  const Image blurred = blur_behind(flat(size, {0, 0, 0, 0}).view(), noise_image(size, PixelFormat::rgb8));
  EXPECT_LT(difference(blurred, flat(size, {128, 128, 128, 255})).mean, 6);
}

TEST(Fringe, TheBackgroundsColourLeavesTheEdgeAndNothingElseChanges) {
  const Size size{64, 48};
  Image cut_out = flat(size, {40, 220, 60, 0});
  paint(cut_out, {0, 0, {32, 48}}, {90, 60, 50, 255});
  paint(cut_out, {32, 0, {1, 24}}, {70, 124, 54, 100});   // Two fifths of the way to the wall's colour.
  paint(cut_out, {32, 24, {1, 24}}, {130, 50, 50, 100});  // Red hair, which leans away from it.
  const Image before = convert(cut_out, PixelFormat::rgba16);
  Workers workers(2);
  remove_fringe(convert(cut_out, PixelFormat::rgb8).view(), cut_out.mutable_view(), workers);
  EXPECT_NEAR(level(cut_out, 32, 8, 1) - level(cut_out, 32, 8, 0), 60 - 90, 10);
  paint(cut_out, {32, 0, {1, 24}}, {70, 124, 54, static_cast<uint8_t>(level(cut_out, 32, 8, 3))});
  EXPECT_LE(difference(cut_out, before).largest, 2);
}

TEST(Composite, FlatteningHidesTheOldBackgroundAndTouchesNothingVisible) {
  Image cut_out = flat({61, 45}, {0, 255, 0, 0});
  paint(cut_out, {16, 19, {10, 9}}, {200, 0, 40, 3});
  const Image result = flatten_transparent(cut_out.view());
  const Image backdrop = noise_image(cut_out.size(), PixelFormat::rgba8);
  EXPECT_EQ(difference(over(result.view(), backdrop.view()), over(cut_out.view(), backdrop.view())).largest, 0);
  EXPECT_EQ(level(result, 15, 20, 0), 200);
  EXPECT_EQ(level(result, 27, 20, 0), 200);
  EXPECT_EQ(level(result, 60, 44, 0), 0);
  EXPECT_EQ(difference(convert(result, PixelFormat::grey8), flat(cut_out.size(), {0, 0, 0, 0})).largest, 0);
}

}  // namespace
}  // namespace stagekey::test
