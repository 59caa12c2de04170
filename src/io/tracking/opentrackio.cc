#include "io/tracking/opentrackio.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace stagekey {
namespace {

using Json = nlohmann::json;

// The library reads CBOR by recursion, so the nesting is checked first.
class NestingLimit : public Json::json_sax_t {
 public:
  bool start_object(size_t /*count*/) override { return ++depth_ < kDeepest; }
  bool start_array(size_t /*count*/) override { return ++depth_ < kDeepest; }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*words*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  bool key(std::string& /*value*/) override { return true; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr int kDeepest = 32;
  int depth_ = 0;
};

Json parse(std::span<const uint8_t> bytes, bool is_cbor) {
  if (bytes.size() > kMostSampleBytes) fail("it is over the limit of {} bytes", kMostSampleBytes);
  const uint8_t* begin = bytes.data();
  const uint8_t* end = begin + bytes.size();
  NestingLimit limit;
  Json sample;
  if (!is_cbor) {
    sample = Json::parse(begin, end, nullptr, false);
  } else if (Json::sax_parse(begin, end, &limit, Json::input_format_t::cbor)) {
    sample = Json::from_cbor(begin, end, true, false);
  }
  if (!sample.is_object()) fail("it is not one whole {} object", is_cbor ? "CBOR" : "JSON");
  return sample;
}

// Null if any step is absent, since every field is optional.
const Json& at(const Json& parent, std::initializer_list<const char*> path) {
  static const Json absent;
  const Json* value = &parent;
  for (const char* key : path) {
    if (!value->is_object() && !value->is_null()) fail("what holds {} must be an object", key);
    value = value->contains(key) ? &(*value)[key] : &absent;
  }
  return *value;
}

double to_number(const Json& value, const char* name, double limit = 1e6) {
  if (!value.is_number() || !(std::abs(value.get<double>()) <= limit))
    fail("{} must be a number within {}", name, limit);
  return value.get<double>();
}

double number(const Json& parent, const char* key, double otherwise = 0, double limit = 1e6) {
  const Json& value = at(parent, {key});
  return value.is_null() ? otherwise : to_number(value, key, limit);
}

glm::dvec3 vector(const Json& value, double otherwise = 0) {
  return {number(value, "x", otherwise), number(value, "y", otherwise), number(value, "z", otherwise)};
}

template <size_t kCount>
void read_list(const Json& parent, const char* key, std::array<double, kCount>& values) {
  const Json& list = at(parent, {key});
  for (size_t i = 0; list.is_array() && i < std::min(kCount, list.size()); ++i) values[i] = to_number(list[i], key);
}

Pose read_pose(const Json& transforms) {
  if (!transforms.is_array()) fail("transforms must be a list");
  Pose pose;
  glm::dvec3 scale(1);
  for (const Json& transform : transforms) {
    const Json& turn = at(transform, {"rotation"});
    // Its pan is the other way round from FreeD's.
    const Angles angles{-number(turn, "pan"), number(turn, "tilt"), number(turn, "roll")};
    pose = pose * Pose{scale * vector(at(transform, {"translation"})), to_rotation(angles)};
    scale *= vector(at(transform, {"scale"}), 1);
  }
  if (!(glm::length(pose.position) < 1e7)) fail("the camera is impossibly far away");
  return pose;
}

SensorLens read_optics(const Json& lens, const OpenTrackReader::Sensor& sensor) {
  SensorLens optics{.sensor = {sensor.width, sensor.height},
                    .squeeze = sensor.squeeze,
                    .focal = number(lens, "pinholeFocalLength"),
                    .projection_offset = vector(at(lens, {"projectionOffset"})),
                    .distortion_offset = vector(at(lens, {"distortionOffset"}))};
  const Json& models = at(lens, {"distortion"});
  if (!models.is_array()) return optics;
  for (const Json& model : models) {
    const Json& name = at(model, {"model"});
    const bool distorts = name == "Brown-Conrady U-D";
    if (!distorts && !name.is_null() && name != "Brown-Conrady D-U") continue;
    optics.distorts = distorts;
    read_list(model, "radial", optics.radial);
    read_list(model, "tangential", optics.tangential);
    break;
  }
  return optics;
}

}  // namespace

OpenTrackSample OpenTrackReader::read(std::span<const uint8_t> bytes, bool is_cbor) {
  const Json sample = parse(bytes, is_cbor);
  OpenTrackSample result;
  if (sample.contains("sourceNumber")) result.source_number = number(sample, "sourceNumber");
  if (const Json& stamp = at(sample, {"timing", "sampleTimestamp"}); !stamp.is_null()) {
    result.timestamp = {number(stamp, "seconds", 0, 1e15), number(stamp, "nanoseconds", 0, 1e10)};
  }
  if (const Json& code = at(sample, {"timing", "timecode"}); !code.is_null()) {
    const auto part = [&](const char* key) { return static_cast<int>(number(code, key)); };
    result.timecode = {part("hours"), part("minutes"), part("seconds"), part("frames")};
  }

  const Json& camera = at(sample, {"static", "camera"});
  if (const Json& size = at(camera, {"activeSensorPhysicalDimensions"}); !size.is_null()) {
    const Json& squeeze = at(camera, {"anamorphicSqueeze"});
    sensor_ = {number(size, "width"), number(size, "height"), number(squeeze, "num", 1) / number(squeeze, "denom", 1)};
  }
  const Json& lens = at(sample, {"lens"});
  if (lens.contains("pinholeFocalLength")) {
    const SensorLens optics = read_optics(lens, sensor_);
    if (optics != optics_) std::tie(lens_, lens_problem_) = to_lens(optics);
    optics_ = optics;
  }
  for (const char* kind : {"rawEncoders", "encoders"}) {
    if (const Json& zoom = at(lens, {kind, "zoom"}); !zoom.is_null()) zoom_ = to_number(zoom, "zoom", 1e10);
  }
  pupil_offset_ = number(lens, "entrancePupilOffset", pupil_offset_);
  if (const Json& transforms = at(sample, {"transforms"}); !transforms.empty()) {
    result.tracking = {0, read_pose(transforms) * Pose{{0, pupil_offset_, 0}}, zoom_, lens_};
  }
  return result;
}

std::string to_opentrackio(const TrackingSample& sample) {
  const double whole = std::floor(sample.seconds);
  const auto [pan, tilt, roll] = to_angles(sample.pose.rotation);
  const glm::dvec3& place = sample.pose.position;
  std::string line =
      text(R"({{"protocol":{{"name":"OpenTrackIO","version":[1,0,1]}},)"
           R"("timing":{{"sampleTimestamp":{{"seconds":{:.0f},"nanoseconds":{:.0f}}}}},)"
           R"("transforms":[{{"translation":{{"x":{},"y":{},"z":{}}},"rotation":{{"pan":{},"tilt":{},"roll":{}}}}}])",
           whole, std::floor((sample.seconds - whole) * 1e9), place.x, place.y, place.z, -pan, tilt, roll);
  Json more;
  // OpenTrackIO's plain encoders run from 0 to 1, and its raw ones are whole numbers.
  if (sample.zoom > 1) {
    more["lens"]["rawEncoders"]["zoom"] = std::llround(*sample.zoom);
  } else if (sample.zoom) {
    more["lens"]["encoders"]["zoom"] = *sample.zoom;
  }
  if (sample.lens) {
    const SensorLens optics = to_sensor_lens(*sample.lens);
    more["static"]["camera"]["activeSensorPhysicalDimensions"] = {{"width", optics.sensor.x},
                                                                  {"height", optics.sensor.y}};
    more["static"]["camera"]["anamorphicSqueeze"] = {{"num", std::lround(optics.squeeze * 1e6)}, {"denom", 1000000}};
    Json& lens = more["lens"];
    lens["pinholeFocalLength"] = optics.focal;
    lens["projectionOffset"] = {{"x", optics.projection_offset.x}, {"y", optics.projection_offset.y}};
    lens["distortion"][0] = {
        {"model", "Brown-Conrady U-D"}, {"radial", optics.radial}, {"tangential", optics.tangential}};
  }
  return line + (more.empty() ? "}" : "," + more.dump().substr(1));
}

}  // namespace stagekey
