#include "matte/depth/shared_matting_stages.h"

#include <algorithm>
#include <limits>

// A block is eight pixels, so wider vectors would bring nothing, and arrays cannot hold scalable ones.
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_SSE2 | HWY_ALL_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_TARGET_INCLUDE "matte/depth/shared_matting_stages.cc"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stagekey::shared_matting::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, kBlock> kFloat;
constexpr hn::RebindToSigned<decltype(kFloat)> kInt;
constexpr int kLanes = hn::MaxLanes(kFloat);
using Floats = hn::Vec<decltype(kFloat)>;
using Ints = hn::Vec<decltype(kInt)>;
using Mask = hn::Mask<decltype(kFloat)>;

constexpr float kTiny = 1e-6F;
constexpr float kNoConfidence = 1e-8F;
constexpr float kNoSample = 1e9F;  // As a colour or an energy, it loses every comparison.

HWY_INLINE Floats all(float value) { return hn::Set(kFloat, value); }
HWY_INLINE Ints all_ints(int32_t value) { return hn::Set(kInt, value); }
HWY_INLINE Mask has(Ints pixels, int32_t bits) {
  return hn::RebindMask(kFloat, hn::Ne(hn::And(pixels, all_ints(bits)), all_ints(0)));
}
HWY_INLINE Ints pick(Mask mask, Ints yes, Ints no) { return hn::IfThenElse(hn::RebindMask(kInt, mask), yes, no); }

struct Colour {
  Floats r, g, b;
};

HWY_INLINE Colour grey(float value) { return {all(value), all(value), all(value)}; }
HWY_INLINE Colour operator-(const Colour& a, const Colour& b) { return {a.r - b.r, a.g - b.g, a.b - b.b}; }
HWY_INLINE Colour operator*(const Colour& a, Floats k) { return {a.r * k, a.g * k, a.b * k}; }
HWY_INLINE Floats dot(const Colour& a, const Colour& b) {
  return hn::MulAdd(a.r, b.r, hn::MulAdd(a.g, b.g, a.b * b.b));
}
HWY_INLINE Floats squared(const Colour& a) { return dot(a, a); }
HWY_INLINE Colour plus_times(const Colour& a, const Colour& b, Floats k) {
  return {hn::MulAdd(b.r, k, a.r), hn::MulAdd(b.g, k, a.g), hn::MulAdd(b.b, k, a.b)};
}
HWY_INLINE Colour pick(Mask mask, const Colour& yes, const Colour& no) {
  return {hn::IfThenElse(mask, yes.r, no.r), hn::IfThenElse(mask, yes.g, no.g), hn::IfThenElse(mask, yes.b, no.b)};
}

HWY_INLINE Colour unpack(Ints pixels) {
  const Ints byte = all_ints(0xFF);
  return {hn::ConvertTo(kFloat, hn::And(pixels, byte)), hn::ConvertTo(kFloat, hn::And(hn::ShiftRight<8>(pixels), byte)),
          hn::ConvertTo(kFloat, hn::And(hn::ShiftRight<16>(pixels), byte))};
}

// The float planes, by a pixel's place in them.
struct Planes {
  float* data;
  size_t stride;

  HWY_INLINE Floats load(int plane, int32_t place) const { return hn::LoadU(kFloat, data + plane * stride + place); }
  HWY_INLINE Floats load(int plane, Ints places) const {
    return hn::GatherIndex(kFloat, data + plane * stride, places);
  }
  template <class Place>
  HWY_INLINE Colour colour(int plane, Place place) const {
    return {load(plane, place), load(plane + 1, place), load(plane + 2, place)};
  }
  HWY_INLINE void store(int plane, int32_t place, Floats value) const {
    hn::StoreU(value, kFloat, data + plane * stride + place);
  }
  HWY_INLINE void store(int plane, int32_t place, const Colour& value) const {
    store(plane, place, value.r);
    store(plane + 1, place, value.g);
    store(plane + 2, place, value.b);
  }
};

