#include "io/camera_export.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "io/data_url.h"
#include "io/file_names.h"
#include "io/tracking/sensor_lens.h"

namespace stagekey {
namespace {

// All three formats have +Y up, and a camera that looks along -Z.
Pose y_up(const CameraKey& key) { return kFromYUp.inverse() * key.camera.pose * kFromYUp; }

double vertical_view(const Lens& lens) { return 2 * std::atan(lens.size.height / (2 * lens.fy)); }

// In pixels: right and down.
glm::dvec2 off_centre(const Lens& lens) {
  return {lens.cx - (lens.size.width - 1) / 2.0, lens.cy - (lens.size.height - 1) / 2.0};
}

// The same turn, without a jump of 360 degrees that would spin the camera between frames.
double nearest_turn(double degrees, double before) { return before + std::remainder(degrees - before, 360); }

std::string encode_chan(std::span<const CameraKey> keys) {
  std::string file;
  Angles angles;
  for (const CameraKey& key : keys) {
    const auto [pan, tilt, roll] = to_angles(key.camera.pose.rotation);
    angles = {nearest_turn(pan, angles.pan), tilt, nearest_turn(roll, angles.roll)};
    const glm::dvec3 place = y_up(key).position;
    file += text("{}\t{:.6f}\t{:.6f}\t{:.6f}\t{:.6f}\t{:.6f}\t{:.6f}\t{:.6f}\n", key.frame + 1, place.x, place.y,
                 place.z, angles.tilt, -angles.pan, -angles.roll, glm::degrees(vertical_view(key.camera.lens)));
  }
  return file;
}

std::string encode_usd(std::span<const CameraKey> keys, double frame_rate) {
  std::string file = text(
      "#usda 1.0\n(\n    defaultPrim = \"Camera\"\n    metersPerUnit = 1\n    upAxis = \"Y\"\n    startTimeCode = 1\n"
      "    endTimeCode = {}\n    framesPerSecond = {}\n    timeCodesPerSecond = {}\n)\n\ndef Camera \"Camera\"\n{{\n",
      keys.back().frame + 1, frame_rate, frame_rate);
  const auto animate = [&](const char* attribute, const auto& value_at) {
    file += text("    {}.timeSamples = {{\n", attribute);
    for (const CameraKey& key : keys) file += text("        {}: {},\n", key.frame + 1, value_at(key));
    file += "    }\n";
  };
  // Lengths in the lens are in tenths of the scene's unit.
  const auto optics = [&](const char* attribute, double (*millimetres)(const SensorLens&)) {
    animate(attribute, [&](const CameraKey& key) { return millimetres(to_sensor_lens(key.camera.lens)) / 100; });
  };
  optics("float focalLength", [](const SensorLens& lens) { return lens.focal; });
  optics("float horizontalAperture", [](const SensorLens& lens) { return lens.sensor.x; });
  optics("float verticalAperture", [](const SensorLens& lens) { return lens.sensor.y; });
  optics("float horizontalApertureOffset", [](const SensorLens& lens) { return -lens.projection_offset.x; });
  optics("float verticalApertureOffset", [](const SensorLens& lens) { return lens.projection_offset.y; });
  animate("matrix4d xformOp:transform", [](const CameraKey& key) {
    const glm::dmat4 matrix = y_up(key).matrix();
    std::string rows;
    for (int i = 0; i < 4; ++i)
      rows += text("({}, {}, {}, {}){}", matrix[i].x, matrix[i].y, matrix[i].z, matrix[i].w, i < 3 ? ", " : "");
    return "(" + rows + ")";
  });
  return file +
         "    float2 clippingRange = (0.02, 10000)\n    uniform token[] xformOpOrder = [\"xformOp:transform\"]\n}\n";
}

template <class Value>
std::string_view bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

std::string encode_gltf(std::span<const CameraKey> keys, bool is_binary, bool zooms) {
  const size_t count = keys.size();
  std::vector<float> data(9 * count);  // Times, places, turns and fields of view.
  glm::dquat turn(1, 0, 0, 0);
  for (size_t i = 0; i < count; ++i) {
    const auto [place, rotation] = y_up(keys[i]);
    turn = glm::dot(turn, rotation) < 0 ? -rotation : rotation;
    data[i] = keys[i].seconds;
    std::ranges::copy(std::array{place.x, place.y, place.z}, &data[count + 3 * i]);
    std::ranges::copy(std::array{turn.x, turn.y, turn.z, turn.w}, &data[4 * count + 4 * i]);
    data[8 * count + i] = vertical_view(keys[i].camera.lens);
  }
  const auto accessor = [&](size_t start, const char* type, const std::string& more = {}) {
    return text(R"({{"bufferView":0,"byteOffset":{},"componentType":5126,"count":{},"type":"{}"{}}})",
                4 * start * count, count, type, more);
  };
  const Lens& lens = keys.front().camera.lens;
  const float* place = &data[count];
  const float* rotation = &data[4 * count];
  std::string json = text(
      R"({{"asset":{{"version":"2.0","generator":"Stagekey"}},"scene":0,"scenes":[{{"nodes":[0]}}],)"
      R"("nodes":[{{"name":"Camera","camera":0,"translation":[{},{},{}],"rotation":[{},{},{},{}]}}],)"
      R"("cameras":[{{"type":"perspective","perspective":{{"yfov":{},"aspectRatio":{},"znear":0.02,"zfar":10000}}}}],)",
      place[0], place[1], place[2], rotation[0], rotation[1], rotation[2], rotation[3], vertical_view(lens),
      lens.size.width * lens.fy / (lens.size.height * lens.fx));
  json += text(
      R"("accessors":[{},{},{},{}],"bufferViews":[{{"buffer":0,"byteLength":{}}}],"buffers":[{{"byteLength":{}{}}}],)",
      accessor(0, "SCALAR", text(R"(,"min":[{}],"max":[{}])", data[0], data[count - 1])), accessor(1, "VEC3"),
      accessor(4, "VEC4"), accessor(8, "SCALAR"), 4 * data.size(), 4 * data.size(),
      is_binary ? "" : R"(,"uri":")" + data_url("application/octet-stream", bytes_of(data)) + '"');
  if (zooms) json += R"("extensionsUsed":["KHR_animation_pointer"],)";
  json +=
      R"("animations":[{"name":"Move","samplers":[{"input":0,"output":1},{"input":0,"output":2},{"input":0,"output":3}],)"
      R"("channels":[{"sampler":0,"target":{"node":0,"path":"translation"}},{"sampler":1,"target":{"node":0,"path":"rotation"}})";
  if (zooms) {
    json +=
        R"(,{"sampler":2,"target":{"path":"pointer","extensions":{"KHR_animation_pointer":{"pointer":"/cameras/0/perspective/yfov"}}}})";
  }
  json += "]}]}\n";
  if (!is_binary) return json;

  json.resize((json.size() + 3) / 4 * 4, ' ');
  const auto word = [](size_t value) { return std::string(bytes_of(std::vector{static_cast<uint32_t>(value)})); };
  const std::string chunks =
      word(json.size()) + "JSON" + json + word(4 * data.size()) + "BIN" + '\0' + std::string(bytes_of(data));
  return "glTF" + word(2) + word(12 + chunks.size()) + chunks;
}

}  // namespace

const char* camera_format(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".gltf" || extension == ".glb") return "glTF";
  if (extension == ".usda" || extension == ".usd") return "USD";
  if (extension == ".chan") return "Nuke channels";
  fail<UsageError>("cannot write a camera as {}; use .gltf, .glb, .usda, .usd or .chan", path.string());
}

