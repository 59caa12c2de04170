#include "io/tracking/freed.h"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "base/error.h"

namespace stagekey {

FreedAxes parse_freed_axes(const std::string& words) {
  constexpr std::array<std::string_view, 6> kNames{"x", "y", "z", "pan", "tilt", "roll"};
  std::string spaced = words;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream stream(spaced);
  FreedAxes axes{};
  FreedAxes fields{};
  std::string word;
  for (size_t i = 0; i < axes.size() && stream >> word; ++i) {
    const bool flips = word.starts_with('-');
    fields[i] = static_cast<int>(std::ranges::find(kNames, word.substr(flips)) - kNames.begin()) + 1;
    axes[i] = flips ? -fields[i] : fields[i];
  }
  std::sort(fields.begin(), fields.begin() + 3);
  std::sort(fields.begin() + 3, fields.end());
  if (fields != kStandardFreedAxes || stream >> word) {
    fail<UsageError>("{} must be x, y and z and then pan, tilt and roll, each in any order and with or without a minus",
                     words);
  }
  return axes;
}

std::optional<TrackingSample> FreedDecoder::decode(std::span<const uint8_t> packet, uint64_t /*sender*/) {
  constexpr size_t kBytes = 29;
  constexpr uint8_t kEveryCamera = 0xFF;
  if (packet.size() != kBytes || packet[0] != 0xD1 || std::accumulate(packet.begin(), packet.end(), 0) % 256 != 0x40) {
    ++counts.bad;
    return std::nullopt;
  }
  if (packet[1] != kEveryCamera && !follows(packet[1])) return std::nullopt;
  const auto field = [&](size_t at) { return static_cast<int32_t>(big_endian(packet.subspan(at, 3)) << 8) >> 8; };
  constexpr double kPerMetre = 64000;
  constexpr double kPerDegree = 32768;
  const std::array sent{field(11) / kPerMetre, field(14) / kPerMetre, field(17) / kPerMetre,
                        field(2) / kPerDegree, field(5) / kPerDegree, field(8) / kPerDegree};
  const auto ours = [&](int i) { return sent[std::abs(axes_[i]) - 1] * (axes_[i] < 0 ? -1 : 1); };
  ++counts.samples;
  return TrackingSample{.pose = {{ours(0), ours(1), ours(2)}, to_rotation({ours(3), ours(4), ours(5)})},
                        .zoom = big_endian(packet.subspan(20, 3))};
}

}  // namespace stagekey
