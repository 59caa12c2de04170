#include "engine/cpu/cpu_engine.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/machine.h"
#include "base/stopwatch.h"
#include "base/workers.h"
#include "engine/contract.h"
#include "engine/cpu/compile.h"

namespace stagekey::cpu {
namespace {

struct Compiled {
  Network network;
  Program program;
  Target target;
};

class CpuStream final : public Stream {
 public:
  CpuStream(std::shared_ptr<const Compiled> compiled, const StreamOptions& options)
      : compiled_(std::move(compiled)),
        program_(compiled_->program),
        options_(options),
        arena_(program_, options.working, options.keeps_features),
        workers_(options.threads),
        context_{program_, arena_, job_, options.working, workers_.count()} {
    for (const Instruction& instruction : program_.instructions) {
      if (instruction.for_inspection && !options.keeps_features) continue;
      steps_.push_back({&instruction, compiled_->target.make_step(instruction.kernel, context_)});
      scratch_floats_ = std::max(scratch_floats_, steps_.back().step->scratch_floats());
    }
    scratch_ = allocate_pages(scratch_floats_ * workers_.count() * sizeof(float));
  }

  void process(ImageView frame, const Look& look, MutableImageView output) override {
    check_frame(frame, look, output, options_.working);
    job_ = {frame, look, output};
    auto* scratch = static_cast<float*>(scratch_.get());
    for (TimedStep& timed : steps_) {
      const Stopwatch stopwatch;
      const Step& step = *timed.step;
      workers_.run(step.tasks(), [&](int task, int worker) { step.run(task, scratch + worker * scratch_floats_); });
      timed.ms = stopwatch.elapsed_ms();
    }
  }

  void reset() override {
    for (SlotId id = 0; std::cmp_less(id, program_.slots.size()); ++id) {
      const Slot& slot = program_.slots[id];
      if (slot.kind == SlotKind::state) std::fill(arena_[id].data, arena_[id].plane(slot.planes), 0.0F);
    }
  }

  Tensor read(const std::string& feature) const override {
    const auto found = program_.features.find(feature);
    if (found == program_.features.end() ||
        (!options_.keeps_features && program_.slots[found->second.front().slot].kind != SlotKind::state)) {
      fail_unknown_feature(feature);
    }
    const Size size = arena_[found->second.front().slot].size;
    Tensor tensor;
    for_each_value(found->second, [&](float value) { tensor.values.push_back(value); });
    tensor.shape = {static_cast<int64_t>(tensor.values.size() / size.area()), size.height, size.width};
    return tensor;
  }

  void write_state(const std::string& state, const Tensor& values) override {
    check_state(compiled_->network, options_.working, state, values);
    const float* next = values.values.data();
    for_each_value(program_.features.at(state), [&](float& value) { value = *next++; });
  }

  std::vector<StageTime> profile() const override {
    std::vector<StageTime> times;
    times.reserve(steps_.size());
    for (const TimedStep& timed : steps_)
      times.push_back({timed.instruction->stage, timed.instruction->name, timed.ms});
    return times;
  }

 private:
  struct TimedStep {
    const Instruction* instruction;
    std::unique_ptr<Step> step;
    double ms = 0;
  };

  // By channel, row and column.
  template <class Visit>
  void for_each_value(const Planes& planes, Visit visit) const {
    for (const Plane& plane : planes) {
      const Buffer& buffer = arena_[plane.slot];
      const ptrdiff_t channel_stride = buffer.pixel_stride == 1 ? buffer.plane_stride : 1;
      for (int channel = 0; channel < plane.depth; ++channel) {
        for (int y = 0; y < buffer.size.height; ++y) {
          float* row = arena_.start_of(plane) + channel * channel_stride + y * buffer.row_stride;
          for (ptrdiff_t x = 0; x < buffer.size.width; ++x) visit(row[x * buffer.pixel_stride]);
        }
      }
    }
  }

  std::shared_ptr<const Compiled> compiled_;
  const Program& program_;
  StreamOptions options_;
  Arena arena_;
  Workers workers_;
  FrameJob job_;
  Context context_;
  std::vector<TimedStep> steps_;
  size_t scratch_floats_ = 0;  // For each worker.
  std::shared_ptr<void> scratch_;
};

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Model& model, const Target& target, Arithmetic arithmetic)
      : compiled_(std::make_shared<const Compiled>(
            Compiled{model.network, compile(model, target.lanes, arithmetic), target})),
        arithmetic_(arithmetic) {}

  std::unique_ptr<Stream> open(const StreamOptions& options) const override {
    check_stream_options(options);
    return std::make_unique<CpuStream>(compiled_, options);
  }

  std::string description() const override {
    return text("cpu ({}, {})", compiled_->target.name, arithmetic_ == Arithmetic::f32 ? "f32" : "bf16");
  }

 private:
  std::shared_ptr<const Compiled> compiled_;
  Arithmetic arithmetic_;
};

}  // namespace

std::shared_ptr<const Engine> make_engine(const Model& model, const Target& target, Arithmetic arithmetic) {
  return std::make_shared<CpuEngine>(model, target, arithmetic);
}

}  // namespace stagekey::cpu