// The places of the pixels straight above and below one pixel.
class Column {
 public:
  HWY_INLINE Column(const Work& work, int x, int y) {
    for (int dy = -kBlock; dy <= kBlock; ++dy) places_[dy + kBlock] = work.place(x, y + dy);
  }
  HWY_INLINE int32_t at(const Neighbour& neighbour) const { return places_[neighbour.dy + kBlock] + neighbour.dx; }

 private:
  std::array<int32_t, 2 * kBlock + 1> places_;
};

// The colours that a foreground and a background colour can mix to.
struct Line {
  Colour background;
  Colour contrast;
  Floats inverse_contrast;

  HWY_INLINE Floats alpha(const Colour& colour) const {
    return hn::Min(hn::Max(dot(colour - background, contrast) * inverse_contrast, all(0)), all(1));
  }
  HWY_INLINE Floats squared_distance(const Colour& colour) const {
    return squared(plus_times(background - colour, contrast, alpha(colour)));
  }
  HWY_INLINE Floats confidence(const Colour& colour) const {
    return hn::Exp(kFloat, hn::Sqrt(squared_distance(colour)) * all(-10.0F / 255));
  }
};

HWY_INLINE Line line_between(const Colour& foreground, const Colour& background) {
  const Colour contrast = foreground - background;
  return {background, contrast, all(1) / (squared(contrast) + all(kTiny))};
}

void pack(const uint8_t* rgb, const uint8_t* labels, int count, int32_t* pixels) {
  constexpr hn::CappedTag<uint8_t, kBlock> kByte;
  const auto bit_where = [&](auto mask, int32_t bit) HWY_ATTR {
    return hn::IfThenElseZero(mask, hn::Set(kByte, static_cast<uint8_t>(bit >> 24)));
  };
  for (ptrdiff_t x = 0; x < count; x += hn::MaxLanes(kByte)) {
    hn::Vec<decltype(kByte)> r;
    hn::Vec<decltype(kByte)> g;
    hn::Vec<decltype(kByte)> b;
    hn::LoadInterleaved3(kByte, rgb + 3 * x, r, g, b);
    const auto label = hn::LoadU(kByte, labels + x);
    const auto foreground = hn::Eq(label, hn::Set(kByte, trimap::kForeground));
    const auto unknown = hn::AndNot(foreground, hn::Gt(label, hn::Set(kByte, trimap::kIgnored)));
    const auto bits = hn::Or3(bit_where(foreground, kForegroundBit), bit_where(unknown, kUnknownBit),
                              bit_where(hn::Eq(label, hn::Set(kByte, trimap::kBackground)), kBackgroundBit));
    hn::StoreInterleaved4(r, g, b, bits, kByte, reinterpret_cast<uint8_t*>(pixels + x));
  }
}

// Whether any pixel within `radius` of these lanes is known. Deep in a wide unknown region none is.
HWY_INLINE bool is_near_known(const int32_t* centre, int stride, int radius) {
  Ints bits = all_ints(0);
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx < radius + kLanes; dx += kLanes) {
      bits = hn::Or(bits, hn::LoadU(kInt, centre + (dy * stride + std::min(dx, radius))));
    }
  }
  return !hn::AllFalse(kFloat, has(bits, kForegroundBit | kBackgroundBit));
}

