#include "render/gl/context.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "render/gl/objects.h"

namespace stagekey::gl {
namespace {

template <class Function>
Function extension(const char* name) {
  const auto function = reinterpret_cast<Function>(eglGetProcAddress(name));
  if (function == nullptr) fail("cannot draw the set: no OpenGL driver with EGL was found");
  return function;
}

bool is_software_device(EGLDeviceEXT device) {
  const char* names = extension<PFNEGLQUERYDEVICESTRINGEXTPROC>("eglQueryDeviceStringEXT")(device, EGL_EXTENSIONS);
  return names != nullptr && std::string_view(names).find("EGL_MESA_device_software") != std::string_view::npos;
}

// Our own Mesa is there to draw in software, but its name would hide the system's, which drives AMD and Intel GPUs.
// The loader takes a library that is already open before it searches.
void prefer_system_mesa() {
  std::error_code error;
  if (!std::filesystem::exists("/dev/dri", error)) return;
  for (const std::string folder : {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64"}) {
    if (!std::filesystem::exists(folder + "/libEGL_mesa.so.0", error)) continue;
    for (const char* name : {"/libgbm.so.1", "/libEGL_mesa.so.0"}) dlopen((folder + name).c_str(), RTLD_LAZY);
    return;
  }
}

// GPUs first.
std::vector<EGLDeviceEXT> list_devices() {
  prefer_system_mesa();
  setenv("__EGL_VENDOR_LIBRARY_DIRS", "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d:" STAGEKEY_EGL_DRIVERS, 0);
  std::vector<EGLDeviceEXT> devices(32);
  EGLint count = 0;
  extension<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT")(devices.size(), devices.data(), &count);
  devices.resize(count);
  std::ranges::stable_partition(devices, [](EGLDeviceEXT device) { return !is_software_device(device); });
  return devices;
}

}  // namespace

Context::Context() {
  static const std::vector<EGLDeviceEXT> devices = list_devices();
  constexpr std::array<EGLint, 5> kVersion{EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
  for (EGLDeviceEXT device : devices) {
    // All contexts on a device share its display, so that is never terminated.
    display_ = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    if (!eglInitialize(display_, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API)) continue;
    context_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, kVersion.data());
    if (context_ == EGL_NO_CONTEXT) continue;
    const Current current(*this);
    device_name_ = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
    is_software_ = is_software_device(device);
    glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    return;
  }
  fail("cannot draw the set: no driver offers OpenGL 4.5 through EGL");
}

Context::~Context() { eglDestroyContext(display_, context_); }

Context::Current::Current(const Context& context) : display_(context.display_) {
  eglBindAPI(EGL_OPENGL_API);
  if (!eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context.context_)) {
    fail("the OpenGL context was lost (EGL error {:#x})", eglGetError());
  }
}

Context::Current::~Current() { eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }

}  // namespace stagekey::gl
