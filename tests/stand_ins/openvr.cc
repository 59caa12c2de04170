// Stands in for libopenvr_api.so, to its documented layout. Device 0 is a headset, and 3 and 7 are trackers.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>

namespace {

std::array<float, 12> tracker_rows{};
int32_t tracking_result = 200;
int32_t start_error = 0;

void get_poses(int32_t origin, float /*seconds_ahead*/, uint8_t* poses, uint32_t count) {
  std::memset(poses, 0, 80 * count);
  uint8_t* pose = poses + 80 * 7;
  std::memcpy(pose, tracker_rows.data(), 48);
  std::memcpy(pose + 72, &tracking_result, 4);
  pose[76] = origin == 1;
  pose[77] = 1;
}

int32_t get_class(uint32_t device) { return device == 3 || device == 7 ? 3 : device == 0; }
bool is_connected(uint32_t device) { return get_class(device) != 0; }

uint32_t get_string(uint32_t device, int32_t property, char* buffer, uint32_t size, int32_t* error) {
  *error = 0;
  return std::snprintf(buffer, size, property == 1002 ? "LHR-%u" : "model %u", device) + 1;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void stand_in_set(const float* rows, int32_t result, int32_t error) {
  std::memcpy(tracker_rows.data(), rows, 48);
  tracking_result = result;
  start_error = error;
}

uint32_t VR_InitInternal2(int32_t* error, int32_t application, const char* /*information*/) {
  *error = application == 3 ? start_error : 108;
  return 1;
}

void VR_ShutdownInternal() {}
const char* VR_GetVRInitErrorAsEnglishDescription(int32_t error) { return error == 121 ? "No server" : "Other"; }

void* VR_GetGenericInterface(const char* name, int32_t* error) {
  static std::array<void*, 31> table{};
  table[11] = reinterpret_cast<void*>(get_poses);
  table[19] = reinterpret_cast<void*>(get_class);
  table[20] = reinterpret_cast<void*>(is_connected);
  table[27] = reinterpret_cast<void*>(get_string);
  *error = std::string_view(name) == "FnTable:IVRSystem_022" ? 0 : 105;
  return *error == 0 ? table.data() : nullptr;
}
}
#pragma GCC visibility pop