// An unknown pixel takes the label of the nearest known one of almost the same colour.
void expand(Work& work, Block block, int32_t* expanded) {
  constexpr float kSameColour = 5;
  constexpr hn::Repartition<uint8_t, decltype(kInt)> kByte;
  const auto slack = hn::BitCast(kByte, all_ints(0x050505 | kForegroundBit | kBackgroundBit));
  const int stride = work.stride();
  for (int lane = 0; lane < kBlock; lane += kLanes) {
    const int32_t* centre = work.pixel(block.x + lane, block.y);
    Ints result = hn::LoadU(kInt, centre);
    const Ints own = hn::And(result, all_ints(kColourBits));
    const auto own_bytes = hn::BitCast(kByte, own);
    Mask open = has(result, kUnknownBit);
    const size_t count = is_near_known(centre, stride, work.reach.expansion) ? work.expansion.size() : 0;
    for (const Neighbour& neighbour : std::span(work.expansion).first(count)) {
      // Comparing bytes rules nearly everything out, unknown pixels included, before the exact test.
      const Ints other = hn::LoadU(kInt, centre + (neighbour.dy * stride + neighbour.dx));
      const auto excess = hn::SaturatedSub(hn::AbsDiff(hn::BitCast(kByte, other), own_bytes), slack);
      Mask same = hn::And(open, hn::RebindMask(kFloat, hn::Eq(hn::BitCast(kInt, excess), all_ints(0))));
      if (hn::AllFalse(kFloat, same)) continue;
      same = hn::And(hn::And(same, has(other, kForegroundBit | kBackgroundBit)),
                     hn::Le(squared(unpack(other) - unpack(own)), all(kSameColour * kSameColour)));
      result = pick(same, hn::Or(own, hn::AndNot(all_ints(kColourBits), other)), result);
      open = hn::AndNot(same, open);
      if (hn::AllFalse(kFloat, open)) break;
    }
    hn::StoreU(result, kInt, expanded + lane);
  }
}

// The first pixel of one label along a ray.
struct Sample {
  Ints pixel;
  Ints index;
  Floats distance;  // Zero until it is found.
  Floats energy;

  HWY_INLINE Mask found() const { return hn::Gt(distance, all(0)); }
  HWY_INLINE void take(Mask where, const Sample& other) {
    pixel = pick(where, other.pixel, pixel);
    index = pick(where, other.index, index);
    distance = hn::IfThenElse(where, other.distance, distance);
    energy = hn::IfThenElse(where, other.energy, energy);
  }
};

struct Pair {
  Sample foreground;
  Sample background;
};

HWY_INLINE Pair no_pair() {
  const Sample none{all_ints(0), all_ints(0), all(0), all(kNoSample)};
  return {none, none};
}

HWY_INLINE Pair cast_ray(Work& work, Block from, const std::vector<RayStep>& ray) {
  const Ints own = hn::LoadU(kInt, work.pixel(from.x, from.y));
  Pair first = no_pair();
  Ints wanted = pick(has(own, kUnknownBit), all_ints(kForegroundBit | kBackgroundBit), all_ints(0));
  Colour last = unpack(own);
  Floats energy = all(0);
  for (const RayStep& step : ray) {
    const int x = from.x + step.dx;
    const int y = from.y + step.dy;
    if (x <= -kLanes || x >= work.size.width || y < 0 || y >= work.size.height) break;
    const Ints pixel = hn::LoadU(kInt, work.pixel(x, y));
    const Colour colour = unpack(pixel);
    energy = energy + squared(colour - last);
    last = colour;
    const Ints hits = hn::And(pixel, wanted);
    if (hn::AllTrue(kInt, hn::Eq(hits, all_ints(0)))) continue;
    const Sample here{pixel, hn::Iota(kInt, y * work.stride() + x), all(step.distance), energy};
    first.foreground.take(has(hits, kForegroundBit), here);
    first.background.take(has(hits, kBackgroundBit), here);
    wanted = hn::Xor(wanted, hits);
    if (hn::AllTrue(kInt, hn::Eq(wanted, all_ints(0)))) break;
  }
  return first;
}

HWY_INLINE Pair best_pair(Work& work, Block at, const std::array<Pair, kRays>& rays) {
  std::array<Colour, 9> window;
  for (int i = 0; i < 9; ++i) window[i] = unpack(hn::LoadU(kInt, work.pixel(at.x + i % 3 - 1, at.y + i / 3 - 1)));
  Floats to_foreground = all(kNoSample);
  Floats to_background = all(kNoSample);
  for (const Pair& ray : rays) {
    to_foreground = hn::Min(to_foreground, ray.foreground.energy);
    to_background = hn::Min(to_background, ray.background.energy);
  }
  const Floats chance = to_background / (to_foreground + to_background + all(kTiny));

  Pair best = no_pair();
  Floats least = all(std::numeric_limits<float>::max());
  for (const Pair& front : rays) {
    for (const Pair& back : rays) {
      const Mask both = hn::And(front.foreground.found(), back.background.found());
      if (hn::AllFalse(kFloat, both)) continue;
      const Line line = line_between(unpack(front.foreground.pixel), unpack(back.background.pixel));
      Floats misfit = all(0);
      for (const Colour& colour : window) misfit = misfit + line.squared_distance(colour);
      const Floats doubt = hn::MulAdd(all(1) - chance - chance, line.alpha(window[4]), chance);
      const Floats far = back.background.distance * back.background.distance;
      // With colours up to 255, the product stays well inside a float's range.
      const Floats cost = misfit * misfit * misfit * doubt * doubt * front.foreground.distance * far * far;
      const Mask better = hn::And(both, hn::Lt(cost, least));
      least = hn::IfThenElse(better, cost, least);
      best.foreground.take(better, front.foreground);
      best.background.take(better, back.background);
    }
  }
  return best;
}

