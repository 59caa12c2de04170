#include "pipeline/studio/tracker_recording.h"

#include "base/error.h"
#include "base/log.h"
#include "io/output_file.h"
#include "io/tracking/opentrackio.h"
#include "track/pose_buffer.h"

namespace stagekey {

TrackerStatus record_tracker(LiveTracker& tracker, const std::filesystem::path& output, bool overwrite,
                             const std::function<bool(const TrackerStatus&)>& keep_going) {
  if (is_taken(output) && !overwrite) fail("{} exists; add --overwrite to replace it", output.string());
  std::optional<OutputFile> file;
  if (!output.empty()) file.emplace(free_partial_name(output));
  PoseBuffer buffer(0, 10);
  TrackerStatus status;
  const double start = live_seconds();
  std::optional<double> first_seconds;
  do {
    if (std::optional<TrackingSample> sample = tracker.read(std::chrono::milliseconds(100))) {
      buffer.add(*sample);
      status.last = sample;
      if (!first_seconds) first_seconds = sample->seconds;
      sample->seconds -= *first_seconds;
      const std::string line = to_opentrackio(*sample) + '\n';
      if (file && !file->write({reinterpret_cast<const uint8_t*>(line.data()), line.size()})) file->check();
    }
    const bool is_lost = status.last && buffer.at(live_seconds())->is_lost;
    if (is_lost != status.is_lost)
      warn(text("the tracking from {} is {}", tracker.address(), is_lost ? "lost" : "back"));
    status = {live_seconds() - start, tracker.counts(), status.last, is_lost};
  } while (keep_going(status));
  if (!status.last) fail("no pose came from {}; {} packets were bad", tracker.address(), status.counts.bad);
  if (file) {
    file->close();
    publish_file(file->path(), output, overwrite);
  }
  return status;
}

}  // namespace stagekey
