// swscale takes several times as long once it interpolates chroma, and does not bring 10-bit values back exactly.
#include "frame/ycbcr.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "frame/pixel.h"

// These loops wait on memory, so wider vectors would only add build time.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_ALL_SVE | HWY_NEON_BF16)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frame/ycbcr.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stagekey::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// How full-scale RGB maps to a set of planes.
struct Coding {
  float red = 0.2126F;  // Shares of luma.
  float blue = 0.0722F;
  float green;
  float top;
  float black;
  float luma_span;
  float neutral;
  float chroma_span;

  template <class Planes>
  explicit Coding(const Planes& planes) {
    if (planes.matrix == Matrix::bt470bg || planes.matrix == Matrix::smpte170m) set(0.299F, 0.114F);
    if (planes.matrix == Matrix::fcc) set(0.30F, 0.11F);
    if (planes.matrix == Matrix::smpte240m) set(0.212F, 0.087F);
    if (planes.matrix == Matrix::bt2020) set(0.2627F, 0.0593F);
    green = 1 - red - blue;
    const auto step = static_cast<float>(1 << (planes.bits - 8));
    top = 256 * step - 1;
    black = planes.full_range ? 0 : 16 * step;
    luma_span = planes.full_range ? top : 219 * step;
    neutral = 128 * step;
    chroma_span = planes.full_range ? top : 224 * step;
  }

  void set(float red_share, float blue_share) {
    red = red_share;
    blue = blue_share;
  }
};

// Calls step(d, x) on whole vectors of floats and then on single ones.
template <class Step>
HWY_INLINE void across(int count, const Step& step) {
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  ptrdiff_t x = 0;
  for (; x + lanes <= count; x += lanes) step(d, x);
  for (; x < count; ++x) step(hn::CappedTag<float, 1>(), x);
}

template <class D, class V>
HWY_INLINE auto widen(D d, V values) {
  return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), values));
}

template <class D, class Sample>
HWY_INLINE auto load(D d, const Sample* samples) {
  return widen(d, hn::LoadU(hn::Rebind<Sample, D>(), samples));
}

// Rounds, and clips to the type's range.
template <class Sample, class D, class V>
HWY_INLINE auto narrow(D /*d*/, V values) {
  return hn::DemoteTo(hn::Rebind<Sample, D>(), hn::NearestInt(values));
}

template <class D, class V, class Sample>
HWY_INLINE void store(D d, V values, float top, Sample* samples) {
  hn::StoreU(narrow<Sample>(d, hn::Min(values, hn::Set(d, top))), hn::Rebind<Sample, D>(), samples);
}

// One row of a chroma plane at the luma's size. `spare` and `out` have room for the luma's width plus two.
template <class Sample>
void enlarge_chroma(ImageView plane, Size luma, ChromaSiting siting, int y, float* spare, float* out) {
  const auto row = static_cast<float>(y);
  const float position = plane.size.height == luma.height ? row : std::max(0.0F, (row - siting.y) / 2);
  const int above = static_cast<int>(position);
  const float share = position - static_cast<float>(above);
  const Sample* upper = plane.row<Sample>(above);
  const Sample* lower = plane.row<Sample>(std::min(above + 1, plane.size.height - 1));
  const int width = plane.size.width;
  float* blended = width == luma.width ? out : spare + 1;
  across(width, [=](auto d, ptrdiff_t x) HWY_ATTR {
    const auto first = load(d, upper + x);
    hn::StoreU(hn::MulAdd(hn::Sub(load(d, lower + x), first), hn::Set(d, share), first), d, blended + x);
  });
  if (width == luma.width) return;
  blended[-1] = blended[0];
  blended[width] = blended[width - 1];
  across(width, [=](auto d, ptrdiff_t x) HWY_ATTR {
    const auto here = hn::LoadU(d, blended + x);
    const auto even = hn::MulAdd(hn::Sub(hn::LoadU(d, blended + x - 1), here), hn::Set(d, siting.x / 2), here);
    const auto odd = hn::MulAdd(hn::Sub(hn::LoadU(d, blended + x + 1), here), hn::Set(d, (1 - siting.x) / 2), here);
    hn::StoreInterleaved2(even, odd, d, out + 2 * x);
  });
}

