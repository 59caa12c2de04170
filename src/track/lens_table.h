#pragma once

#include <map>

#include "frame/lens.h"

namespace stagekey {

// Lenses by the zoom encoder's reading.
using LensTable = std::map<double, Lens>;

Lens interpolate(const Lens& from, const Lens& to, double share);

// The table must not be empty. Beyond its ends, the end holds.
Lens lens_at(const LensTable& table, double zoom);

// The lens for a picture that has the full width of its view, and perhaps another shape.
Lens fit_to_width(const Lens& lens, Size size);

}  // namespace stagekey
