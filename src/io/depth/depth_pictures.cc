#include "io/depth/depth_pictures.h"

#include "base/error.h"
#include "io/depth/wrapped_source.h"

namespace stagekey {
namespace {

class PairedDepth : public WrappedSource {
 public:
  PairedDepth(std::unique_ptr<Source> colour, std::unique_ptr<Source> depth, float metres_per_count, std::string name)
      : WrappedSource(std::move(colour)),
        depth_(std::move(depth)),
        metres_per_count_(metres_per_count),
        name_(std::move(name)) {}

  std::optional<Frame> read() override {
    std::optional<Frame> frame = inner_->read();
    std::optional<Frame> depth = depth_->read();
    if (frame && !depth) {
      fail("the depth is shorter than the colour: {} has no frame {}, and each colour frame needs one", name_,
           frame->index);
    }
    if (depth && !frame) {
      fail(
          "the depth is longer than the colour: {} goes on after the colour's {} frames, so the two may be out of step",
          name_, depth->index);
    }
    if (frame) frame->depth = DepthMap{std::move(depth->colour), metres_per_count_};
    return frame;
  }

  void select(const FrameRange& range) override {
    inner_->select(range);
    depth_->select(range);
  }

 private:
  std::unique_ptr<Source> depth_;
  float metres_per_count_;
  std::string name_;
};

}  // namespace

void check_depth_format(const Source& pictures, const std::filesystem::path& name) {
  const SourceInfo info = pictures.info();
  if (info.bits != 16 || !info.is_grey) {
    fail("{} is {}-bit {}, but depth must be 16-bit grey that holds distances, such as PNG or FFV1 gray16",
         name.string(), info.bits, info.is_grey ? "grey" : "colour");
  }
}

std::unique_ptr<Source> pair_with_depth(std::unique_ptr<Source> colour, std::unique_ptr<Source> depth,
                                        float metres_per_count, const std::filesystem::path& name) {
  check_depth_format(*depth, name);
  return std::make_unique<PairedDepth>(std::move(colour), std::move(depth), metres_per_count, name.string());
}

}  // namespace stagekey
