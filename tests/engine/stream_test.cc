// What engine.h promises.
#include <algorithm>
#include <future>

#include "engine/harness.h"
#include "support/errors.h"

namespace stagekey::test {
namespace {

constexpr Size kSize{61, 37};
constexpr Look kLook{.ratio = 0.6};

std::vector<uint8_t> last_of_three(Stream& stream, Size size = kSize) {
  process(stream, moving_picture(size, 0), kLook);
  process(stream, moving_picture(size, 1), kLook);
  return process(stream, moving_picture(size, 2), kLook).bytes;
}

class Streams : public ::testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Stream> open() const { return engine_->open({.working = working_size(kSize, kLook.ratio)}); }

  std::shared_ptr<const Engine> engine_ = exact_engine(GetParam(), formula_model(Encoder::mobilenetv3));
};

TEST_P(Streams, RememberEarlierFramesUntilReset) {
  const auto stream = open();
  const auto first = last_of_three(*stream);
  EXPECT_NE(last_of_three(*stream), first);
  stream->reset();
  EXPECT_EQ(last_of_three(*stream), first);
}

TEST_P(Streams, CarryOnFromAnotherStreamsState) {
  const auto original = open();
  const auto successor = open();
  last_of_three(*original);
  for (const char* state : {"state2", "state4", "state8", "state16"})
    successor->write_state(state, original->read(state));
  EXPECT_EQ(last_of_three(*successor), last_of_three(*original));
}

TEST_P(Streams, RunSideBySideAndOutliveTheirEngine) {
  const auto expected = last_of_three(*open());
  const auto first = open();
  const auto second = open();
  engine_.reset();
  auto elsewhere = std::async(std::launch::async, [&] { return last_of_three(*first); });
  EXPECT_EQ(last_of_three(*second), expected);
  EXPECT_EQ(elsewhere.get(), expected);
}

TEST_P(Streams, WriteOnlyInsideAWindow) {
  const Rect window{3, 2, kSize};
  Pixels frame = moving_picture({70, 41}, 0);
  Pixels output(frame.size, PixelFormat::rgba8);
  open()->process(frame.view().crop(window), kLook, output.view().crop(window));

  Pixels alone(kSize, PixelFormat::rgb8);
  for (int y = 0; y < kSize.height; ++y) {
    std::copy_n(frame.view().crop(window).row<uint8_t>(y), 3 * kSize.width, alone.view().row<uint8_t>(y));
  }
  Pixels expected(frame.size, PixelFormat::rgba8);
  Pixels matte = process(*open(), alone, kLook, PixelFormat::rgba8);
  for (int y = 0; y < kSize.height; ++y) {
    std::copy_n(matte.view().row<uint8_t>(y), 4 * kSize.width, expected.view().crop(window).row<uint8_t>(y));
  }
  EXPECT_EQ(output.bytes, expected.bytes);
}

TEST_P(Streams, LeaveOpaquePixelsAsTheyWere) {
  for (const auto& [in, out] :
       {std::pair{PixelFormat::rgb8, PixelFormat::rgba8}, {PixelFormat::rgb16, PixelFormat::rgba16}}) {
    Pixels frame = moving_picture(kSize, 0, in);
    const Tensor rgb = frame.planar();
    const Tensor rgba = process(*open(), frame, {.ratio = kLook.ratio, .keeps_opaque_colour = true}, out).planar();
    int opaque = 0;
    for (size_t i = 0; i < rgb.values.size(); ++i) {
      if (rgba.values[3 * kSize.area() + i % kSize.area()] < 1) continue;
      ++opaque;
      ASSERT_EQ(rgba.values[i], rgb.values[i]);
    }
    EXPECT_GT(opaque, 0);
  }
}

TEST_P(Streams, SeeAMirrorImageMirroredWhenTheyKeepRegistration) {
  const auto seen = [&](bool mirrored) {
    Pixels frame = moving_picture(kSize, 0);
    // This reverses the channels too, as reversing the planar result does.
    if (mirrored) std::ranges::reverse(frame.bytes);
    const auto stream = engine_->open({.working = working_size(kSize, kLook.ratio), .keeps_features = true});
    process(*stream, frame, {.ratio = kLook.ratio, .keeps_registration = true});
    Tensor small = stream->read("small");
    if (mirrored) std::ranges::reverse(small.values);
    return small;
  };
  EXPECT_TRUE(is_close(seen(true), seen(false), 1e-5F));
}

TEST_P(Streams, RefuseWhatDoesNotFit) {
  const auto stream = open();
  Pixels frame = moving_picture(kSize, 0);
  Pixels output(kSize, PixelFormat::rgba8);
  EXPECT_ERROR(process(*stream, moving_picture({80, 37}, 0), kLook), "working size is 36x22");
  EXPECT_ERROR(process(*stream, frame, {.ratio = 1}), "does not fit");
  EXPECT_ERROR(process(*stream, frame, {.ratio = 0}), "ratio is 0");
  EXPECT_ERROR(process(*stream, frame, {.ratio = kLook.ratio, .gain = 0}), "gain is 0");
  EXPECT_ERROR(process(*stream, output, kLook), "RGB");
  EXPECT_ERROR(process(*stream, frame, kLook, PixelFormat::grey8), "RGBA");
  EXPECT_ERROR(stream->process({.size = kSize}, kLook, output.view()), "no pixels");
  EXPECT_ERROR(stream->process({frame.bytes.data(), kSize, 10}, kLook, output.view()), "stride");
  EXPECT_ERROR(stream->process(frame.view(), kLook, output.view().crop({0, 0, {9, 9}})), "size of the frame");
  EXPECT_ERROR(stream->read("state3"), "state3");
  EXPECT_ERROR(stream->write_state("hidden", {}), "no state is named hidden");
  EXPECT_ERROR(stream->write_state("state2", stream->read("state4")), "16x11x18");
  EXPECT_ERROR(engine_->open({.working = {0, 5}}), "0x5");
  EXPECT_ERROR(engine_->open({.working = kSize, .threads = -1}), "threads");
}

INSTANTIATE_TEST_SUITE_P(Engines, Streams, ::testing::Values(simd_targets().front(), "reference"), name_of_case);

TEST(CpuStreams, GiveTheSameBitsWhateverTheThreadsAndMemoryPlan) {
  constexpr Size kLarger{331, 207};
  for (const Encoder encoder : {Encoder::mobilenetv3, Encoder::resnet50}) {
    const auto engine = make_engine(formula_model(encoder), {});
    const Size size = encoder == Encoder::resnet50 ? kSize : kLarger;
    const Size working = working_size(size, kLook.ratio);
    const auto expected = last_of_three(*engine->open({working, 1, /*keeps_features=*/true}), size);
    for (const int threads : {1, 2, 13})
      EXPECT_EQ(last_of_three(*engine->open({working, threads}), size), expected) << threads;
  }
}

TEST(Engines, NameWhatIsMissing) {
  TensorMap tensors = formula_weights(Encoder::mobilenetv3);
  EXPECT_ERROR(make_engine(make_model(tensors), {.simd = "MMX"}), simd_targets().front());
  std::erase_if(tensors, [](const auto& entry) { return entry.first.starts_with("refiner."); });
  EXPECT_ERROR(make_engine(make_model(tensors), {.refiner = Refiner::deep}), "refiner.*");
}

TEST(Geometry, FollowsThePublishedRules) {
  EXPECT_EQ(working_size({1920, 1080}, 0.45), (Size{864, 486}));
  EXPECT_EQ(working_size({1920, 1080}, default_ratio({1920, 1080})), (Size{512, 288}));
  EXPECT_EQ(default_ratio({300, 500}), 1);
  EXPECT_EQ(working_size({3, 900}, 0.1), (Size{1, 90}));
}

}  // namespace
}  // namespace stagekey::test
