// Frame means and max pooling.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/pooling.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

class AverageStep final : public Step {
 public:
  AverageStep(const Average& op, const Context& context)
      : input_(context.arena[op.input]),
        output_(context.arena[op.output]),
        planes_(context.program.slots[op.input].planes) {
    pixels_ = size_at_level(context.working, context.program.slots[op.input].level).area();
    tasks_ = std::min(planes_, context.threads);
  }

  void run(int task, float* /*scratch*/) const override {
    const Range planes = part_of(planes_, tasks_, task);
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      const float* from = input_.plane(plane);
      Vector total = zero();
      // Summing by rows keeps rounding small, and lets rows overlap in the pipeline.
      for (int y = 0; y < input_.size.height; ++y) {
        Vector row = zero();
        for (int x = 0; x < input_.size.width; ++x, from += kLanes) row += load(from);
        total += row;
      }
      store(total / splat(static_cast<float>(pixels_)), output_.plane(plane));
    }
  }

 private:
  const Buffer& input_;
  const Buffer& output_;
  int planes_;
  size_t pixels_;
};

class PoolStep final : public Step {
 public:
  PoolStep(const Pool& op, const Context& context)
      : input_(context.arena[op.input]),
        output_(context.arena[op.output]),
        planes_(context.program.slots[op.input].planes) {
    tasks_ = output_.size.height;
  }

  void run(int y, float* /*scratch*/) const override {
    // Repeating an edge pixel leaves the maximum as padding would.
    const auto row = [&](int at) { return std::clamp(at, 0, input_.size.height - 1) * input_.row_stride; };
    const std::array rows{row(2 * y - 1), row(2 * y), row(2 * y + 1)};
    for (int plane = 0; plane < planes_; ++plane) {
      const auto column = [&](int x) HWY_ATTR {
        const float* from = input_.plane(plane) + std::min(x, input_.size.width - 1) * kLanes;
        return hn::Max(hn::Max(load(from + rows[0]), load(from + rows[1])), load(from + rows[2]));
      };
      float* to = output_.plane(plane) + y * output_.row_stride;
      Vector left = column(0);
      for (int x = 0; x < output_.size.width; ++x) {
        const Vector right = column(2 * x + 1);
        store(hn::Max(hn::Max(left, column(2 * x)), right), to + x * kLanes);
        left = right;
      }
    }
  }

 private:
  const Buffer& input_;
  const Buffer& output_;
  int planes_;
};

}  // namespace

std::unique_ptr<Step> make_step(const Average& op, const Context& context) {
  return std::make_unique<AverageStep>(op, context);
}

std::unique_ptr<Step> make_step(const Pool& op, const Context& context) {
  return std::make_unique<PoolStep>(op, context);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