// Over the 5x5 pixels round each sample. A row of them is one load, which is much faster than gathering.
HWY_INLINE Floats variance_around(Work& work, const Sample& sample) {
  constexpr int kSide = 5;
  std::array<int32_t, kLanes> indices;
  std::array<float, kLanes> sums;
  hn::StoreU(sample.index, kInt, indices.data());
  for (int lane = 0; lane < kLanes; ++lane) {
    const Colour centre = unpack(all_ints(work.pixel(0, 0)[indices[lane]]));
    Floats sum = all(0);
    for (int left = 0; left < kSide; left += kLanes) {
      Floats columns = all(0);
      for (int dy = -2; dy <= 2; ++dy) {
        columns = columns + squared(unpack(hn::LoadU(kInt, work.pixel(left - 2, dy) + indices[lane])) - centre);
      }
      sum = sum + hn::IfThenElseZero(hn::FirstN(kFloat, kSide - left), columns);
    }
    sums[lane] = hn::ReduceSum(kFloat, sum);
  }
  return hn::LoadU(kFloat, sums.data()) * all(1.0F / (kSide * kSide));
}

// Each unknown pixel picks the best pair among the samples that four rays meet.
void gather(Work& work, Block block) {
  const Planes planes{work.planes.data(), work.plane_stride};
  for (int x = block.x; x < block.x + kBlock; x += kLanes) {
    const int32_t place = work.place(x, block.y);
    if (hn::AllFalse(kFloat, has(hn::LoadU(kInt, work.pixel(x, block.y)), kUnknownBit))) {
      planes.store(kPairBackground, place, grey(kNoSample));
      planes.store(kPairContrast, place, grey(0));
      planes.store(kPairInverseContrast, place, all(0));
      continue;
    }
    // The lanes share their directions, which keeps their reads contiguous. Rows and blocks nearby have others.
    const int turn = (7 * block.y + 3 * (block.x / kBlock)) % kTurns;
    std::array<Pair, kRays> rays;
    for (int i = 0; i < kRays; ++i) rays[i] = cast_ray(work, {x, block.y}, work.rays[i * kTurns + turn]);
    const Pair best = best_pair(work, {x, block.y}, rays);
    const Line line = line_between(unpack(best.foreground.pixel), unpack(best.background.pixel));
    planes.store(kPairBackground, place, pick(best.foreground.found(), line.background, grey(kNoSample)));
    planes.store(kPairContrast, place, line.contrast);
    planes.store(kPairInverseContrast, place, line.inverse_contrast);
    planes.store(kPairForegroundVariance, place, variance_around(work, best.foreground));
    planes.store(kPairBackgroundVariance, place, variance_around(work, best.background));
  }
}

struct Refined {
  Colour foreground;
  Colour background;
  Floats alpha;
  Floats confidence;
};

