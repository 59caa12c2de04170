#include "io/still.h"

#include <gtest/gtest.h>

#include "frame/convert.h"
#include "io/pictures.h"
#include "support/images.h"
#include "support/temp_folder.h"

namespace stagekey::test {
namespace {

TEST(Still, PngKeepsEveryValueOfEveryFormat) {
  const TempFolder folder;
  for (const int channels : {1, 3, 4}) {
    for (const bool deep : {false, true}) {
      const Image image = noise_image({37, 19}, integer_format(channels, deep));
      EXPECT_EQ(difference(read_picture(folder.write("a.png", encode_png(image)), image.format()), image).largest, 0);
    }
  }
}

TEST(Still, JpegIsClose) {
  const TempFolder folder;
  const Image image = smooth_image({37, 19}, PixelFormat::rgb8);
  EXPECT_LT(difference(read_picture(folder.write("a.jpg", encode_jpeg(image)), PixelFormat::rgb8), image).mean, 1.5);
}

}  // namespace
}  // namespace stagekey::test
