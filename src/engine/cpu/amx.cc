#include "engine/cpu/amx.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <array>
#include <cstdint>

#define USES_TILES __attribute__((target("amx-tile,amx-bf16")))

namespace stagekey::cpu {
namespace {

constexpr ptrdiff_t kLanes = 16;
constexpr ptrdiff_t kPlaneWords = kLanes / 2;
constexpr uint16_t kSumBytes = kLanes * sizeof(float);
constexpr uint16_t kInputBytes = kPlaneWords * sizeof(float);

// Tiles 0 to 3 sum two groups of pixels by two planes of outputs. 4 and 5 hold inputs, 6 and 7 weights.
struct alignas(64) TileShapes {
  uint8_t palette = 1;
  std::array<uint8_t, 15> reserved{};
  std::array<uint16_t, 16> row_bytes{kSumBytes,   kSumBytes,   kSumBytes, kSumBytes,
                                     kInputBytes, kInputBytes, kSumBytes, kSumBytes};
  std::array<uint8_t, 16> rows{kGroup, kGroup, kGroup, kGroup, kGroup, kGroup, kPlaneWords, kPlaneWords};
};
constexpr TileShapes kTileShapes;

// The intrinsics take tile numbers as text, so this is a macro.
#define FOR_EACH_SUM(ACTION)                                  \
  ACTION(0, outputs);                                         \
  if (two_planes) ACTION(1, outputs + product.output_stride); \
  if (two_groups) ACTION(2, outputs + kGroup * kLanes);       \
  if (two_groups && two_planes) ACTION(3, outputs + kGroup * kLanes + product.output_stride)
#define CLEAR_SUM(TILE, AT) _tile_zero(TILE)
#define LOAD_SUM(TILE, AT) _tile_loadd(TILE, AT, kSumBytes)
#define STORE_SUM(TILE, AT) _tile_stored(TILE, AT, kSumBytes)

// One or two planes of a panel that is `width` planes wide.
USES_TILES void multiply_planes(const Product& product, const float* panel, int width, bool two_planes,
                                float* outputs) {
  const ptrdiff_t weight_row_bytes = ptrdiff_t{width} * kSumBytes;
  for (int pixel = 0; pixel < product.pixels; pixel += 2 * kGroup, outputs += kLanes * 2 * kGroup) {
    const bool two_groups = pixel + kGroup < product.pixels;
    if (product.accumulates) {
      FOR_EACH_SUM(LOAD_SUM);
    } else {
      FOR_EACH_SUM(CLEAR_SUM);
    }
    for (int plane = 0; plane < product.depth.size(); ++plane) {
      const float* inputs = product.inputs + plane * product.input_stride + pixel * kPlaneWords;
      const float* weights = panel + plane * kPlaneWords * width * kLanes;
      _tile_loadd(4, inputs, kInputBytes);
      _tile_loadd(6, weights, weight_row_bytes);
      _tile_dpbf16ps(0, 4, 6);
      if (two_planes) {
        _tile_loadd(7, weights + kLanes, weight_row_bytes);
        _tile_dpbf16ps(1, 4, 7);
      }
      if (two_groups) {
        _tile_loadd(5, inputs + kGroup * kPlaneWords, kInputBytes);
        _tile_dpbf16ps(2, 5, 6);
        if (two_planes) _tile_dpbf16ps(3, 5, 7);
      }
    }
    FOR_EACH_SUM(STORE_SUM);
  }
}

// The tiles are set up and released for each product, since the caller's thread may use them otherwise in between.
USES_TILES void multiply_panels(const Product& product) {
  _tile_loadconfig(&kTileShapes);
  for_each_panel(product, kLanes, [&](const float* panel, int width, float* outputs) {
    for (int plane = 0; plane < width; plane += 2) {
      multiply_planes(product, panel + plane * kLanes, width, plane + 1 < width,
                      outputs + plane * product.output_stride);
    }
  });
  _tile_release();
}

}  // namespace

void multiply_on_amx(const Product& product) { multiply_panels(product); }

}  // namespace stagekey::cpu
#endif
