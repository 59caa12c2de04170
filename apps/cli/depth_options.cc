#include "cli/depth_options.h"

namespace stagekey::cli {
namespace {

float parse_unit(const std::string& words) {
  if (words == "mm") return 0.001F;
  if (words == "cm") return 0.01F;
  return static_cast<float>(parse_number(words, 1e-6, 0.1));
}

}  // namespace

void declare_depth_options(Arguments& arguments, DepthOptions& depth, DepthRange& range) {
  const auto path = [](std::filesystem::path& target) {
    return [&target](const std::string& value) { target = value; };
  };
  const auto metres = [](float& target) {
    return [&target](const std::string& value) { target = static_cast<float>(parse_number(value, 0, 1000)); };
  };
  arguments.heading("Depth (INPUT may also be a RealSense .bag, realsense[:SERIAL], or a TUM or Stray Scanner folder)");
  arguments.option("--depth", "FILE",
                   "A 16-bit grey video, picture, folder or pattern: one frame for each of the input's",
                   path(depth.pictures));
  arguments.option("--depth-unit", "METRES|mm|cm", "What one count of depth is; mm by default",
                   [&](const std::string& value) { depth.metres_per_count = parse_unit(value); });
  arguments.option("--intrinsics", "FILE", "The colour camera's lens, as Open3D JSON", path(depth.intrinsics));
  arguments.option("--depth-camera", "FILE",
                   "The depth camera's lens and pose, as Open3D JSON, for depth that is not aligned",
                   path(depth.camera));
  arguments.option("--near", "METRES", "Leave out people and props nearer than this", metres(range.nearest));
  arguments.option("--far", "METRES", "Leave out people and props farther than this", metres(range.farthest));
}

}  // namespace stagekey::cli
