#include "io/input.h"

#include <utility>

#include "frame/display.h"
#include "io/pictures.h"

namespace stagekey {
namespace {

class Footage : public Source {
 public:
  explicit Footage(std::unique_ptr<Source> pictures)
      : pictures_(std::move(pictures)), pixel_aspect_(pictures_->info().pixel_aspect.value()) {}

  std::optional<Frame> read() override {
    std::optional<Frame> frame = pictures_->read();
    if (frame) make_display_version(*frame, pixel_aspect_);
    return frame;
  }

  SourceInfo info() const override { return pictures_->info(); }
  void select(const FrameRange& range) override { pictures_->select(range); }

 private:
  std::unique_ptr<Source> pictures_;
  double pixel_aspect_;
};

}  // namespace

std::unique_ptr<Source> open_footage(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<Footage>(open_pictures(path, std::nullopt, options));
}

std::unique_ptr<Source> open_input(const std::filesystem::path& path, const InputOptions& options) {
  return open_with_depth(path, options.depth, options.read);
}

}  // namespace stagekey
