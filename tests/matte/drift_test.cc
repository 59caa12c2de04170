// bf16 against f32 over a long clip. It is emulated where the machine has none, so this runs everywhere.
#include <gtest/gtest.h>

#include <array>
#include <iostream>

#include "engine/cpu/cpu_engine.h"
#include "frame/convert.h"
#include "frame/resize.h"
#include "io/pictures.h"
#include "metrics/metrics.h"
#include "network/weights_file.h"
#include "support/shared_data.h"

namespace stagekey::test {
namespace {

TEST(Drift, Bf16StaysCloseToF32OverAThousandFrames) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "too slow under the sanitizers; the kernel tests reach the same code";
#endif
  constexpr const char* kWeights = "weights/rvm_mobilenetv3_test.pth";
  constexpr const char* kClip = "footage/outdoors_360p.mp4";
  REQUIRE_SHARED(kWeights);
  REQUIRE_SHARED(kClip);
  constexpr Size kSize{320, 180};
  constexpr Look kLook{.ratio = 0.5};
  constexpr int kLaps = 5;
  std::vector<Image> clip;
  const auto source = open_pictures(shared_path(kClip), PixelFormat::rgb8);
  while (clip.size() < 1000 / kLaps) clip.push_back(resize(source->read().value().colour, kSize));

  const Model model = load_model(shared_path(kWeights));
  const cpu::Target target = cpu::supported_targets().front();
  const auto open = [&](cpu::Arithmetic arithmetic) {
    return cpu::make_engine(model, target, arithmetic)->open({working_size(kSize, kLook.ratio), 1});
  };
  const auto exact = open(cpu::Arithmetic::f32);
  const auto fast = open(std::max(target.fastest, cpu::Arithmetic::bf16));
  const auto alpha = [&](Stream& stream, const Image& picture) {
    Image rgba(kSize, PixelFormat::rgba8);
    stream.process(picture.view(), kLook, rgba.mutable_view());
    return alpha_of(rgba.view(), PixelFormat::grey8);
  };
  std::array<double, kLaps> laps{};
  for (double& lap : laps) {
    for (const Image& picture : clip) lap += mad({alpha(*fast, picture).view(), alpha(*exact, picture).view()});
    lap /= static_cast<double>(clip.size());
    std::cout << "MAD " << lap << '\n';
    EXPECT_GT(lap, 0);
    EXPECT_LT(lap, 0.5);
  }
  // The first lap is left out: it alone starts with no memory.
  EXPECT_LT(laps.back(), 1.1 * laps[1]);
}

}  // namespace
}  // namespace stagekey::test
