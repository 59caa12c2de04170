#include "frame/fringe.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "frame/colour_grid.h"

namespace stagekey {
namespace {

using Rgb = std::array<float, 3>;

constexpr int kCells = 160;  // Along the longer side.
// Shares of full scale.
constexpr float kLeastContrast = 0.04F;  // A subject this like its background shows no fringe worth guessing at.
constexpr float kOwnVariation = 0.02F;   // So much lean towards the background may be the subject's own colour.

float brightness(const Rgb& colour) { return 0.25F * colour[0] + 0.65F * colour[1] + 0.1F * colour[2]; }

// How far, from 0 to 1, a colour has gone along a line. `product` is its offset times the line, and `length` the
// line's.
float share_along(float product, float length) {
  return std::clamp((product - kOwnVariation * length) / (length * length + kLeastContrast * kLeastContrast), 0.0F,
                    1.0F);
}

// Hue and brightness are corrected apart, since a codec smears only the first. Brightness is left to the network
// where it is sure of the subject, so that rim light survives.
Rgb fringe_in(const Rgb& colour, float alpha, const Rgb& subject, const Rgb& background) {
  Rgb offset{};
  Rgb line{};
  for (int c = 0; c < 3; ++c) {
    offset[c] = colour[c] - subject[c];
    line[c] = background[c] - subject[c];
  }
  const float offset_light = brightness(offset);
  const float line_light = brightness(line);
  float product = 0;
  float squared = 0;
  for (int c = 0; c < 3; ++c) {
    line[c] -= line_light;
    product += (offset[c] - offset_light) * line[c];
    squared += line[c] * line[c];
  }
  const float hue = share_along(product, std::sqrt(squared));
  const float light = share_along(offset_light * line_light, std::abs(line_light)) * (1 - alpha) * line_light;
  return {hue * line[0] + light, hue * line[1] + light, hue * line[2] + light};
}

template <class Channel>
Rgb mean_of(const Tally& tally) {
  const float gain = 1 / (tally.sum[3] * kFull<Channel>);
  return {tally.sum[0] * gain, tally.sum[1] * gain, tally.sum[2] * gain};
}

template <class Channel>
class Surroundings {
 public:
  Surroundings(ImageView plate, ImageView rgba, Workers& workers)
      : side_(std::max(4, divide_up(std::max(rgba.size.width, rgba.size.height), kCells))),
        subject_(rgba.size, side_),
        background_(rgba.size, side_) {
    const int step = divide_up(side_, 3);
    const auto sample_row = [&](int y) {
      Tally* subject = subject_.row(y / side_);
      Tally* background = background_.row(y / side_);
      for (int left = 0; left < rgba.size.width; left += side_, ++subject, ++background) {
        for (ptrdiff_t x = left; x < std::min(left + side_, rgba.size.width); x += step) {
          const Channel* pixel = rgba.row<Channel>(y) + 4 * x;
          const auto alpha = rescale<float>(pixel[3]);
          // Far from anything solid, a wisp's own colour is all there is, and so it is left alone.
          if (alpha > 0) subject->add(pixel, alpha * alpha * alpha * alpha);
          if (alpha < kClear) background->add(plate.row<Channel>(y) + 3 * x, 1);
        }
      }
    };
    workers.run(divide_up(rgba.size.height, side_), [&](int cells, int) {
      for (int y = cells * side_; y < std::min((cells + 1) * side_, rgba.size.height); y += step) sample_row(y);
    });
    subject_.spread({1, 3, 1});
    background_.spread({1, 3, 1});
  }

  void clean(Channel* pixel, int x, int y) const {
    const float across = (static_cast<float>(x) + 0.5F) / static_cast<float>(side_) - 0.5F;
    const float down = (static_cast<float>(y) + 0.5F) / static_cast<float>(side_) - 0.5F;
    const Tally background = background_.at(across, down);
    const Tally subject = subject_.at(across, down);
    // The correction fades in with the evidence, so that it has no border of its own.
    const float evidence = std::min({subject.sum[3], background.sum[3], kEnough}) / kEnough;
    if (evidence < 0.01F) return;
    const Rgb colour{rescale<float>(pixel[0]), rescale<float>(pixel[1]), rescale<float>(pixel[2])};
    const Rgb fringe =
        fringe_in(colour, rescale<float>(pixel[3]), mean_of<Channel>(subject), mean_of<Channel>(background));
    for (int c = 0; c < 3; ++c) pixel[c] = rescale<Channel>(colour[c] - evidence * fringe[c]);
  }

 private:
  static constexpr float kClear = 0.01F;
  static constexpr float kEnough = 3;  // About one sample in a neighbouring cell.

  int side_;
  ColourGrid subject_;
  ColourGrid background_;
};

}  // namespace

void remove_fringe(ImageView plate, MutableImageView rgba, Workers& workers) {
  with_rgba(rgba.format, [&]<class Channel> {
    if constexpr (std::is_integral_v<Channel>) {
      const Surroundings<Channel> surroundings(plate, rgba, workers);
      // Alpha that would round to clear or opaque at 8 bits is no edge.
      constexpr Channel kStep = kFull<Channel> / 255;
      const auto is_edge = [](Channel alpha) {
        return static_cast<Channel>(alpha - kStep) <= kFull<Channel> - 2 * kStep;
      };
      constexpr int kRun = 32;
      workers.run(rgba.size.height, [&](int y, int) {
        Channel* row = rgba.row<Channel>(y);
        for (int left = 0; left < rgba.size.width; left += kRun) {
          const int right = std::min(left + kRun, rgba.size.width);
          // Most runs have no edge, and this loop, unlike the next, is vectorised.
          Channel edges = 0;
          for (ptrdiff_t x = left; x < right; ++x) edges += is_edge(row[4 * x + 3]) ? 1 : 0;
          for (int x = left; edges != 0 && x < right; ++x) {
            if (is_edge(row[4 * x + 3])) surroundings.clean(row + 4 * x, x, y);
          }
        }
      });
    }
  });
}

}  // namespace stagekey