template <class Sample, class Channel, int kChannels>
void decode_rows(const BasicPlanes<const uint8_t>& planes, ChromaSiting siting, MutableImageView picture) {
  const Coding coding(planes);
  const float luma_gain = kFull<Channel> / coding.luma_span;
  const float red_gain = 2 * (1 - coding.red) * kFull<Channel> / coding.chroma_span;
  const float blue_gain = 2 * (1 - coding.blue) * kFull<Channel> / coding.chroma_span;
  const float green_by_red = coding.red / coding.green;
  const float green_by_blue = coding.blue / coding.green;
  const float alpha_gain = kFull<Channel> / coding.top;
  const size_t room = picture.size.width + 3;
  std::vector<float> rows(3 * room, coding.neutral);
  float* cb = rows.data();
  float* cr = cb + room;
  for (int y = 0; y < picture.size.height; ++y) {
    if (planes.cb.data != nullptr) {
      enlarge_chroma<Sample>(planes.cb, picture.size, siting, y, cr + room, cb);
      enlarge_chroma<Sample>(planes.cr, picture.size, siting, y, cr + room, cr);
    }
    const Sample* luma = planes.luma.row<Sample>(y);
    const Sample* alpha = planes.alpha.data != nullptr ? planes.alpha.row<Sample>(y) : nullptr;
    Channel* out = picture.row<Channel>(y);
    across(picture.size.width, [=](auto d, ptrdiff_t x) HWY_ATTR {
      const auto neutral = hn::Set(d, coding.neutral);
      const auto grey = hn::Mul(hn::Sub(load(d, luma + x), hn::Set(d, coding.black)), hn::Set(d, luma_gain));
      const auto red = hn::Mul(hn::Sub(hn::LoadU(d, cr + x), neutral), hn::Set(d, red_gain));
      const auto blue = hn::Mul(hn::Sub(hn::LoadU(d, cb + x), neutral), hn::Set(d, blue_gain));
      const auto green = hn::MulAdd(red, hn::Set(d, green_by_red), hn::Mul(blue, hn::Set(d, green_by_blue)));
      const auto r = narrow<Channel>(d, hn::Add(grey, red));
      const auto g = narrow<Channel>(d, hn::Sub(grey, green));
      const auto b = narrow<Channel>(d, hn::Add(grey, blue));
      const hn::Rebind<Channel, decltype(d)> channels;
      if constexpr (kChannels == 3) {
        hn::StoreInterleaved3(r, g, b, channels, out + 3 * x);
      } else {
        const auto a = alpha != nullptr ? narrow<Channel>(d, hn::Mul(load(d, alpha + x), hn::Set(d, alpha_gain)))
                                        : hn::Set(channels, kFull<Channel>);
        hn::StoreInterleaved4(r, g, b, a, channels, out + 4 * x);
      }
    });
  }
}

// Writes the mean of two rows of chroma, which have a spare float before and two after, to one row of a plane.
template <class Sample>
void reduce_chroma(float* upper, const float* lower, int width, float top, MutableImageView plane, int y) {
  Sample* out = plane.row<Sample>(y);
  if (upper != lower) {
    across(width, [=](auto d, ptrdiff_t x) HWY_ATTR {
      hn::StoreU(hn::Mul(hn::Add(hn::LoadU(d, upper + x), hn::LoadU(d, lower + x)), hn::Set(d, 0.5F)), d, upper + x);
    });
  }
  if (plane.size.width == width) {
    across(width, [=](auto d, ptrdiff_t x) HWY_ATTR { store(d, hn::LoadU(d, upper + x), top, out + x); });
    return;
  }
  upper[-1] = upper[0];
  upper[width] = upper[width - 1];
  across(plane.size.width, [=](auto d, ptrdiff_t x) HWY_ATTR {
    hn::Vec<decltype(d)> left;
    hn::Vec<decltype(d)> here;
    hn::Vec<decltype(d)> right;
    hn::LoadInterleaved2(d, upper + 2 * x - 1, left, here);
    hn::LoadInterleaved2(d, upper + 2 * x, here, right);
    store(d, hn::MulAdd(hn::Add(left, right), hn::Set(d, 0.25F), hn::Mul(here, hn::Set(d, 0.5F))), top, out + x);
  });
}

