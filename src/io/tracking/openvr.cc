#include "io/tracking/openvr.h"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <thread>

#include <glm/gtc/type_ptr.hpp>

#include "base/error.h"
#include "base/shared_library.h"

namespace stagekey {
namespace {

constexpr int32_t kBackgroundApplication = 3;
constexpr int32_t kStandingOrigin = 1;
constexpr int32_t kGenericTracker = 3;
constexpr int32_t kSerialNumber = 1002;
constexpr int32_t kTrackingWell = 200;
constexpr uint32_t kMostDevices = 64;
constexpr std::chrono::milliseconds kPollInterval{4};

struct DevicePose {
  std::array<float, 12> rows;
  std::array<float, 6> velocities;
  int32_t result;
  bool is_valid;
  bool is_connected;
};
static_assert(sizeof(DevicePose) == 80);

// The start of IVRSystem_022's table.
struct SystemTable {
  std::array<void*, 11> slots_0_to_10;
  void (*get_poses)(int32_t origin, float seconds_ahead, DevicePose* poses, uint32_t count);
  std::array<void*, 7> slots_12_to_18;
  int32_t (*get_class)(uint32_t device);
  bool (*is_connected)(uint32_t device);
  std::array<void*, 6> slots_21_to_26;
  uint32_t (*get_string)(uint32_t device, int32_t property, char* buffer, uint32_t size, int32_t* error);
};

std::string library_name() {
  if (const char* named = std::getenv("STAGEKEY_OPENVR")) return named;
  const char* home = std::getenv("HOME");
  const std::string steams =
      text("{}/.steam/steam/steamapps/common/SteamVR/bin/linux64/libopenvr_api.so", home ? home : "");
  std::error_code error;
  return std::filesystem::exists(steams, error) ? steams : "libopenvr_api.so";
}

class Session {
 public:
  Session() : library_(library_name(), "OpenVR; install SteamVR, or name its libopenvr_api.so in STAGEKEY_OPENVR") {
    shut_down_ = library_.find<void()>("VR_ShutdownInternal");
    const auto describe = library_.find<const char*(int32_t)>("VR_GetVRInitErrorAsEnglishDescription");
    const auto get_interface = library_.find<void*(const char*, int32_t*)>("VR_GetGenericInterface");
    int32_t error = 0;
    library_.find<uint32_t(int32_t*, int32_t, const char*)>("VR_InitInternal2")(&error, kBackgroundApplication,
                                                                                nullptr);
    if (error != 0) fail("cannot reach SteamVR, which must be running: {}", describe(error));
    system_ = static_cast<const SystemTable*>(get_interface("FnTable:IVRSystem_022", &error));
    if (system_ != nullptr) return;
    shut_down_();
    fail("this SteamVR does not offer IVRSystem_022: {}", describe(error));
  }
  ~Session() { shut_down_(); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  const SystemTable* operator->() const { return system_; }

 private:
  SharedLibrary library_;
  void (*shut_down_)() = nullptr;
  const SystemTable* system_ = nullptr;
};

class ViveTracker : public LiveTracker {
 public:
  explicit ViveTracker(std::string serial) : serial_(std::move(serial)) {
    const auto trackers = connected_trackers();
    if (serial_.empty() && trackers.size() == 1) serial_ = trackers.begin()->first;
    if (trackers.contains(serial_)) return;
    std::string found;
    for (const auto& [name, device] : trackers) found += " openvr://" + name;
    fail("{}. SteamVR has:{}", serial_.empty() ? "name one VIVE tracker" : "there is no VIVE tracker " + serial_,
         found.empty() ? " none" : found);
  }

  std::optional<TrackingSample> read(std::chrono::milliseconds timeout) override {
    const auto end = std::chrono::steady_clock::now() + timeout;
    do {
      std::this_thread::sleep_for(kPollInterval);
      if (const std::optional<Pose> pose = poll()) {
        ++counts_.samples;
        return TrackingSample{live_seconds(), kFromYUp * *pose * kFromYUp.inverse()};
      }
      ++counts_.bad;
      device_.reset();  // A tracker that comes back may have another index.
    } while (std::chrono::steady_clock::now() < end);
    return std::nullopt;
  }

  PacketCounts counts() const override { return counts_; }
  std::string address() const override { return "openvr://" + serial_; }

 private:
  std::map<std::string, uint32_t> connected_trackers() const {
    std::map<std::string, uint32_t> trackers;
    for (uint32_t device = 0; device < kMostDevices; ++device) {
      if (session_->get_class(device) != kGenericTracker || !session_->is_connected(device)) continue;
      std::array<char, 256> serial{};
      int32_t error = 0;
      session_->get_string(device, kSerialNumber, serial.data(), serial.size() - 1, &error);
      trackers.emplace(serial.data(), device);
    }
    return trackers;
  }

  std::optional<Pose> poll() {
    if (!device_) {
      const auto trackers = connected_trackers();
      if (!trackers.contains(serial_)) return std::nullopt;
      device_ = trackers.at(serial_);
    }
    std::array<DevicePose, kMostDevices> poses{};
    session_->get_poses(kStandingOrigin, 0, poses.data(), kMostDevices);
    const DevicePose& pose = poses[*device_];
    if (!pose.is_valid || !pose.is_connected || pose.result != kTrackingWell) return std::nullopt;
    const glm::dmat4x3 matrix = glm::transpose(glm::make_mat3x4(pose.rows.data()));
    return Pose{matrix[3], glm::normalize(glm::quat_cast(glm::dmat3(matrix)))};
  }

  Session session_;
  std::string serial_;
  std::optional<uint32_t> device_;
  PacketCounts counts_;
};

}  // namespace

std::unique_ptr<LiveTracker> open_vive_tracker(const std::string& serial) {
  return std::make_unique<ViveTracker>(serial);
}

}  // namespace stagekey
