#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/shared_library.h"
#include "io/tracking/freed.h"
#include "io/tracking/opentrackio_packets.h"
#include "pipeline/studio/clip_tracking.h"
#include "pipeline/studio/tracker_recording.h"
#include "render/compositor.h"
#include "render/set_builder.h"
#include "support/errors.h"
#include "support/marker.h"
#include "support/shared_data.h"
#include "support/temp_folder.h"
#include "track/rig.h"

// The senders here are written from each protocol's own description, with none of our geometry.
namespace stagekey::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Json = nlohmann::json;

constexpr std::chrono::seconds kPatience{60};

// A camera 1.5 m up that has moved right and forward in metres, or turned right, up and clockwise in degrees.
struct Move {
  double right = 0, forward = 0, pan = 0, tilt = 0, roll = 0;
};

constexpr std::array<Move, 10> kMoves{{{.forward = 0.8},
                                       {.forward = -0.8},
                                       {.right = -0.5},
                                       {.right = 0.5},
                                       {.pan = 12},
                                       {.pan = -12},
                                       {.tilt = 9},
                                       {.tilt = -9},
                                       {.roll = 20},
                                       {.roll = -20}}};
constexpr glm::dvec3 kMarker{0.5, 4, 1.9};
constexpr Lens kLens{{320, 180}, 280, 280, 159.5, 89.5};

glm::dvec2 turn(double a, double b, double degrees) {
  const double angle = glm::radians(degrees);
  return {a * std::cos(angle) - b * std::sin(angle), a * std::sin(angle) + b * std::cos(angle)};
}

// A direction on the stage, as the camera's right, forward and up.
glm::dvec3 seen(const Move& move, const glm::dvec3& way) {
  const glm::dvec2 panned = turn(way.x, way.y, move.pan);
  const glm::dvec2 tilted = turn(panned.y, way.z, -move.tilt);
  const glm::dvec2 rolled = turn(panned.x, tilted.y, move.roll);
  return {rolled.x, tilted.x, rolled.y};
}

// Its columns are the camera's right, forward and up.
glm::dmat3 axes_of(const Move& move) {
  return glm::transpose(glm::dmat3(seen(move, {1, 0, 0}), seen(move, {0, 1, 0}), seen(move, {0, 0, 1})));
}

glm::dvec3 y_up(const glm::dvec3& way) { return {way.x, way.z, -way.y}; }

void expect_marker_follows(const std::function<TrackingSample(const Move&)>& deliver) {
  SetBuilder builder;
  builder.add_capsule(SetBuilder::kStage, {kMarker}, 0.05, 0, SetBuilder::glow(0xFF0000));
  Compositor compositor(std::make_shared<Set>(builder.finish()));
  double worst = 0;
  for (const Move& move : kMoves) {
    const TrackingSample sample = deliver(move);
    const Camera camera{Rig().camera_pose(sample.pose), Rig().lens_for(sample, kLens.size).value_or(kLens)};
    const glm::dvec3 way = seen(move, kMarker - glm::dvec3(move.right, move.forward, 1.5));
    const glm::dvec2 wanted(kLens.cx + kLens.fx * way.x / way.y, kLens.cy - kLens.fy * way.z / way.y);
    const double miss =
        glm::distance(find_red_marker(compositor.composite(empty_matte(kLens.size), {camera}, {})), wanted);
    EXPECT_LT(miss, 1) << "move " << &move - kMoves.data();
    worst = std::max(worst, miss);
  }
  std::cout << "worst miss: " << worst << " pixels\n";
}

void append(Bytes& bytes, int64_t value, int count) {
  while (count-- > 0) bytes.push_back(value >> (8 * count));
}

Bytes freed_packet(const Move& move, int camera = 1) {
  Bytes packet{0xD1, static_cast<uint8_t>(camera)};
  for (const double degrees : {move.pan, move.tilt, move.roll}) append(packet, std::lround(degrees * 32768), 3);
  for (const double metres : {move.right, move.forward, 1.5}) append(packet, std::lround(metres * 64000), 3);
  append(packet, 0, 8);
  packet.push_back(0x40 - std::accumulate(packet.begin(), packet.end(), 0));
  return packet;
}

