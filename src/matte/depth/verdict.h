#pragma once

#include <algorithm>
#include <cstdint>

namespace stagekey {

// A yes or no that changes only when several frames in a row agree, and then fades rather than jumps.
class Verdict {
 public:
  static constexpr int kFirm = 6;

  Verdict() = default;
  explicit Verdict(bool yes) : level_(yes ? kFirm : 0) {}
  static Verdict at_level(int level) {
    Verdict verdict;
    verdict.level_ = static_cast<uint8_t>(std::clamp(level, 0, kFirm));
    return verdict;
  }

  int level() const { return level_; }
  bool leans_yes() const { return 2 * level_ > kFirm; }
  Verdict after(bool yes) const { return at_level(level_ + (yes ? 1 : -1)); }
  // From 0 to 255. One contrary frame leaves it unchanged.
  uint8_t strength() const { return static_cast<uint8_t>(std::clamp((level_ - 1) * 255 / (kFirm - 2), 0, 255)); }

 private:
  uint8_t level_ = 0;
};

}  // namespace stagekey
