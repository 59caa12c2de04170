#include "io/depth/camera_files.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "io/depth/text_file.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Json read_json(const fs::path& path) {
  constexpr size_t kMostBytes = 1 << 16;
  try {
    return Json::parse(read_text(path, kMostBytes), nullptr, true, true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    fail("the camera file {} is not valid JSON:{}", path.string(), reason.substr(reason.find(']') + 1));
  }
}

const Json& member(const Json& object, const char* name, const fs::path& path) {
  if (!object.contains(name))
    fail("the camera file {} has no \"{}\", which Open3D's layout needs", path.string(), name);
  return object[name];
}

std::vector<double> numbers(const Json& object, const char* name, size_t count, const fs::path& path) {
  const Json& list = member(object, name, path);
  if (!list.is_array() || list.size() != count || !std::ranges::all_of(list, &Json::is_number)) {
    fail("in the camera file {}, \"{}\" must be a list of {} numbers", path.string(), name, count);
  }
  return list.get<std::vector<double>>();
}

Lens lens_of(const Json& file, const fs::path& path) {
  const Json& object = file.contains("intrinsic") ? file["intrinsic"] : file;
  const auto side = [&](const char* name) {
    const Json& value = member(object, name, path);
    if (!value.is_number() || value < 1 || value > kMaxImageSide) {
      fail("in the camera file {}, \"{}\" must be a number from 1 to {}", path.string(), name, kMaxImageSide);
    }
    return value.get<int>();
  };
  const Size size{side("width"), side("height")};
  return lens_from_matrix(numbers(object, "intrinsic_matrix", 9, path), size, path);
}

}  // namespace

Lens lens_from_matrix(std::span<const double> matrix, Size size, const fs::path& path) {
  if (matrix.size() != 9) fail("{} must hold a camera matrix of 9 numbers, not {}", path.string(), matrix.size());
  const bool by_columns = matrix[2] == 0 && matrix[5] == 0;
  const Lens lens{size, matrix[0], matrix[4], matrix[by_columns ? 6 : 2], matrix[by_columns ? 7 : 5]};
  // From a fisheye to a telescope. Anything else is in other units, such as millimetres.
  const auto is_focal = [&](double pixels) { return pixels > size.width / 10.0 && pixels < size.width * 100.0; };
  if (!is_focal(lens.fx) || !is_focal(lens.fy)) {
    fail("{} gives focal lengths of {} and {}, which cannot be in pixels of a {}x{} picture", path.string(), lens.fx,
         lens.fy, size.width, size.height);
  }
  if (!(lens.cx >= 0 && lens.cx <= size.width && lens.cy >= 0 && lens.cy <= size.height)) {
    fail("{} puts the principal point at {}, {}, outside the {}x{} picture", path.string(), lens.cx, lens.cy,
         size.width, size.height);
  }
  return lens;
}

Lens read_intrinsics(const fs::path& path) { return lens_of(read_json(path), path); }

DepthCamera read_depth_camera(const fs::path& path) {
  const Json file = read_json(path);
  DepthCamera camera{lens_of(file, path)};
  const std::vector<double> pose = numbers(file, "extrinsic", 16, path);
  // Read by rows, the stored columns are the inverse rotation.
  for (int row = 0; row < 3; ++row) {
    double squared_length = 0;
    for (int column = 0; column < 3; ++column) {
      const double value = camera.rotation[3 * row + column] = pose[4 * row + column];
      camera.translation[row] -= value * pose[12 + column];
      squared_length += value * value;
    }
    if (std::abs(squared_length - 1) > 0.01 || pose[4 * row + 3] != 0 || std::abs(pose[12 + row]) > 1) {
      fail("in the camera file {}, \"extrinsic\" must be a rotation and a shift of under a metre, column by column",
           path.string());
    }
  }
  return camera;
}

}  // namespace stagekey