// A dolly and a head, with the sensor 10 cm behind the entrance pupil.
Json opentrackio_sample(const Move& move) {
  const glm::dvec3 back = axes_of(move)[1] * -0.1;
  Json sample = Json::parse(R"({"static": {"camera": {"activeSensorPhysicalDimensions": {"width": 32, "height": 18}}},
                                "lens": {"pinholeFocalLength": 28, "entrancePupilOffset": 0.1}, "sourceNumber": 1})");
  sample["transforms"][0]["translation"] = {
      {"x", move.right + back.x}, {"y", move.forward + back.y}, {"z", 1.5 + back.z}};
  sample["transforms"][1]["rotation"] = {{"pan", 360 - move.pan}, {"tilt", move.tilt}, {"roll", move.roll}};
  return sample;
}

std::vector<Bytes> segments(const Bytes& payload, int encoding, int& sequence, size_t most = 100) {
  std::vector<Bytes> packets;
  for (size_t offset = 0; offset < payload.size(); offset += most) {
    const size_t length = std::min(most, payload.size() - offset);
    Bytes& packet = packets.emplace_back(Bytes{'O', 'T', 'r', 'k', 0, static_cast<uint8_t>(encoding)});
    append(packet, sequence++, 2);
    append(packet, offset, 4);
    append(packet, length + (offset + length == payload.size() ? 0x8000 : 0), 2);
    packet.insert(packet.end(), &payload[offset], payload.data() + offset + length);
    std::array<uint8_t, 2> sums{};
    for (const uint8_t byte : packet) sums[0] += sums[1] += byte;
    packet.insert(packet.begin() + 14, sums.begin(), sums.end());
  }
  return packets;
}

Bytes bytes_of(const std::string& words) { return {words.begin(), words.end()}; }

// A tracker on a free loopback port, and a sender to it.
class Link {
 public:
  explicit Link(const std::string& scheme) : tracker(open_tracker(scheme + "://127.0.0.1:0")) {}
  ~Link() { close(socket_); }

  void send(const Bytes& packet) const {
    const std::string address = tracker->address();
    const sockaddr_in to{AF_INET, htons(std::stoi(address.substr(address.rfind(':') + 1))), {htonl(INADDR_LOOPBACK)}};
    EXPECT_GE(sendto(socket_, packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to), 0);
  }

  std::unique_ptr<LiveTracker> tracker;

 private:
  int socket_ = socket(AF_INET, SOCK_DGRAM, 0);
};

void set_stand_in(const Move& move, int result = 200, int error = 0) {
  setenv("STAGEKEY_OPENVR", OPENVR_STAND_IN, 1);
  const glm::dmat3 axes = axes_of(move);
  const glm::mat3x4 rows =
      glm::transpose(glm::mat4x3(y_up(axes[0]), y_up(axes[2]), y_up(-axes[1]), y_up({move.right, move.forward, 1.5})));
  SharedLibrary(OPENVR_STAND_IN, "the stand-in")
      .find<void(const void*, int, int)>("stand_in_set")(&rows, result, error);
}

TrackingSample through_file(const std::string& name, const std::string& content) {
  const TempFolder folder;
  return ClipTracking(folder.write(name, content), {}, 1).at(0).sample;
}

TEST(TenMoves, Freed) {
  const Link link("freed");
  expect_marker_follows([&](const Move& move) {
    link.send(freed_packet(move));
    return link.tracker->read(kPatience).value();
  });
}

TEST(TenMoves, OpenTrackIoInSegmentsOfJsonAndCbor) {
  for (const int encoding : {1, 2}) {
    const Link link("opentrackio");
    int sequence = 65530;
    expect_marker_follows([&](const Move& move) {
      const Json sample = opentrackio_sample(move);
      for (const Bytes& packet :
           segments(encoding == 1 ? bytes_of(sample.dump()) : Json::to_cbor(sample), encoding, sequence))
        link.send(packet);
      return link.tracker->read(kPatience).value();
    });
  }
}

TEST(TenMoves, OpenVr) {
  set_stand_in({});
  const auto tracker = open_tracker("openvr://LHR-7");
  expect_marker_follows([&](const Move& move) {
    set_stand_in(move);
    return tracker->read(kPatience).value();
  });
}