// Averages the three pairs nearby that best explain the colour.
HWY_INLINE Refined share(Work& work, Block at, const Colour& colour) {
  const Planes planes{work.planes.data(), work.plane_stride};
  const Column column(work, at.x, at.y);
  // Positive floats sort as their bits do, so the lowest byte can carry the neighbour's number through the ranking.
  constexpr int32_t kNumberBits = 0xFF;
  std::array<int32_t, kNumberBits + 1> places;
  const Ints worst = hn::AndNot(all_ints(kNumberBits), hn::BitCast(kInt, all(kNoSample)));
  Ints first = worst;
  Ints second = worst;
  Ints third = worst;
  int32_t number = 0;
  for (const Neighbour& neighbour : work.sharing) {
    const int32_t place = places[number] = column.at(neighbour);
    const Line line{planes.colour(kPairBackground, place), planes.colour(kPairContrast, place),
                    planes.load(kPairInverseContrast, place)};
    const Ints misfit = hn::BitCast(kInt, line.squared_distance(colour));
    const Ints rank = hn::OrAnd(all_ints(number++), misfit, all_ints(~kNumberBits));
    third = hn::Min(third, hn::Max(second, rank));
    second = hn::Min(second, hn::Max(first, rank));
    first = hn::Min(first, rank);
  }

  Colour background = grey(0);
  Colour contrast = grey(0);
  Floats foreground_variance = all(0);
  Floats background_variance = all(0);
  Floats count = all(0);
  for (const Ints& rank : {first, second, third}) {
    const Mask real = hn::RebindMask(kFloat, hn::Lt(rank, worst));
    const Floats weight = hn::IfThenElseZero(real, all(1));
    const Ints place = hn::GatherIndex(kInt, places.data(), hn::And(rank, all_ints(kNumberBits))) + hn::Iota(kInt, 0);
    background = plus_times(background, planes.colour(kPairBackground, place), weight);
    contrast = plus_times(contrast, planes.colour(kPairContrast, place), weight);
    foreground_variance = foreground_variance + hn::IfThenElseZero(real, planes.load(kPairForegroundVariance, place));
    background_variance = background_variance + hn::IfThenElseZero(real, planes.load(kPairBackgroundVariance, place));
    count = count + weight;
  }
  const Floats each = all(1) / hn::Max(count, all(1));
  const Mask none = hn::Eq(count, all(0));
  const Colour mean_foreground = pick(none, colour, plus_times(background, contrast, all(1)) * each);
  const Colour mean_background = pick(none, colour, background * each);

  Refined refined{};
  refined.foreground =
      pick(hn::Le(squared(colour - mean_foreground), foreground_variance * each), colour, mean_foreground);
  refined.background =
      pick(hn::Le(squared(colour - mean_background), background_variance * each), colour, mean_background);
  const Line line = line_between(refined.foreground, refined.background);
  refined.alpha = line.alpha(colour);
  refined.confidence = hn::IfThenElse(hn::Eq(squared(line.contrast), all(0)), all(kNoConfidence),
                                      line_between(mean_foreground, mean_background).confidence(colour));
  return refined;
}

void refine(Work& work, Block block) {
  const Planes planes{work.planes.data(), work.plane_stride};
  for (int x = block.x; x < block.x + kBlock; x += kLanes) {
    const Ints pixel = hn::LoadU(kInt, work.pixel(x, block.y));
    const Colour colour = unpack(pixel);
    const Floats known = hn::IfThenElseZero(has(pixel, kForegroundBit | kBackgroundBit), all(1));
    Refined result{colour, colour, hn::IfThenElseZero(has(pixel, kForegroundBit), all(1)), known};
    if (const Mask unknown = has(pixel, kUnknownBit); !hn::AllFalse(kFloat, unknown)) {
      const Refined shared = share(work, {x, block.y}, colour);
      result = {pick(unknown, shared.foreground, colour), pick(unknown, shared.background, colour),
                hn::IfThenElse(unknown, shared.alpha, result.alpha), hn::IfThenElse(unknown, shared.confidence, known)};
    }
    const int32_t place = work.place(x, block.y);
    const Floats front = result.confidence * result.alpha;
    const Floats back = result.confidence - front;
    const Floats mix = back * result.alpha;
    planes.store(kAlpha, place, result.alpha);
    planes.store(kForegroundWeight, place, front);
    planes.store(kWeightedForeground, place, result.foreground * front);
    planes.store(kBackgroundWeight, place, back);
    planes.store(kWeightedBackground, place, result.background * back);
    planes.store(kMixWeight, place, mix);
    planes.store(kWeightedContrast, place, mix * hn::Sqrt(squared(result.foreground - result.background)));
    planes.store(kKnown, place, known);
  }
}

