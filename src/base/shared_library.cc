#include "base/shared_library.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"

namespace stagekey {

SharedLibrary::SharedLibrary(const std::string& file, const std::string& purpose)
    : handle_(dlopen(file.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) fail("cannot load {} ({})", purpose, dlerror());
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("a library lacks the function {} ({})", name, dlerror());
  return address;
}

std::string beside_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace stagekey