std::string encode_camera_move(const std::filesystem::path& path, std::span<const CameraKey> keys, double frame_rate) {
  const std::string_view format = camera_format(path);
  const Lens& lens = keys.front().camera.lens;
  if (lens.distortion != decltype(lens.distortion){}) {
    const auto [k1, k2, p1, p2, k3] = lens.distortion;
    warn(text("{} has no lens distortion; the plate's is k1 {:.5g}, k2 {:.5g}, p1 {:.5g}, p2 {:.5g}, k3 {:.5g}",
              path.string(), k1, k2, p1, p2, k3));
  }
  if (format == "USD") return encode_usd(keys, frame_rate);
  if (glm::length(off_centre(lens)) > 0.75) {
    const glm::dvec2 shift = off_centre(lens) / static_cast<double>(lens.size.height);
    warn(
        text("{} cannot hold the lens's off-centre principal point, as .usda does; in Blender, with a vertical sensor "
             "fit, set "
             "Shift X to {:.5f} and Y to {:.5f}",
             path.string(), -shift.x, shift.y));
  }
  if (format != "glTF") return encode_chan(keys);
  const bool zooms = std::ranges::any_of(keys, [&](const CameraKey& key) { return key.camera.lens.fy != lens.fy; });
  if (zooms)
    warn(text("{} has its zoom in KHR_animation_pointer, which older programs ignore; .chan and .usda do not need it",
              path.string()));
  return encode_gltf(keys, extension_of(path) == ".glb", zooms);
}

}  // namespace stagekey
