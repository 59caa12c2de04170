#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "engine/cpu/arena.h"
#include "engine/cpu/program.h"
#include "engine/engine.h"

namespace stagekey::cpu {

// The arguments of the current Stream::process.
struct FrameJob {
  ImageView frame;
  Look look;
  MutableImageView output;
};

// What a stream gives its steps. It outlives them.
struct Context {
  const Program& program;
  const Arena& arena;
  const FrameJob& job;
  Size working;
  int threads;
};

// An instruction bound to a stream's memory, and cut into tasks that may run in any order or at once.
// Results do not depend on the number of threads.
class Step {
 public:
  virtual ~Step() = default;
  virtual void run(int task, float* scratch) const = 0;

  int tasks() const { return tasks_; }
  size_t scratch_floats() const { return scratch_floats_; }

 protected:
  // Sets a part of each worker's scratch memory aside, and returns its offset.
  ptrdiff_t reserve_scratch(ptrdiff_t floats) {
    const auto offset = static_cast<ptrdiff_t>(scratch_floats_);
    scratch_floats_ += odd_lines(floats);
    return offset;
  }

  int tasks_ = 1;

 private:
  size_t scratch_floats_ = 0;
};

struct Range {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
};

// One of `parts` nearly equal parts of 0 to `total`.
inline Range part_of(int total, int parts, int part) {
  const auto boundary = [&](int64_t index) { return static_cast<int>(total * index / parts); };
  return {boundary(part), boundary(part + 1)};
}

// Into how many parts to cut `total` so that none exceeds `largest`, and the threads get equally many.
inline int count_parts(int total, int largest, int threads) {
  return std::min(total, divide_up(divide_up(total, largest), threads) * threads);
}

// The kernels, compiled for one instruction set.
struct Target {
  std::string name;
  int lanes = 0;
  Arithmetic fastest = Arithmetic::f32;
  std::unique_ptr<Step> (*make_step)(const Kernel&, const Context&) = nullptr;
};

// Those that this machine can run, best first.
std::vector<Target> supported_targets();

}  // namespace stagekey::cpu
