// Convolution as a matrix product over blocks of pixels.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/direct_conv.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

// The channels multiplied in one go: a panel's weights for them stay in the first-level cache.
constexpr int kChunkChannels = 256;
// A block's inputs and sums stay in the second-level cache.
constexpr int kBlockGroups = 8;

class DirectStep final : public Step {
 public:
  DirectStep(const DirectConv& op, const Context& context)
      : op_(op),
        arena_(context.arena),
        input_(arena_[op.input.front().slot]),
        output_(arena_[op.output]),
        pixels_(static_cast<int>(output_.size.area())),
        pointwise_(op.conv.kernel == 1 && op.conv.stride == 1),
        reads_in_place_(pointwise_ && !op.weights.bf16() && !op.input_scale && input_.pixel_stride == kLanes) {
    const int planes = static_cast<int>(op.weights.depths.size());
    chunks_ = divide_up(planes, kChunkChannels / kLanes * (op.weights.bf16() ? 2 : 1));
    blocks_ = count_parts(divide_up(pixels_, kGroup), kBlockGroups, context.threads);
    panel_parts_ = std::min(op.weights.panels(), divide_up(context.threads, blocks_));
    tasks_ = blocks_ * panel_parts_;
    reserve_scratch(kGatheredStride * divide_up(planes, chunks_));
  }

  void run(int task, float* scratch) const override {
    const Matrix& matrix = op_.weights;
    const Range groups = part_of(divide_up(pixels_, kGroup), blocks_, task / panel_parts_);
    const Range block{groups.begin * kGroup, std::min(groups.end * kGroup, pixels_)};
    const Range panels = part_of(matrix.panels(), panel_parts_, task % panel_parts_);
    const Range outputs{matrix.plane_of(panels.begin), matrix.plane_of(panels.end)};
    for (int chunk = 0; chunk < chunks_; ++chunk) {
      const Range depth = part_of(static_cast<int>(matrix.depths.size()), chunks_, chunk);
      if (!reads_in_place_) {
        specialise<false, true>(matrix.bf16(), [&](auto bf16) HWY_ATTR {
          for (int i = depth.begin; i < depth.end; ++i)
            gather<bf16>(i, block, scratch + (i - depth.begin) * kGatheredStride);
        });
      }
      multiply({.inputs = reads_in_place_ ? input_.plane(depth.begin) + block.begin * kLanes : scratch,
                .input_stride = reads_in_place_ ? input_.plane_stride : kGatheredStride,
                .pixels = block.size(),
                .matrix = matrix,
                .words = matrix.words,
                .depth = depth,
                .panels = panels,
                .outputs = output_.plane(outputs.begin) + block.begin * kLanes,
                .output_stride = output_.plane_stride,
                .accumulates = chunk > 0});
    }
    using enum Activation;
    specialise<none, relu, hardswish, hardsigmoid, Activation::sigmoid>(
        op_.conv.activation, [&](auto activation) HWY_ATTR {
          for (int plane = outputs.begin; plane < outputs.end; ++plane) finish<activation>(plane, block);
        });
  }

 private:
  static constexpr ptrdiff_t kGatheredStride = odd_lines(kLanes * kGroup * kBlockGroups);

  Vector scale_of(const std::optional<SlotId>& slot, int plane) const {
    return slot ? load(arena_[*slot].plane(plane)) : splat(1);
  }

  // What one tap of one input plane sees from each output pixel of the block.
  template <bool kBf16>
  void gather(int index, Range block, float* to) const {
    const Conv& conv = op_.conv;
    const int planes = static_cast<int>(op_.input.size());
    const int tap = index / planes;
    const float* plane = arena_.start_of(op_.input[index % planes]);
    Vector scale = scale_of(op_.input_scale, index % planes);
    Vector shift = zero();
    if (op_.normalisation) {
      scale = splat(1) / hn::LoadNOr(splat(1), df, op_.normalisation->deviation.data(), 3);
      shift = hn::Neg(hn::LoadN(df, op_.normalisation->mean.data(), 3)) * scale;
    }
    const ptrdiff_t step = ptrdiff_t{conv.stride} * input_.pixel_stride;
    const auto copy = [&](const float* from, int count) HWY_ATTR {
      for (int i = 0; i < count; ++i) to = store_input<kBf16>(hn::MulAdd(load(from + i * step), scale, shift), to);
    };
    const auto pad = [&](int count) HWY_ATTR {
      for (int i = 0; i < count; ++i) to = store_input<kBf16>(zero(), to);
    };
    if (pointwise_) return copy(plane + block.begin * step, block.size());

    const int down = tap / conv.kernel * conv.dilation - conv.padding();
    const int across = tap % conv.kernel * conv.dilation - conv.padding();
    const Range inside{divide_up(std::max(-across, 0), conv.stride),
                       divide_up(std::max(input_.size.width - across, 0), conv.stride)};
    const int width = output_.size.width;
    for (int y = block.begin / width; y * width < block.end; ++y) {
      const Range run{std::max(block.begin - y * width, 0), std::min(block.end - y * width, width)};
      const int from_y = y * conv.stride + down;
      const int begin = std::clamp(inside.begin, run.begin, run.end);
      const int end = from_y >= 0 && from_y < input_.size.height ? std::clamp(inside.end, begin, run.end) : begin;
      pad(begin - run.begin);
      if (begin < end)
        copy(plane + from_y * input_.row_stride + begin * step + ptrdiff_t{across} * input_.pixel_stride, end - begin);
      pad(run.end - end);
    }
  }

  template <Activation kActivation>
  void finish(int plane, Range block) const {
    const Vector bias = load(op_.weights.bias + plane * kLanes);
    const Vector scale = scale_of(op_.output_scale, plane);
    const float* shortcut = op_.shortcut ? arena_[*op_.shortcut].plane(plane) : nullptr;
    float* sums = output_.plane(plane);
    for (ptrdiff_t at = block.begin * kLanes; at < block.end * kLanes; at += kLanes) {
      Vector sum = load(sums + at) + bias;
      if (shortcut != nullptr) sum += load(shortcut + at);
      store(activate<kActivation>(sum) * scale, sums + at);
    }
  }

  const DirectConv& op_;
  const Arena& arena_;
  const Buffer& input_;
  const Buffer& output_;
  int pixels_;
  bool pointwise_;
  bool reads_in_place_;
  int chunks_;
  int blocks_;
  int panel_parts_;
};

}  // namespace

std::unique_ptr<Step> make_step(const DirectConv& op, const Context& context) {
  return std::make_unique<DirectStep>(op, context);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
