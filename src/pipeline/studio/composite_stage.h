#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "io/camera_export.h"
#include "pipeline/matte_job.h"
#include "pipeline/studio/clip_tracking.h"
#include "pipeline/studio/virtual_set.h"

namespace stagekey {

struct CompositeOptions {
  Studio studio;
  std::vector<std::filesystem::path> camera_exports;
  bool overwrite = false;
  std::shared_ptr<const Set> scene;  // In place of the studio's set.
};

// Makes a matte job stand its subject in a set, behind the camera of a tracking file.
class CompositeStage : public JobStage {
 public:
  // Throws if the set cannot be loaded, or a camera export is in the way of something.
  CompositeStage(CompositeOptions options, const MatteJob& job);

  std::unique_ptr<Source> open(const InputOptions& options) override;
  Image composite(const Frame& frame, Matte& matte) override;
  std::vector<SinkReport> finish() override;

 protected:
  virtual std::unique_ptr<Source> open_plate(const InputOptions& options) { return open_input(job_.input, options); }
  // Nothing for the tracking file's.
  virtual std::optional<TrackingSample> known_sample(double /*seconds*/) const { return std::nullopt; }

 private:
  class Plate;
  struct Tracked {
    Camera camera;
    bool is_lost = false;
  };

  void set_up_camera(const SourceInfo& info);
  Tracked track(const Frame& frame) const;
  void stand_on_floor(const Frame& frame, const Matte& matte);
  void report_loss(int64_t index, bool is_lost);

  CompositeOptions options_;
  MatteJob job_;
  VirtualSet set_;
  std::optional<ClipTracking> tracking_;
  std::atomic<double> camera_height_ = 0;  // On the stage, where tracking does not say.
  double frame_rate_ = 0;
  double start_seconds_ = 0;  // Of the clip's first frame, whether or not it is wanted.
  std::optional<int64_t> lost_since_;
  int64_t last_index_ = 0;
  std::vector<CameraKey> keys_;
};

}  // namespace stagekey