// The mean foreground and background nearby, favouring pixels whose alpha differs most from this one's.
HWY_INLINE Line smooth_colours(const Work& work, const Planes& planes, const Column& column, const Colour& colour) {
  const Floats own_alpha = planes.load(kAlpha, column.at({}));
  // A trace of the pixel's own colour stands in where nothing else has any weight.
  const Floats trace = all(1e-20F);
  Colour foreground = colour * trace;
  Colour background = foreground;
  Floats front = trace;
  Floats back = trace;
  for (const Neighbour& neighbour : work.smoothing) {
    const int32_t place = column.at(neighbour);
    Floats weight = all(neighbour.gaussian);
    if ((neighbour.dx | neighbour.dy) != 0) weight = weight * hn::AbsDiff(own_alpha, planes.load(kAlpha, place));
    foreground = plus_times(foreground, planes.colour(kWeightedForeground, place), weight);
    background = plus_times(background, planes.colour(kWeightedBackground, place), weight);
    front = hn::MulAdd(planes.load(kForegroundWeight, place), weight, front);
    back = hn::MulAdd(planes.load(kBackgroundWeight, place), weight, back);
  }
  return line_between(foreground * (all(1) / front), background * (all(1) / back));
}

// Takes alpha from the smoothed colours as far as they can be trusted, and otherwise from the alpha nearby.
void smooth(Work& work, Block block, Estimate* estimates) {
  const Planes planes{work.planes.data(), work.plane_stride};
  for (int first = 0; first < kBlock; first += kLanes) {
    const Column column(work, block.x + first, block.y);
    const Colour colour = unpack(hn::LoadU(kInt, work.pixel(block.x + first, block.y)));
    const Line line = smooth_colours(work, planes, column, colour);
    Floats mix = all(0);
    Floats contrast = all(0);
    Floats front = all(0);
    Floats back = all(0);
    Floats known = all(0);
    Floats known_alpha = all(0);
    for (const Neighbour& neighbour : work.smoothing) {
      const int32_t place = column.at(neighbour);
      mix = mix + planes.load(kMixWeight, place);
      contrast = contrast + planes.load(kWeightedContrast, place);
      front = hn::MulAdd(planes.load(kForegroundWeight, place), all(neighbour.gaussian), front);
      back = hn::MulAdd(planes.load(kBackgroundWeight, place), all(neighbour.gaussian), back);
      known = known + planes.load(kKnown, place);
      known_alpha = hn::MulAdd(planes.load(kKnown, place), planes.load(kAlpha, place), known_alpha);
    }
    const Floats usual_contrast = contrast / (mix + all(1e-20F)) + all(kTiny);
    const Floats trust = hn::Min(all(1), hn::Sqrt(squared(line.contrast)) / usual_contrast) * line.confidence(colour);
    const Floats nearby_alpha = (front + known_alpha) / (front + back + known + all(1e-20F));
    const Floats alpha = hn::MulAdd(trust, line.alpha(colour) - nearby_alpha, nearby_alpha);

    std::array<float, size_t{5} * kLanes> lanes;
    const Planes results{lanes.data(), kLanes};
    results.store(0, 0, alpha);
    results.store(1, 0, trust);
    results.store(2, 0, line.contrast * all(1.0F / 255));
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto value = [&](int plane) { return lanes[plane * kLanes + lane]; };
      estimates[first + lane] = {block.x + first + lane, block.y, value(0), value(1), {value(2), value(3), value(4)}};
    }
  }
}

}  // namespace

Stages target_stages() { return {pack, expand, gather, refine, smooth}; }

}  // namespace stagekey::shared_matting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stagekey::shared_matting {

HWY_EXPORT(target_stages);
Stages stages() { return HWY_DYNAMIC_DISPATCH(target_stages)(); }

}  // namespace stagekey::shared_matting
#endif
