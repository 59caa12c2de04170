#include "base/shared_library.h"

#include <dlfcn.h>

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

}  // namespace stagekey
