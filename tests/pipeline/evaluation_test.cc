#include "pipeline/evaluation.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "frame/convert.h"
#include "io/still.h"
#include "pipeline/evaluation_report.h"
#include "support/errors.h"
#include "support/temp_folder.h"

namespace stagekey::test {
namespace {

namespace fs = std::filesystem;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

Image plain(uint8_t value, PixelFormat format = PixelFormat::grey8, Size size = {8, 6}) {
  Image image(size, format);
  for (int y = 0; y < size.height; ++y) {
    std::fill_n(image.mutable_view().row<uint8_t>(y), size.width * bytes_per_pixel(format), value);
  }
  return image;
}

class Eval : public testing::Test {
 protected:
  fs::path clip(const fs::path& name, const std::vector<Image>& frames) const {
    create_directories(folder / name);
    for (size_t i = 0; i < frames.size(); ++i) folder.write(name / text("{:04}.png", i), encode_png(frames[i]));
    return folder / name;
  }

  TempFolder folder;
};

TEST_F(Eval, AveragesFramesWithTheFirstDtssdAsZero) {
  const Evaluation result = evaluate(clip("guess", {plain(255), plain(204)}), clip("truth", {plain(255), plain(255)}));
  EXPECT_THAT(result.mean, ElementsAre(DoubleNear(100, 1e-9), DoubleNear(20, 1e-9), 0, DoubleNear(0.0048, 1e-9),
                                       DoubleNear(10, 1e-9)));
  EXPECT_EQ(result.worst.front().index, 1);
}

TEST_F(Eval, TakesTheAlphaOfACutOutAndTheGreyOfAnOpaqueMatte) {
  const fs::path truth = clip("truth", {plain(51)});
  Image cut_out = plain(51, PixelFormat::rgba8);
  cut_out.mutable_view().row<uint8_t>(0)[1] = 200;
  EXPECT_EQ(evaluate(clip("cut-out", {cut_out}), truth).mean[0], 0);
  EXPECT_EQ(evaluate(clip("opaque", {convert(plain(51), PixelFormat::rgba8)}), truth).mean[0], 0);
  EXPECT_EQ(evaluate(clip("deep", {convert(plain(51), PixelFormat::grey16)}), truth).mean[0], 0);
}

TEST_F(Eval, ScoresATreeByFrameNumberThenOverAll) {
  for (const char* side : {"guess", "truth"}) {
    const uint8_t wrong = side[0] == 'g' ? 204 : 255;
    clip(fs::path(side) / "set/long/pha", {plain(255), plain(255)});
    clip(fs::path(side) / "set/long/fgr", {plain(0, PixelFormat::rgb8), plain(0, PixelFormat::rgb8)});
    clip(fs::path(side) / "set/short/pha", {plain(wrong)});
    clip(fs::path(side) / "set/short/fgr", {plain(wrong, PixelFormat::rgb8)});
  }
  const Evaluation result = evaluate(folder / "guess", folder / "truth");
  EXPECT_EQ(result.clips.at(1).name, "set/short");
  EXPECT_NEAR(result.mean.front(), 50, 1e-9);
  EXPECT_NEAR(result.mean.at(6), 10, 1e-9);
  EXPECT_THAT(score_table(result), testing::ContainsRegex("Mean +3 +50.000"));
  clip("truth/set/third/pha", {plain(0)});
  EXPECT_ERROR(evaluate(folder / "guess", folder / "truth"), "guess/set/third/pha");
}

TEST_F(Eval, RefusesMismatches) {
  const fs::path truth = clip("truth", {plain(0), plain(0), plain(0)});
  EXPECT_ERROR(evaluate(clip("short", {plain(0)}), truth), "short has 1, but");
  EXPECT_ERROR(evaluate(truth, folder / "short"), "truth has 3, but");
  EXPECT_ERROR(evaluate(clip("small", {plain(0, PixelFormat::grey8, {4, 6})}), truth), "is 4x6, but");
}

TEST_F(Eval, ReportsOnOnePageThatKeepsNamesAsText) {
  const Evaluation result = evaluate(clip("<script>&", {plain(0), plain(9)}), clip("truth", {plain(0), plain(0)}));
  write_report(result, folder / "report.html", false);
  const std::string page = read_file(folder / "report.html");
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;&#38;, frame 1"));
  EXPECT_THAT(page, HasSubstr("<polyline"));
  EXPECT_THAT(page, HasSubstr("src=\"data:image/png;base64,iVBORw0KGgo"));
  EXPECT_THAT(page, testing::Not(testing::AnyOf(HasSubstr("<script"), HasSubstr("http"))));
  EXPECT_ERROR(check_report_path(folder / "report.html", false), "--overwrite");
  EXPECT_ERROR(check_report_path(folder / "truth/0000.png", true), "must end in .html");
}

}  // namespace
}  // namespace stagekey::test
