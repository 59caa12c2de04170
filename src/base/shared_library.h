#pragma once

#include <string>

namespace stagekey {

// A library that is loaded only when it is wanted, and then stays loaded.
class SharedLibrary {
 public:
  // `purpose` completes "cannot load ...".
  SharedLibrary(const std::string& file, const std::string& purpose);

  // Throws if there is no such C function.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
};

// The path of a file in the running program's own folder.
std::string beside_program(const std::string& name);

}  // namespace stagekey
