#include "engine/cpu/arena.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

#include "base/machine.h"

namespace stagekey::cpu {
namespace {

Buffer shape_of(const Slot& slot, Size working, int lanes) {
  Buffer buffer{.size = size_at_level(working, slot.level)};
  if (slot.kind == SlotKind::coefficients) {
    // Each coefficient has a row of its own.
    buffer.pixel_stride = 1;
    buffer.plane_stride = odd_lines(working.width + kSparePixels);
    buffer.row_stride = kCoefficients * buffer.plane_stride;
    return buffer;
  }
  if (slot.kind == SlotKind::row_sums) buffer.size.width = 1;
  if (slot.kind == SlotKind::point) buffer.size = {1, 1};
  buffer.pixel_stride = slot.kind == SlotKind::image ? kImagePixelFloats : lanes;
  buffer.row_stride = ptrdiff_t{buffer.size.width} * buffer.pixel_stride;
  buffer.plane_stride =
      odd_lines(buffer.row_stride * buffer.size.height + ptrdiff_t{kSparePixels} * buffer.pixel_stride);
  return buffer;
}

struct Request {
  SlotId slot;
  int first_use;
  int last_use;
  ptrdiff_t floats;
  ptrdiff_t offset = 0;
};

// Largest first, each in the lowest gap among those alive at the same time. Returns the floats needed.
ptrdiff_t place(std::vector<Request>& requests) {
  std::ranges::stable_sort(requests, std::greater{}, &Request::floats);
  std::multimap<ptrdiff_t, const Request*> placed;
  ptrdiff_t total = 0;
  for (Request& request : requests) {
    for (const auto& [offset, other] : placed) {
      if (other->last_use < request.first_use || request.last_use < other->first_use) continue;
      if (request.offset + request.floats <= offset) break;
      request.offset = std::max(request.offset, offset + other->floats);
    }
    placed.emplace(request.offset, &request);
    total = std::max(total, request.offset + request.floats);
  }
  return total;
}

}  // namespace

Arena::Arena(const Program& program, Size working, bool keeps_features) : lanes_(program.lanes) {
  std::vector<Request> requests;
  for (const Slot& slot : program.slots) {
    const Buffer& buffer = buffers_.emplace_back(shape_of(slot, working, lanes_));
    const bool idle = !keeps_features && program.instructions[slot.first_use].for_inspection;
    const bool lasts = keeps_features || slot.kind == SlotKind::state;
    const ptrdiff_t floats =
        slot.kind == SlotKind::coefficients ? buffer.row_stride * working.height : buffer.plane_stride * slot.planes;
    requests.push_back({static_cast<SlotId>(requests.size()), lasts ? 0 : slot.first_use,
                        lasts ? std::numeric_limits<int>::max() : slot.last_use, idle ? 0 : floats});
  }
  memory_ = allocate_pages(place(requests) * sizeof(float));
  for (const Request& request : requests)
    buffers_[request.slot].data = static_cast<float*>(memory_.get()) + request.offset;
}

}  // namespace stagekey::cpu