template <class Sample, class Channel, int kChannels>
void encode_row(ImageView picture, const BasicPlanes<uint8_t>& planes, int y, float* cb, float* cr) {
  const Coding coding(planes);
  const float luma_gain = coding.luma_span / kFull<Channel>;
  const float red_gain = coding.chroma_span / (2 * (1 - coding.red) * kFull<Channel>);
  const float blue_gain = coding.chroma_span / (2 * (1 - coding.blue) * kFull<Channel>);
  const float alpha_gain = coding.top / kFull<Channel>;
  const Channel* in = picture.row<Channel>(y);
  Sample* luma = planes.luma.row<Sample>(y);
  Sample* alpha = planes.alpha.data != nullptr ? planes.alpha.row<Sample>(y) : nullptr;
  across(picture.size.width, [=](auto d, ptrdiff_t x) HWY_ATTR {
    const hn::Rebind<Channel, decltype(d)> channels;
    auto a = hn::Set(channels, kFull<Channel>);
    auto r = a;
    auto g = a;
    auto b = a;
    if constexpr (kChannels == 3) {
      hn::LoadInterleaved3(channels, in + 3 * x, r, g, b);
    } else {
      hn::LoadInterleaved4(channels, in + 4 * x, r, g, b, a);
    }
    const auto red = widen(d, r);
    const auto blue = widen(d, b);
    const auto grey =
        hn::MulAdd(red, hn::Set(d, coding.red),
                   hn::MulAdd(blue, hn::Set(d, coding.blue), hn::Mul(widen(d, g), hn::Set(d, coding.green))));
    store(d, hn::MulAdd(grey, hn::Set(d, luma_gain), hn::Set(d, coding.black)), coding.top, luma + x);
    hn::StoreU(hn::MulAdd(hn::Sub(blue, grey), hn::Set(d, blue_gain), hn::Set(d, coding.neutral)), d, cb + x);
    hn::StoreU(hn::MulAdd(hn::Sub(red, grey), hn::Set(d, red_gain), hn::Set(d, coding.neutral)), d, cr + x);
    if (alpha != nullptr) store(d, hn::Mul(widen(d, a), hn::Set(d, alpha_gain)), coding.top, alpha + x);
  });
}

template <class Sample, class Channel, int kChannels>
void encode_rows(ImageView picture, const BasicPlanes<uint8_t>& planes) {
  const auto [width, height] = picture.size;
  const int rows_a_sample = planes.cb.size.height == height ? 1 : 2;
  const float top = Coding(planes).top;
  const ptrdiff_t room = width + 3;
  std::vector<float> rows(4 * room);
  float* cb = rows.data() + 1;
  float* cr = cb + 2 * room;
  for (int y = 0; y < height; y += rows_a_sample) {
    const int last = std::min(rows_a_sample, height - y) - 1;
    for (int i = 0; i <= last; ++i) {
      encode_row<Sample, Channel, kChannels>(picture, planes, y + i, cb + i * room, cr + i * room);
    }
    reduce_chroma<Sample>(cb, cb + last * room, width, top, planes.cb, y / rows_a_sample);
    reduce_chroma<Sample>(cr, cr + last * room, width, top, planes.cr, y / rows_a_sample);
  }
}

template <class D, class Channel, class V>
HWY_INLINE void load_colour(D d, const Channel* pixels, int channels, V& r, V& g, V& b) {
  V alpha;
  if (channels == 3) return hn::LoadInterleaved3(d, pixels, r, g, b);
  hn::LoadInterleaved4(d, pixels, r, g, b, alpha);
}

