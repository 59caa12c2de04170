#pragma once

#include <memory>
#include <vector>

#include "engine/cpu/program.h"
#include "network/model.h"

namespace stagekey::cpu {

// Reorders weights for the kernels. They lie in memory in the order packed, which is the order used.
class WeightPacker {
 public:
  // `memory` receives the blocks that the results point into.
  WeightPacker(int lanes, std::vector<std::shared_ptr<void>>& memory) : lanes_(lanes), memory_(memory) {}

  // `inputs` and `outputs` say how the channels are dealt among planes.
  Matrix direct(const FoldedConv& conv, const Planes& inputs, const Planes& outputs, Arithmetic arithmetic);
  Matrix winograd(const FoldedConv& conv, const Planes& inputs, const Planes& outputs);
  const float* depthwise(const FoldedConv& conv);
  Mixer mixer(const FoldedConv& conv);
  const float* copy(const std::vector<float>& values);

 private:
  float* allocate(size_t floats);
  Matrix empty_matrix(const FoldedConv& conv, const Planes& inputs, const Planes& outputs, int taps,
                      Arithmetic arithmetic);
  template <class Write>
  void for_each_output(const Matrix& matrix, const Planes& outputs, Write write) const;

  int lanes_;
  std::vector<std::shared_ptr<void>>& memory_;
  float* next_ = nullptr;
  size_t floats_left_ = 0;
};

}  // namespace stagekey::cpu
