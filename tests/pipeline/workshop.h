#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/matte_plan.h"
#include "support/errors.h"
#include "support/images.h"
#include "support/shell.h"
#include "support/temp_folder.h"

namespace stagekey::test {

using testing::HasSubstr;

constexpr Size kScene{96, 64};
constexpr int kSceneFrames = 6;

// A shaded, soft-edged ball that rolls across a green wall.
Image scene_cut_out(int index);
Image scene(int index);

// Stands in for the network: it keys out the scene's green, so that tests know the right answer.
std::shared_ptr<const Engine> green_screen_engine();

// A test that works in an empty folder, which is the current one, with FFmpeg's programs as makers and judges of files.
class Workshop : public testing::Test {
 protected:
  Workshop();
  ~Workshop() override;

  // These throw if the program fails, and give its standard output.
  std::string shell(const std::string& script) const;
  std::string ffmpeg(const std::string& arguments) const;
  // ffprobe's values for `entries` of the chosen streams, with a space after each.
  std::string probe(const std::string& file, const std::string& streams, const std::string& entries) const;

  // Encodes the scene, which is in scene/%d.png, at 25 frames a second.
  void film(const std::string& arguments) const;
  // A file's frames as FFmpeg decodes them, as RGBA.
  std::vector<Image> decode(const std::string& file, Size size = kScene) const;
  std::vector<double> frame_times(const std::string& file) const;

  static std::vector<Frame> read_input(const std::filesystem::path& path, const FrameRange& range = {});
  // With the stand-in engine. `try_matte` gives the last job's result, and `matte` throws if any job failed.
  static JobResult try_matte(const MatteRequest& request, const JobHooks& hooks = {});
  static JobResult matte(const MatteRequest& request);

  // Every frame is within a mean error of `tolerance` levels of the scene's.
  static void expect_scene(const std::vector<Frame>& frames, double tolerance);
  // The files in the folder besides the scene, with a space after each.
  std::string files() const;

  TempFolder folder;

 private:
  std::filesystem::path earlier_folder_;
};

}  // namespace stagekey::test
