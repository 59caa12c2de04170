#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "frame/tracking.h"
#include "io/tracking/sensor_lens.h"

// OpenTrackIO's samples, as JSON or CBOR.
namespace stagekey {

constexpr size_t kMostSampleBytes = 16384;

struct OpenTrackSample {
  std::optional<TrackingSample> tracking;                // Nothing if it has no transforms. Its time is not filled in.
  std::optional<std::pair<int64_t, int64_t>> timestamp;  // Seconds and nanoseconds.
  std::optional<std::array<int, 4>> timecode;            // Hours, minutes, seconds and frames.
  std::optional<int> source_number;
};

// Reads one source's samples in order, remembering what only some of them repeat.
class OpenTrackReader {
 public:
  // Throws, saying what is wrong with the sample.
  OpenTrackSample read(std::span<const uint8_t> bytes, bool is_cbor);

  // Why the lens that the samples describe is not fully used, or empty.
  const std::string& lens_problem() const { return lens_problem_; }

  struct Sensor {
    double width = 0;  // Millimetres.
    double height = 0;
    double squeeze = 1;
  };

 private:
  Sensor sensor_;
  SensorLens optics_;  // What `lens_` was made from.
  std::optional<Lens> lens_;
  std::optional<double> zoom_;
  double pupil_offset_ = 0;
  std::string lens_problem_;
};

// One line of JSON, which OpenTrackReader reads back as the same sample.
std::string to_opentrackio(const TrackingSample& sample);

}  // namespace stagekey
