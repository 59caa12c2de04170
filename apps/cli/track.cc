#include <limits>
#include <nlohmann/json.hpp>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "pipeline/studio/tracker_recording.h"

namespace stagekey::cli {
namespace {

std::string describe(const TrackerStatus& status) {
  std::string line =
      text("{} samples, {} bad, {} ignored", status.counts.samples, status.counts.bad, status.counts.ignored);
  if (!status.last) return line;
  const glm::dvec3& place = status.last->pose.position;
  const auto [pan, tilt, roll] = to_angles(status.last->pose.rotation);
  line += text("; {}at {:.3f}, {:.3f}, {:.3f} m, pan {:.2f}, tilt {:.2f}, roll {:.2f}", status.is_lost ? "lost " : "",
               place.x, place.y, place.z, pan, tilt, roll);
  return status.last->zoom ? line + text(", zoom {}", *status.last->zoom) : line;
}

class TrackCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("TRACKER", "",
                     "freed://ADDRESS:PORT[/CAMERA], opentrackio://ADDRESS[:PORT][/SOURCE] or openvr://[SERIAL]",
                     [&](const std::string& value) { address_ = value; });
    arguments.option("-o,--output", "FILE", "Record the poses as OpenTrackIO .jsonl",
                     [&](const std::string& value) { output_ = value; });
    arguments.flag("--overwrite", "Replace an output that exists", overwrite_);
    arguments.option("--seconds", "N", "Stop after this long; by default at Ctrl-C",
                     [&](const std::string& value) { seconds_ = parse_number(value, 0, 1e7); });
    arguments.option("--freed-axes", "LIST", "For a sender with other axes, such as y,-x,z,pan,tilt,roll",
                     [&](const std::string& value) { axes_ = parse_freed_axes(value); });
    declare_console_options(arguments, console_);
  }

  int run() override {
    start_console(console_);
    catch_interrupts();
    const std::unique_ptr<LiveTracker> tracker = open_tracker(address_, axes_);
    if (!console_.quiet) print_message("listening to " + tracker->address());
    double shown_at = 0;
    const TrackerStatus last = record_tracker(*tracker, output_, overwrite_, [&](const TrackerStatus& status) {
      if (!console_.quiet && status.seconds >= shown_at + 1) {
        print_message(describe(status));
        shown_at = status.seconds;
      }
      return !was_interrupted() && status.seconds < seconds_;
    });
    const auto [samples, bad, ignored] = last.counts;
    console_.json ? print_json({{"seconds", last.seconds}, {"samples", samples}, {"bad", bad}, {"ignored", ignored}})
                  : print_result(describe(last));
    return 0;
  }

 private:
  std::string address_;
  std::filesystem::path output_;
  bool overwrite_ = false;
  double seconds_ = std::numeric_limits<double>::infinity();
  FreedAxes axes_ = kStandardFreedAxes;
  ConsoleOptions console_;
};

}  // namespace

std::unique_ptr<Command> track_command() { return std::make_unique<TrackCommand>(); }

}  // namespace stagekey::cli
