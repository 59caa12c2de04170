#pragma once

#include <cstddef>

namespace stagekey {

constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }

struct Size {
  int width = 0;
  int height = 0;

  constexpr size_t area() const { return static_cast<size_t>(width) * static_cast<size_t>(height); }
  bool operator==(const Size&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  Size size;

  bool operator==(const Rect&) const = default;
};

}  // namespace stagekey