TEST(TenMoves, Files) {
  expect_marker_follows(
      [](const Move& move) { return through_file("move.jsonl", "# Take 1\n" + opentrackio_sample(move).dump()); });
  expect_marker_follows([](const Move& move) {
    const glm::dmat3 axes = axes_of(move);
    const glm::dquat q = glm::quat_cast(glm::dmat3(axes[0], -axes[2], axes[1]));
    return through_file("groundtruth.txt", text("# poses\n1305031102.5 {} {} 1.5 {} {} {} {}\n", move.right,
                                                move.forward, q.x, q.y, q.z, q.w));
  });
  expect_marker_follows([](const Move& move) {
    const glm::dmat3 axes = axes_of(move);
    const glm::dquat q = glm::quat_cast(glm::dmat3(y_up(axes[0]), y_up(-axes[2]), y_up(axes[1])));
    return through_file(
        "odometry.csv",
        text("\xEF\xBB\xBFtimestamp, frame, x, y, z, qx, qy, qz, qw\r\n77.5, 000000, {}, 1.5, {}, {}, {}, {}, {}\r\n",
             move.right, -move.forward, q.x, q.y, q.z, q.w));
  });
}

TEST(Freed, ReadsAPacketFromAnotherImplementationAndSwapsAxes) {
  const Bytes packet{0xD1, 0xFF, 0xBC, 0x60, 0x00, 0x16, 0xC0, 0x00, 0xFF, 0xF0, 0x00, 0xFE, 0xCB, 0x60, 0x00,
                     0x00, 0x01, 0x01, 0xB5, 0x90, 0x00, 0x40, 0x00, 0x00, 0x15, 0x01, 0x11, 0x18, 0xA0};
  const TrackingSample sample = FreedDecoder(3, kStandardFreedAxes).decode(packet, 0).value();
  EXPECT_EQ(sample.pose, (Pose{{-1.2345, 0.000015625, 1.75025}, to_rotation({-135.25, 45.5, -0.125})}));
  EXPECT_EQ(sample.zoom, 16384);
  EXPECT_EQ(FreedDecoder(3, parse_freed_axes("z, -x, y, -pan, roll, tilt")).decode(packet, 0)->pose,
            (Pose{{1.75025, 1.2345, 0.000015625}, to_rotation({135.25, -0.125, 45.5})}));
  EXPECT_ERROR(parse_freed_axes("x,x,z,pan,tilt,roll"), "must be x, y and z");
}

TEST(Freed, RecordingSkipsBadPacketsAndOtherCameras) {
  const Link link("freed");
  Bytes damaged = freed_packet({});
  ++damaged[5];
  for (const Bytes& packet :
       {freed_packet({}), damaged, Bytes{0xD1}, Bytes{}, freed_packet({}, 2), freed_packet({.right = 2, .pan = 30})})
    link.send(packet);
  const TempFolder folder;
  const TrackerStatus status =
      record_tracker(*link.tracker, folder / "take.jsonl", false,
                     [](const TrackerStatus& now) { return now.counts.samples < 2 && now.seconds < 60; });
  EXPECT_EQ(status.counts.bad, 3);
  EXPECT_EQ(status.counts.ignored, 1);
  const std::vector<TrackingSample> samples = read_tracking(folder / "take.jsonl").samples;
  ASSERT_EQ(samples.size(), 2);
  EXPECT_EQ(samples[1].pose.position.x, 2);
  EXPECT_NEAR(to_angles(samples[1].pose.rotation).pan, 30, 1e-9);
}

TEST(OpenTrackIo, SurvivesLossReorderingDuplicatesAndRubbish) {
  int sequence = 7;
  EXPECT_THAT(segments(bytes_of(R"({"sourceNumber":1})"), 1, sequence).front(), testing::IsSupersetOf({0x57, 0xBB}));
  OpenTrackDecoder decoder(std::nullopt);
  const auto feed = [&](const std::vector<Bytes>& packets) {
    return std::ranges::count_if(packets, [&](const Bytes& packet) { return decoder.decode(packet, 0).has_value(); });
  };
  const Bytes payload = bytes_of(opentrackio_sample({}).dump());
  std::vector<Bytes> packets = segments(payload, 1, sequence);
  packets.erase(packets.begin() + 1);
  EXPECT_EQ(feed(packets), 0);
  packets = segments(payload, 1, sequence);
  std::ranges::reverse(packets);
  EXPECT_EQ(feed(packets), 1);
  EXPECT_EQ(feed(packets), 0);
  EXPECT_GT(decoder.counts.bad, 0);

  const int64_t bad = decoder.counts.bad;
  for (const char* words : {"{", "[1]", R"({"transforms": [{"translation": {"x": "1"}}]})", R"({"transforms": [7]})",
                            R"({"sourceNumber": 201, "transforms": [{}]})"}) {
    EXPECT_EQ(feed(segments(bytes_of(words), 1, sequence)), 0) << words;
  }
  EXPECT_EQ(feed(segments(Bytes(16000, 0x81), 2, sequence, 1484)), 0);
  packets = segments(payload, 1, sequence, 1484);
  ++packets[0][20];
  EXPECT_EQ(feed(packets), 0);
  EXPECT_EQ(decoder.counts.bad, bad + 7);
}

