#pragma once

#include <cstdint>

namespace stagekey {

// The numbers are ITU-T H.273's, as in video files. Values with no name here are carried along untouched.
enum class Primaries : uint8_t { bt709 = 1, unknown = 2, bt2020 = 9 };
enum class Transfer : uint8_t { bt709 = 1, unknown = 2, linear = 8, srgb = 13, pq = 16, hlg = 18 };
enum class Matrix : uint8_t { rgb = 0, bt709 = 1, fcc = 4, bt470bg = 5, smpte170m = 6, smpte240m = 7, bt2020 = 9 };

// What a picture's numbers mean. Images are always full-range RGB: `matrix` and `full_range` say how it was stored.
struct ColourTags {
  Primaries primaries = Primaries::unknown;
  Transfer transfer = Transfer::unknown;
  Matrix matrix = Matrix::rgb;
  bool full_range = true;

  bool is_hdr() const { return transfer == Transfer::pq || transfer == Transfer::hlg; }
  // Whether an ordinary display shows the numbers as they are.
  bool is_display_ready() const { return !is_hdr() && transfer != Transfer::linear; }
  bool operator==(const ColourTags&) const = default;
};

// Linear light, in which diffuse white is 1. Every standard-range curve counts as sRGB, as it does on a computer
// screen.
float to_linear(Transfer transfer, float coded);
float from_linear(Transfer transfer, float light);

// to_linear for each of the 65536 values of a 16-bit channel.
const float* linear_table(Transfer transfer);

}  // namespace stagekey
