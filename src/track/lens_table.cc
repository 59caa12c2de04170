#include "track/lens_table.h"

#include <cmath>
#include <iterator>

namespace stagekey {

Lens interpolate(const Lens& from, const Lens& to, double share) {
  if (from == to) return from;
  Lens lens = to.resized(from.size);
  for (double Lens::* member : {&Lens::fx, &Lens::fy, &Lens::cx, &Lens::cy}) {
    lens.*member = std::lerp(from.*member, lens.*member, share);
  }
  for (size_t i = 0; i < lens.distortion.size(); ++i) {
    lens.distortion[i] = std::lerp(from.distortion[i], to.distortion[i], share);
  }
  return lens;
}

Lens lens_at(const LensTable& table, double zoom) {
  const auto after = table.upper_bound(zoom);
  if (after == table.begin()) return after->second;
  const auto before = std::prev(after);
  if (after == table.end()) return before->second;
  return interpolate(before->second, after->second, (zoom - before->first) / (after->first - before->first));
}

Lens fit_to_width(const Lens& lens, Size size) {
  if (lens.size == size) return lens;
  const double scale = static_cast<double>(size.width) / lens.size.width;
  return {size,
          lens.fx * scale,
          lens.fy * scale,
          (lens.cx + 0.5) * scale - 0.5,
          (lens.cy - (lens.size.height - 1) / 2.0) * scale + (size.height - 1) / 2.0,
          lens.distortion};
}

}  // namespace stagekey