TEST(OpenTrackIo, DistortionInEitherDirectionIsMatched) {
  for (const bool distorts : {false, true}) {
    Json sample = opentrackio_sample({});
    sample["lens"].update(Json::parse(
        R"({"projectionOffset": {"x": 0.3, "y": -0.2}, "distortionOffset": {"x": 0.1, "y": 0.1}, "distortion": [{"radial": [2e-4, 5e-5]}]})"));
    if (distorts) sample["lens"]["distortion"][0]["model"] = "Brown-Conrady U-D";
    const TrackingSample read = OpenTrackReader().read(bytes_of(sample.dump()), false).tracking.value();
    const Lens lens = fit_to_width(OpenTrackReader().read(bytes_of(to_opentrackio(read)), false).tracking->lens.value(),
                                   {1920, 1080});
    for (const glm::dvec2 from : {glm::dvec2(0), glm::dvec2(14, 8), glm::dvec2(-9, 3)}) {
      const double r2 = glm::dot(from - 0.1, from - 0.1);
      const glm::dvec2 to = 0.1 + (from - 0.1) * (1 + 2e-4 * r2) / (1 + 5e-5 * r2);
      const glm::dvec2 ray = (distorts ? from : to) / 28.0;
      const auto [x, y] = lens.project(ray.x, ray.y);
      EXPECT_LT(glm::distance({x, y}, ((distorts ? to : from) + glm::dvec2(16.3, 8.8)) * 60.0 - 0.5), 0.1);
    }
  }
}

TEST(OpenTrackIo, ReadsItsMakersExamples) {
  REQUIRE_SHARED("samples/opentrackio");
  for (const char* name : {"complete_static", "complete_dynamic", "recommended_static", "recommended_dynamic"}) {
    const std::string content = read_file(shared_path(text("samples/opentrackio/{}_example.json", name)));
    EXPECT_TRUE(OpenTrackReader().read(bytes_of(content), false).tracking) << name;
  }
}

TEST(OpenTrackIo, AFileLinesUpByTimecodeOrElseFromItsStart) {
  std::string lines;
  for (int i = 0; i < 5; ++i) {
    Json sample = opentrackio_sample({.right = 1.0 * i});
    sample["timing"] = {{"sampleTimestamp", {{"seconds", 1718806554}, {"nanoseconds", 40000000 * i}}},
                        {"timecode", {{"hours", 1}, {"frames", i}}}};
    lines += sample.dump() + "\r\n";
  }
  const TempFolder folder;
  const auto file = folder.write("move.jsonl", lines + R"({"transforms": [{"trans)");
  EXPECT_NEAR(ClipTracking(file, {}, 1).at(0.02).sample.pose.position.x, 0.5, 1e-9);
  EXPECT_NEAR(ClipTracking(file, {.timecode = "01:00:00:02"}, 1).at(0.02).sample.pose.position.x, 2.5, 1e-9);
}

TEST(Trackers, SayWhatIsWrong) {
  EXPECT_ERROR(open_tracker("freed://:40000"), "names no address");
  EXPECT_ERROR(open_tracker("freed://127.0.0.1"), "needs a port");
  EXPECT_ERROR(open_tracker("freed://127.0.0.1:99999"), "from 0 to 65535");
  const Link link("freed");
  EXPECT_ERROR(open_tracker(link.tracker->address()), "cannot listen on 127.0.0.1");
  set_stand_in({}, 300);
  EXPECT_ERROR(open_tracker("openvr://LHR-1"), "SteamVR has: openvr://LHR-3 openvr://LHR-7");
  EXPECT_FALSE(open_tracker("openvr://LHR-7")->read(std::chrono::milliseconds(10)));
  set_stand_in({}, 200, 121);
  EXPECT_ERROR(open_tracker("openvr://LHR-7"), "No server");
  EXPECT_ERROR(through_file("odometry.csv", "Frame;X;Y;Z;QX;QY;QZ;QW\n0;0,1;0;0;1;0;0;0\n"), "use decimal points");
  const TempFolder folder;
  setenv("STAGEKEY_OPENVR", (folder / "absent.so").c_str(), 1);
  EXPECT_ERROR(open_tracker("openvr://"), "install SteamVR");
}

}  // namespace
}  // namespace stagekey::test
