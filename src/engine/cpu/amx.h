// Products on Intel's matrix unit, which Highway does not cover. Only for x86-64, after enable_amx().
#pragma once

#include "engine/cpu/product.h"

namespace stagekey::cpu {

// Setting up the tiles takes about as long as a shallower product takes on vectors.
inline bool suits_amx(const Product& product) {
  constexpr int kMinPlanes = 4;
  return product.matrix.arithmetic == Arithmetic::amx && product.pixels > 1 && product.depth.size() >= kMinPlanes;
}

void multiply_on_amx(const Product& product);

}  // namespace stagekey::cpu
