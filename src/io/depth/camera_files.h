#pragma once

#include <filesystem>
#include <span>

#include "frame/registration.h"

namespace stagekey {

// Open3D's PinholeCameraIntrinsic JSON: width, height and intrinsic_matrix.
Lens read_intrinsics(const std::filesystem::path& path);

// Open3D's PinholeCameraParameters JSON: intrinsic, and an extrinsic that takes the colour camera's axes to the depth
// camera's, in metres.
DepthCamera read_depth_camera(const std::filesystem::path& path);

// A 3x3 camera matrix, by rows or by columns, for pictures of `size`. Errors name `path`.
Lens lens_from_matrix(std::span<const double> matrix, Size size, const std::filesystem::path& path);

}  // namespace stagekey
