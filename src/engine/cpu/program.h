// The network as the CPU engine runs it: a list of kernel calls with packed weights, for any working size.
//
// A feature is stored as planes. A plane holds one vector of channels for each pixel, in raster order, so
// concatenating and splitting features only rearranges a list of planes.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "network/network.h"

namespace stagekey::cpu {

// Images have one plane, with this many floats a pixel whatever the vector length.
constexpr int kImagePixelFloats = 4;

// The guided filter's result: for each working row, four rows of slopes and then four of offsets.
constexpr int kCoefficients = 8;

using SlotId = int;

enum class SlotKind {
  feature,
  state,  // A feature that lasts from frame to frame.
  image,
  row_sums,      // One pixel for each row of the level.
  point,         // One pixel.
  coefficients,  // See kCoefficients.
};

// A region of a stream's memory.
struct Slot {
  SlotKind kind = SlotKind::feature;
  int planes = 1;
  int level = 0;
  int first_use = 0;  // Indices of instructions.
  int last_use = 0;
};

// `depth` channels of a slot, from `channel` on, all in one plane. Loading it leaves junk in the other lanes.
struct Plane {
  SlotId slot = 0;
  int channel = 0;
  int depth = 0;
};
using Planes = std::vector<Plane>;

// How matrix products are computed. Sums are always f32.
enum class Arithmetic {
  f32,
  bf16,
  amx,  // bf16, on Intel's matrix unit where a product is large enough.
};

// A matrix of weights in the order that `multiply` reads it: by panel, then input word, then output channel.
// A word is 32 bits: one f32 or two bf16. A panel is two planes of outputs; the last one takes an odd plane too.
struct Matrix {
  const float* words = nullptr;
  const float* bias = nullptr;
  std::vector<int> depths;  // The words in each input plane.
  int depth = 0;            // Their sum.
  int planes = 0;           // Of outputs.
  Arithmetic arithmetic = Arithmetic::f32;

  bool bf16() const { return arithmetic != Arithmetic::f32; }
  int panels() const { return planes < 2 ? 1 : planes / 2; }
  // The first plane of a panel, or for panels() the end of the last.
  int plane_of(int panel) const { return panel == panels() ? planes : 2 * panel; }
};

// Scales the frame down to the working image, and averages that three times.
struct ReadFrame {
  std::array<SlotId, kImageLevels> images{};
};

// Any convolution, as a matrix product: output = activation(conv(input * input_scale) + shortcut) * output_scale
struct DirectConv {
  Conv conv;
  Planes input;
  SlotId output = 0;
  Matrix weights;  // Its input planes are those of each tap in turn.
  std::optional<Normalisation> normalisation;
  std::optional<SlotId> input_scale;
  std::optional<SlotId> shortcut;
  std::optional<SlotId> output_scale;
};

// What becomes of one plane of a Winograd convolution's sums.
struct WinogradOutput {
  enum class Kind {
    relu,
    gate,        // sigmoid(sum)
    gated,       // sigmoid(sum) * operand
    next_state,  // The plane moves toward tanh(sum) by the fraction in operand.
  };
  Kind kind = Kind::relu;
  Plane plane;
  Plane operand;
};

// A 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), which needs a quarter of the multiplications.
struct WinogradConv {
  static constexpr int kPositions = 36;
  Planes coarse;  // These come first, and are enlarged by 2 on the way in.
  Planes input;
  std::vector<WinogradOutput> outputs;
  Matrix weights;  // The first of kPositions matrices in a row.
};

// An optional 1 x 1 expansion and a depthwise convolution. The expanded feature never leaves the cache.
struct ExpandDepthwise {
  Conv depthwise;
  Planes input;
  SlotId output = 0;
  std::optional<Matrix> expand;
  const float* taps = nullptr;  // For each plane, a vector for each tap and then the bias.
  std::optional<SlotId> row_sums;
};

// The frame's mean, from a feature or its row sums.
struct Average {
  SlotId input = 0;
  SlotId output = 0;
};

struct Pool {
  SlotId input = 0;
  SlotId output = 0;
};

// A small 1 x 1 convolution, by input and then output.
struct Mixer {
  const float* weights = nullptr;
  const float* bias = nullptr;
};

// The matte head and the guided filter's fit.
struct FitGuide {
  SlotId image = 0;
  SlotId hidden = 0;
  SlotId coefficients = 0;
  Mixer matte;
  const float* window = nullptr;              // 4 x 3 x 3
  std::optional<std::array<Mixer, 3>> slope;  // Absent for the Fast Guided Filter.
};

// Applies the fit to the frame's own pixels.
struct WriteOutput {
  SlotId coefficients = 0;
};

using Kernel = std::variant<ReadFrame, DirectConv, WinogradConv, ExpandDepthwise, Average, Pool, FitGuide, WriteOutput>;

struct Instruction {
  const char* stage = "";
  std::string name;
  Kernel kernel;
  bool for_inspection = false;  // Runs only under StreamOptions::keeps_features.
};

struct Program {
  int lanes = 0;
  std::vector<Slot> slots;
  std::vector<Instruction> instructions;
  std::map<std::string, Planes> features;
  std::vector<std::shared_ptr<void>> weight_memory;
};

}  // namespace stagekey::cpu
