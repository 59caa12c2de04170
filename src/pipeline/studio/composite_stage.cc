#include "pipeline/studio/composite_stage.h"

#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "io/depth/wrapped_source.h"
#include "io/output_file.h"
#include "render/subject.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

CompositeOptions checked(CompositeOptions options) {
  for (const fs::path& path : options.camera_exports) {
    camera_format(path);
    std::error_code error;
    if (equivalent(path, options.studio.set, error))
      fail<UsageError>("{} is the set, and an output never replaces an input", path.string());
    if (is_taken(path) && !options.overwrite) fail("{} exists; add --overwrite to replace it", path.string());
  }
  return options;
}

}  // namespace

// Readies each frame for the matte: standard-range square pixels, the calibrated lens, and depth inside the box.
class CompositeStage::Plate : public WrappedSource {
 public:
  Plate(std::unique_ptr<Source> inner, CompositeStage& stage) : WrappedSource(std::move(inner)), stage_(stage) {}

  SourceInfo info() const override {
    SourceInfo info = inner_->info();
    info.pixel_aspect = {};
    return info;
  }

  std::optional<Frame> read() override {
    std::optional<Frame> frame = inner_->read();
    if (!frame) return frame;
    if (frame->index == 0) stage_.start_seconds_ = frame->seconds;
    if (!frame->tags.is_display_ready()) {
      if (!std::exchange(has_warned_, true))
        warn("the set is in standard range, so the HDR or linear input is brought to that");
      frame->tags = {};
    }
    frame->samples.reset();
    frame->original = {};
    if (!frame->depth) return frame;
    const Camera camera = stage_.track(*frame).camera;
    // Left unknown, the matte says that it assumes one.
    if (camera.lens != usual_lens(camera.lens.size)) frame->lens = camera.lens;
    const std::optional<StageBox>& box = stage_.options_.studio.stage_box;
    if (box && needs_depth(stage_.job_.matte.method)) frame->depth = cutter_.push_away(*frame->depth, camera, *box);
    return frame;
  }

 private:
  CompositeStage& stage_;
  StageBoxCutter cutter_;
  bool has_warned_ = false;
};

CompositeStage::CompositeStage(CompositeOptions options, const MatteJob& job)
    : options_(checked(std::move(options))),
      job_(job),
      set_(options_.studio, job.background, job.matte.colour.threads, options_.scene) {}

std::unique_ptr<Source> CompositeStage::open(const InputOptions& options) {
  std::unique_ptr<Source> source = open_plate(options);
  if (job_.frames.first > 0 && (is_regular_file(job_.input) || is_directory(job_.input))) {
    start_seconds_ = open_plate(options)->read().value_or(Frame()).seconds;
  }
  set_up_camera(source->info());
  return std::make_unique<Plate>(std::move(source), *this);
}

void CompositeStage::set_up_camera(const SourceInfo& info) {
  Studio& studio = options_.studio;
  Rig& rig = studio.rig;
  frame_rate_ = info.frame_rate.value();
  const std::optional<double> floor = set_.floor(studio);
  const double height = studio.camera_height.value_or(kUsualCameraHeight);
  camera_height_ = floor.value_or(0) + height;
  const std::optional<fs::path> file = ClipTracking::choose(studio.tracking, job_.input);
  if (!file) return;

  tracking_.emplace(*file, info, rig.smoothing);
  const int64_t last = info.frame_count ? std::min(*info.frame_count - 1, job_.frames.last.value_or(INT64_MAX)) : 0;
  tracking_->check_covers(job_.frames.first, std::max(last, job_.frames.first), rig.delay);
  const Pose first = tracking_->at(rig.delay).sample.pose;
  if (studio.zero.rotation) rig.zero_rotation(first);
  if (studio.zero.level) rig.zero_level(first);
  if (studio.zero.origin) {
    rig.zero_origin(first, camera_height_);
  } else if (floor && !tracking_->knows_floor() && rig.origin == Pose()) {
    rig.origin.position.z = rig.camera_pose(first).position.z - camera_height_;
    note(text("{} does not say where the floor is, so the camera starts {} m above the set's; see --camera-height",
              file->string(), height));
  } else if (floor && *floor != 0) {
    warn(
        text("the set's floor is at {:.2f} m, not at the stage's; to stand on it, raise the set by {:.2f} with "
             "--set-position",
             *floor, -*floor));
  }
}

