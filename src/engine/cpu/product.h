#pragma once

#include <cstddef>
#include <numeric>

#include "engine/cpu/program.h"
#include "engine/cpu/step.h"

namespace stagekey::cpu {

// `multiply` takes pixels in tiles whose heights divide this, and may read and write up to the next multiple.
constexpr int kGroup = 12;

// outputs = inputs x weights, for a run of pixels. An input plane has a vector of f32, or of bf16, for each pixel.
struct Product {
  const float* inputs;
  ptrdiff_t input_stride;  // From plane to plane.
  int pixels;
  const Matrix& matrix;
  const float* words;  // The matrix's own, or those of a later one of the same shape.
  Range depth;         // Which input planes. `inputs` is the first of them.
  Range panels;        // Which outputs. `outputs` is the first plane of them.
  float* outputs;
  ptrdiff_t output_stride;
  bool accumulates = false;
};

// Calls visit(the panel's weights for the product's depth, its width in planes, its outputs).
template <class Visit>
[[gnu::always_inline]] inline void for_each_panel(const Product& product, ptrdiff_t lanes, const Visit& visit) {
  const Matrix& matrix = product.matrix;
  const ptrdiff_t words_before = std::reduce(matrix.depths.begin(), matrix.depths.begin() + product.depth.begin);
  float* outputs = product.outputs;
  for (int panel = product.panels.begin; panel < product.panels.end; ++panel) {
    const ptrdiff_t first = matrix.plane_of(panel);
    const int width = matrix.plane_of(panel + 1) - matrix.plane_of(panel);
    visit(product.words + (first * matrix.depth + words_before * width) * lanes, width, outputs);
    outputs += width * product.output_stride;
  }
}

}  // namespace stagekey::cpu
