#pragma once

#include <filesystem>
#include <optional>

#include "calibrate/calibrator.h"
#include "pipeline/matte_job.h"

namespace stagekey {

struct CalibrationJob {
  std::filesystem::path clip;
  InputOptions input_options;
  FrameRange frames;
  std::string tracking;                 // With none, and none in the clip's folder, only the lens is found.
  std::optional<double> square_metres;  // As printed. By default the tracker measures it.
  std::filesystem::path studio_file = "studio.toml";
};

// Finds the lens and mount, and writes them to the studio file.
Calibration run_calibration(const CalibrationJob& job, const JobHooks& hooks = {});

// The board with its white margin, as grey8, at `pixels` to a square.
Image draw_board(int pixels);

// As .svg, which has its true size, or .png.
void write_board(const std::filesystem::path& path, bool overwrite);

}  // namespace stagekey