CompositeStage::Tracked CompositeStage::track(const Frame& frame) const {
  const Rig& rig = options_.studio.rig;
  const double seconds = frame.seconds - start_seconds_;
  std::optional<TrackingSample> sample = known_sample(seconds);
  bool is_lost = false;
  if (tracking_) {
    const TrackedSample found = tracking_->at(tracking_->time_of(frame.index, seconds) + rig.delay);
    sample = found.sample;
    is_lost = found.is_lost;
  }
  const Size size = frame.colour.size();
  std::optional<Lens> lens = rig.lens_for(sample.value_or(TrackingSample()), size);
  if (frame.lens && (!lens || !job_.input_options.depth.intrinsics.empty())) lens = frame.lens->resized(size);
  const Pose pose =
      sample ? rig.camera_pose(sample->pose) : Pose{{0, 0, camera_height_.load()}, to_rotation(rig.level)};
  return {{pose, lens.value_or(usual_lens(size))}, is_lost};
}

// With nothing else to go by, the camera is put as high as it must be for the feet to touch the floor.
void CompositeStage::stand_on_floor(const Frame& frame, const Matte& matte) {
  const Studio& studio = options_.studio;
  if (tracking_ || known_sample(0) || studio.camera_height || studio.stage_box || studio.rig.level != Angles()) return;
  const std::optional<double> floor = set_.floor(studio);
  const std::optional<double> drop = drop_to_feet(matte, track(frame).camera.lens, studio.look.card_distance);
  if (!floor || !drop) return;
  camera_height_ = *floor + *drop;
  note(text("the feet put the camera {:.2f} m above the floor; see --camera-height and --distance", *drop));
}

void CompositeStage::report_loss(int64_t index, bool is_lost) {
  if (is_lost && !lost_since_) lost_since_ = index;
  if (is_lost || !lost_since_) return;
  warn(text("the tracking {} has nothing for frames {} to {}, which hold the last pose", tracking_->file().string(),
            *lost_since_, index - 1));
  lost_since_.reset();
}

Image CompositeStage::composite(const Frame& frame, Matte& matte) {
  if (frame.index == job_.frames.first) stand_on_floor(frame, matte);
  const auto [camera, is_lost] = track(frame);
  if (tracking_ && frame.index == job_.frames.first && camera.lens == usual_lens(camera.lens.size)) {
    warn(
        text("the lens is not known, so the set will slide unless it sees {} degrees across; give --intrinsics, or "
             "calibrate",
             kUsualFieldOfViewDegrees));
  }
  report_loss(last_index_ = frame.index, is_lost);
  const double seconds = frame.seconds - start_seconds_;
  if (!options_.camera_exports.empty()) keys_.push_back({frame.index, seconds, camera});
  return set_.composite(matte, camera, seconds, options_.studio);
}

std::vector<SinkReport> CompositeStage::finish() {
  report_loss(last_index_ + 1, false);
  if (keys_.empty()) return {};
  // The move starts when the written clip does.
  const CameraKey first = keys_.front();
  for (CameraKey& key : keys_) key = {key.frame - first.frame, key.seconds - first.seconds, key.camera};
  std::vector<SinkReport> reports;
  for (const fs::path& path : options_.camera_exports) {
    replace_file(path, encode_camera_move(path, keys_, frame_rate_), options_.overwrite);
    reports.push_back({path.string(), text("camera as {}", camera_format(path)), "", std::ssize(keys_)});
  }
  return reports;
}

}  // namespace stagekey
