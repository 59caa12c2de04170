#include "engine/cpu/weight_packer.h"

#include <hwy/base.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/machine.h"

namespace stagekey::cpu {
namespace {

constexpr size_t kBlockFloats = size_t{8} << 20;
constexpr size_t kLineFloats = 16;

float bf16_pair(float low, float high) {
  return std::bit_cast<float>(std::array{hwy::BF16FromF32(low), hwy::BF16FromF32(high)});
}

// A 3-tap filter as a polynomial, at 0, 1, -1, 2, -2 and infinity, scaled to suit the kernel's transforms.
std::array<double, 6> evaluate(double a, double b, double c) {
  return {a / 4, -(a + b + c) / 6, -(a - b + c) / 6, (a + 2 * b + 4 * c) / 24, (a - 2 * b + 4 * c) / 24, c};
}

}  // namespace

float* WeightPacker::allocate(size_t floats) {
  floats = hwy::RoundUpTo(floats, kLineFloats);
  if (floats > floats_left_) {
    floats_left_ = std::max(floats, kBlockFloats);
    next_ = static_cast<float*>(memory_.emplace_back(allocate_pages(floats_left_ * sizeof(float))).get());
  }
  floats_left_ -= floats;
  next_ += floats;
  return next_ - floats;
}

const float* WeightPacker::copy(const std::vector<float>& values) {
  float* copied = allocate(values.size());
  std::ranges::copy(values, copied);
  return copied;
}

Matrix WeightPacker::empty_matrix(const FoldedConv& conv, const Planes& inputs, const Planes& outputs, int taps,
                                  Arithmetic arithmetic) {
  Matrix matrix{.planes = static_cast<int>(outputs.size()), .arithmetic = arithmetic};
  for (int tap = 0; tap < taps; ++tap) {
    for (const Plane& plane : inputs) {
      // Tiles have one shape, so a part-filled plane is padded with zero weights.
      const int channels = arithmetic == Arithmetic::amx ? lanes_ : plane.depth;
      matrix.depth += matrix.depths.emplace_back(matrix.bf16() ? channels / 2 : channels);
    }
  }
  float* bias = allocate(outputs.size() * lanes_);
  matrix.bias = bias;
  const float* next = conv.bias.data();
  for (const Plane& plane : outputs) {
    std::copy_n(next, plane.depth, bias);
    next += plane.depth;
    bias += lanes_;
  }
  return matrix;
}

// Calls write(output channel, offset of its first word, distance between its words).
template <class Write>
void WeightPacker::for_each_output(const Matrix& matrix, const Planes& outputs, Write write) const {
  size_t channel = 0;
  for (int panel = 0; panel < matrix.panels(); ++panel) {
    const size_t first = matrix.plane_of(panel);
    const size_t width = matrix.plane_of(panel + 1) - first;
    for (size_t plane = 0; plane < width; ++plane) {
      for (int lane = 0; lane < outputs[first + plane].depth; ++lane) {
        write(channel++, (first * matrix.depth + plane) * lanes_ + lane, width * lanes_);
      }
    }
  }
}

Matrix WeightPacker::direct(const FoldedConv& conv, const Planes& inputs, const Planes& outputs,
                            Arithmetic arithmetic) {
  size_t channels = 0;
  for (const Plane& plane : inputs) channels += plane.depth;
  const size_t per_output = conv.weights.size() / conv.bias.size();
  const size_t taps = per_output / channels;
  Matrix matrix = empty_matrix(conv, inputs, outputs, static_cast<int>(taps), arithmetic);
  float* words = allocate(outputs.size() * lanes_ * matrix.depth);
  matrix.words = words;
  const int per_word = matrix.bf16() ? 2 : 1;
  for_each_output(matrix, outputs, [&](size_t output, size_t offset, size_t stride) {
    const int* depth = matrix.depths.data();
    for (size_t tap = 0; tap < taps; ++tap) {
      size_t from = output * per_output + tap;
      for (const Plane& plane : inputs) {
        for (int word = 0; word < plane.depth / per_word; ++word, from += per_word * taps) {
          const float* weight = &conv.weights[from];
          words[offset + word * stride] = matrix.bf16() ? bf16_pair(weight[0], weight[taps]) : weight[0];
        }
        offset += *depth++ * stride;
      }
    }
  });
  return matrix;
}

Matrix WeightPacker::winograd(const FoldedConv& conv, const Planes& inputs, const Planes& outputs) {
  Matrix matrix = empty_matrix(conv, inputs, outputs, 1, Arithmetic::f32);
  const size_t matrix_floats = outputs.size() * lanes_ * matrix.depth;
  float* words = allocate(matrix_floats * WinogradConv::kPositions);
  matrix.words = words;
  for_each_output(matrix, outputs, [&](size_t output, size_t offset, size_t stride) {
    for (int channel = 0; channel < matrix.depth; ++channel, offset += stride) {
      const float* taps = &conv.weights[(output * matrix.depth + channel) * 9];
      const auto column = [&](int x) { return evaluate(taps[x], taps[3 + x], taps[6 + x]); };
      const std::array columns{column(0), column(1), column(2)};
      size_t position = 0;
      for (size_t row = 0; row < columns[0].size(); ++row) {
        for (const double value : evaluate(columns[0][row], columns[1][row], columns[2][row])) {
          words[position++ * matrix_floats + offset] = static_cast<float>(value);
        }
      }
    }
  });
  return matrix;
}

const float* WeightPacker::depthwise(const FoldedConv& conv) {
  const size_t channels = conv.bias.size();
  const size_t taps = conv.weights.size() / channels;
  float* packed = allocate(hwy::RoundUpTo(channels, lanes_) * (taps + 1));
  for (size_t channel = 0; channel < channels; ++channel) {
    float* lane = packed + channel / lanes_ * lanes_ * (taps + 1) + channel % lanes_;
    for (size_t tap = 0; tap < taps; ++tap) lane[tap * lanes_] = conv.weights[channel * taps + tap];
    lane[taps * lanes_] = conv.bias[channel];
  }
  return packed;
}

Mixer WeightPacker::mixer(const FoldedConv& conv) {
  const size_t outputs = conv.bias.size();
  const size_t inputs = conv.weights.size() / outputs;
  float* weights = allocate(conv.weights.size());
  for (size_t i = 0; i < conv.weights.size(); ++i) weights[i % inputs * outputs + i / inputs] = conv.weights[i];
  return {weights, copy(conv.bias)};
}

}  // namespace stagekey::cpu
