#include "pipeline/demo/demo.h"

#include <opencv2/imgproc.hpp>

#include "frame/convert.h"
#include "frame/opencv_view.h"
#include "frame/resize.h"
#include "pipeline/demo/simulated_stage.h"
#include "pipeline/studio/composite_stage.h"
#include "render/built_in_set.h"

namespace stagekey {
namespace {

constexpr Size kSmall{480, 270};
constexpr Size kLarge{960, 540};

void show(const Image& picture, const char* label, MutableImageView panel) {
  copy_pixels(convert(fit_inside(picture, panel.size), PixelFormat::rgb8).view(), panel);
  cv::Mat pixels = as_mat(panel);
  const cv::Size words = cv::getTextSize(label, cv::FONT_HERSHEY_DUPLEX, 0.55, 1, nullptr);
  pixels(cv::Rect(10, 10, words.width + 20, 28)) *= 0.3;
  cv::putText(pixels, label, {20, 30}, cv::FONT_HERSHEY_DUPLEX, 0.55, cv::Scalar::all(255), 1, cv::LINE_AA);
}

CompositeOptions demo_options(bool is_simulated) {
  CompositeOptions options{.scene = std::make_shared<Set>(built_in_set(true))};
  options.studio.quality = SetQuality::fine;
  if (is_simulated) options.studio.stage_box = kSimulatedStageBox;
  return options;
}

class DemoStage : public CompositeStage {
 public:
  DemoStage(const MatteJob& job, bool is_simulated)
      : CompositeStage(demo_options(is_simulated), job), is_simulated_(is_simulated) {}

  Image composite(const Frame& frame, Matte& matte) override {
    const Image result = CompositeStage::composite(frame, matte);
    Image sheet({kSmall.width + kLarge.width, kLarge.height}, PixelFormat::rgb8);
    show(frame.colour, "Input", sheet.mutable_view().crop({0, 0, kSmall}));
    show(alpha_of(matte.rgba.view(), PixelFormat::grey8), "Matte",
         sheet.mutable_view().crop({0, kSmall.height, kSmall}));
    show(result, "Composite", sheet.mutable_view().crop({kSmall.width, 0, kLarge}));
    return sheet;
  }

 private:
  std::unique_ptr<Source> open_plate(const InputOptions& options) override {
    return is_simulated_ ? open_simulated_stage() : CompositeStage::open_plate(options);
  }

  std::optional<TrackingSample> known_sample(double seconds) const override {
    return is_simulated_ ? std::optional(simulated_tracking(seconds)) : std::nullopt;
  }

  bool is_simulated_;
};

}  // namespace

std::unique_ptr<JobStage> make_demo_stage(const MatteJob& job) {
  return std::make_unique<DemoStage>(job, job.input.empty());
}

}  // namespace stagekey
