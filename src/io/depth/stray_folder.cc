#include "io/depth/stray_folder.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "base/error.h"
#include "io/depth/camera_files.h"
#include "io/depth/depth_pictures.h"
#include "io/depth/text_file.h"
#include "io/depth/wrapped_source.h"
#include "io/file_names.h"
#include "io/input.h"
#include "io/pictures.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

std::vector<double> read_matrix(const fs::path& path) {
  constexpr size_t kMostBytes = 1 << 12;
  std::string content = read_text(path, kMostBytes);
  std::ranges::replace_if(content, [](char letter) { return letter == ',' || letter == ';' || letter == '"'; }, ' ');
  std::istringstream words(content);
  return {std::istream_iterator<double>(words), std::istream_iterator<double>()};
}

Image without_doubtful(const Image& depth, const Image& confidence, const fs::path& name) {
  if (confidence.size() != depth.size()) fail("{} is not the size of its depth picture", name.string());
  Image kept(depth.size(), PixelFormat::grey16);
  for (int y = 0; y < depth.size().height; ++y) {
    const uint16_t* counts = depth.view().row<uint16_t>(y);
    std::transform(counts, counts + depth.size().width, confidence.view().row<uint8_t>(y),
                   kept.mutable_view().row<uint16_t>(y),
                   [](uint16_t count, uint8_t level) { return level == 0 ? 0 : count; });
  }
  return kept;
}

class StraySource : public WrappedSource {
 public:
  StraySource(const fs::path& folder, const ReadOptions& options)
      : WrappedSource(open_footage(folder / "rgb.mp4", options)),
        folder_(folder),
        matrix_(read_matrix(folder / "camera_matrix.csv")) {
    if (!is_directory(folder / "depth") || list_images(folder / "depth").empty()) {
      fail("{} holds no PNG depth pictures; the .npy depth of early Stray Scanner versions is not read",
           (folder / "depth").string());
    }
    check_depth_format(*open_pictures(folder / "depth", PixelFormat::grey16), folder / "depth");
  }

  std::optional<Frame> read() override {
    std::optional<Frame> frame = inner_->read();
    if (!frame) return frame;
    frame->lens = lens_from_matrix(matrix_, frame->colour.size(), folder_ / "camera_matrix.csv");
    const std::string name = text("{:06}.png", frame->index);
    if (!exists(folder_ / "depth" / name)) return frame;
    Image depth = read_picture(folder_ / "depth" / name, PixelFormat::grey16);
    if (const fs::path confidence = folder_ / "confidence" / name; exists(confidence)) {
      depth = without_doubtful(depth, read_picture(confidence, PixelFormat::grey8), confidence);
    }
    frame->depth = DepthMap{std::move(depth)};
    return frame;
  }

 private:
  fs::path folder_;
  std::vector<double> matrix_;
};

}  // namespace

bool is_stray_folder(const fs::path& folder) { return is_directory(folder) && exists(folder / "rgb.mp4"); }

std::unique_ptr<Source> open_stray_folder(const fs::path& folder, const ReadOptions& options) {
  return std::make_unique<StraySource>(folder, options);
}

}  // namespace stagekey
