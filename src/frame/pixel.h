#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "frame/image.h"

// Tools for writing one pixel loop that serves every PixelFormat.
namespace stagekey {

// White, or opaque.
template <class Channel>
constexpr Channel kFull = std::is_floating_point_v<Channel> ? Channel{1} : std::numeric_limits<Channel>::max();

// The nearest channel value to `value`, which is on the channel's own scale. Floats pass unclipped.
template <class Channel>
Channel nearest(float value) {
  if constexpr (std::is_floating_point_v<Channel>) {
    return value;
  } else {
    // The argument order sends NaN to zero.
    return static_cast<Channel>(static_cast<int>(std::min(std::max(0.0F, value + 0.5F), float{kFull<Channel>})));
  }
}

// The same share of full scale in another channel type.
template <class To, class From>
To rescale(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<To, uint16_t> && std::is_same_v<From, uint8_t>) {
    return static_cast<To>(value * 257);
  } else if constexpr (std::is_same_v<To, uint8_t> && std::is_same_v<From, uint16_t>) {
    return static_cast<To>((value + 128U) / 257);
  } else if constexpr (std::is_floating_point_v<To>) {
    return static_cast<float>(value) / kFull<From>;
  } else {
    return nearest<To>(value * kFull<To>);
  }
}

// Calls `action.operator()<Channel, kChannels>()` with the format's channel type and count.
template <class Action>
void with_layout(PixelFormat format, const Action& action) {
  switch (format) {
    case PixelFormat::grey8:
      return action.template operator()<uint8_t, 1>();
    case PixelFormat::grey16:
      return action.template operator()<uint16_t, 1>();
    case PixelFormat::rgb8:
      return action.template operator()<uint8_t, 3>();
    case PixelFormat::rgb16:
      return action.template operator()<uint16_t, 3>();
    case PixelFormat::rgba8:
      return action.template operator()<uint8_t, 4>();
    case PixelFormat::rgba16:
      return action.template operator()<uint16_t, 4>();
    case PixelFormat::rgba_f32:
      return action.template operator()<float, 4>();
  }
}

// Calls `action.operator()<Channel>()` if the format has alpha.
template <class Action>
void with_rgba(PixelFormat format, const Action& action) {
  with_layout(format, [&]<class Channel, int kChannels> {
    if constexpr (kChannels == 4) action.template operator()<Channel>();
  });
}

}  // namespace stagekey
