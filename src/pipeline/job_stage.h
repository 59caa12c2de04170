#pragma once

#include <memory>
#include <vector>

#include "frame/sink.h"
#include "io/input.h"

namespace stagekey {

// Work that a job does around the matte, to make its composite.
class JobStage {
 public:
  virtual ~JobStage() = default;
  // The job's frames. The source is read on another thread, while composite() runs.
  virtual std::unique_ptr<Source> open(const InputOptions& options) = 0;
  // For each frame in order. Changes to the matte reach the other outputs.
  virtual Image composite(const Frame& frame, Matte& matte) = 0;
  // After the last frame of a job that has not failed. Gives any outputs of its own.
  virtual std::vector<SinkReport> finish() = 0;
};

}  // namespace stagekey