template <class Sample, class Channel, int kChannels>
void restore_rows(const StoredSamples& stored, ImageView picture, const BasicPlanes<uint8_t>& planes) {
  const Coding from(stored);
  const Coding to(planes);
  const size_t room = picture.size.width + 3;
  std::vector<float> rows(3 * room);
  float* cb = rows.data();
  float* cr = cb + room;
  for (int y = 0; y < picture.size.height; ++y) {
    enlarge_chroma<Sample>(stored.cb.view(), picture.size, stored.siting, y, cr + room, cb);
    enlarge_chroma<Sample>(stored.cr.view(), picture.size, stored.siting, y, cr + room, cr);
    const Sample* luma = stored.luma.view().row<Sample>(y);
    const Channel* decoded = stored.picture.view().row<Channel>(y);
    const Channel* given = picture.row<Channel>(y);
    across(picture.size.width, [&](auto d, ptrdiff_t x) HWY_ATTR {
      const hn::Rebind<Channel, decltype(d)> channels;
      auto r = hn::Zero(channels);
      auto g = r;
      auto b = r;
      auto r0 = r;
      auto g0 = r;
      auto b0 = r;
      load_colour(channels, given + kChannels * x, kChannels, r, g, b);
      load_colour(channels, decoded + 3 * x, 3, r0, g0, b0);
      const auto same = hn::Eq(widen(d, hn::Or3(hn::Xor(r, r0), hn::Xor(g, g0), hn::Xor(b, b0))), hn::Zero(d));
      if (hn::AllFalse(d, same)) return;
      const auto put = [&](auto samples, float from_zero, float gain, float to_zero, MutableImageView plane) HWY_ATTR {
        uint16_t* out = plane.row<uint16_t>(y) + x;
        const auto moved = hn::MulAdd(hn::Sub(samples, hn::Set(d, from_zero)), hn::Set(d, gain), hn::Set(d, to_zero));
        store(d, hn::IfThenElse(same, moved, load(d, out)), to.top, out);
      };
      put(load(d, luma + x), from.black, to.luma_span / from.luma_span, to.black, planes.luma);
      put(hn::LoadU(d, cb + x), from.neutral, to.chroma_span / from.chroma_span, to.neutral, planes.cb);
      put(hn::LoadU(d, cr + x), from.neutral, to.chroma_span / from.chroma_span, to.neutral, planes.cr);
    });
  }
}

// Calls action.operator()<Sample, Channel, kChannels>() for the planes' and the picture's types.
template <class Action>
void with_types(PixelFormat plane, PixelFormat picture, const Action& action) {
  with_layout(picture, [&]<class Channel, int kChannels> {
    if constexpr (kChannels >= 3 && std::is_integral_v<Channel>) {
      if (is_deep(plane)) {
        action.template operator()<uint16_t, Channel, kChannels>();
      } else {
        action.template operator()<uint8_t, Channel, kChannels>();
      }
    }
  });
}

void decode_planes(const BasicPlanes<const uint8_t>& planes, ChromaSiting siting, MutableImageView picture) {
  with_types(planes.luma.format, picture.format, [&]<class Sample, class Channel, int kChannels> {
    decode_rows<Sample, Channel, kChannels>(planes, siting, picture);
  });
}

void encode_planes(ImageView picture, const BasicPlanes<uint8_t>& planes) {
  with_types(planes.luma.format, picture.format, [&]<class Sample, class Channel, int kChannels> {
    encode_rows<Sample, Channel, kChannels>(picture, planes);
  });
}

void restore_planes(const StoredSamples& stored, ImageView picture, const BasicPlanes<uint8_t>& planes) {
  const bool fits = stored.picture.size() == picture.size && planes.cb.size == picture.size && planes.bits > 8 &&
                    channel_count(stored.picture.format()) == 3 &&
                    is_deep(stored.picture.format()) == is_deep(picture.format) &&
                    Coding(stored).red == Coding(planes).red;
  if (!fits) return;
  with_types(stored.luma.format(), picture.format, [&]<class Sample, class Channel, int kChannels> {
    restore_rows<Sample, Channel, kChannels>(stored, picture, planes);
  });
}

}  // namespace
}  // namespace stagekey::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stagekey {

HWY_EXPORT(decode_planes);
HWY_EXPORT(encode_planes);
HWY_EXPORT(restore_planes);

void ycbcr_to_rgb(const BasicPlanes<const uint8_t>& planes, ChromaSiting siting, MutableImageView picture) {
  HWY_DYNAMIC_DISPATCH(decode_planes)(planes, siting, picture);
}

void rgb_to_ycbcr(ImageView picture, const BasicPlanes<uint8_t>& planes) {
  HWY_DYNAMIC_DISPATCH(encode_planes)(picture, planes);
}

void restore_samples(const StoredSamples& stored, ImageView picture, const BasicPlanes<uint8_t>& planes) {
  HWY_DYNAMIC_DISPATCH(restore_planes)(stored, picture, planes);
}

}  // namespace stagekey
#endif
