#pragma once

#include <string>

namespace stagekey::gl {

// OpenGL 4.5 with no window: on a GPU if one has a driver, and otherwise in software.
class Context {
 public:
  Context();
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // The calling thread may use OpenGL while this lives.
  class Current {
   public:
    explicit Current(const Context& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    void* display_;
  };

  const std::string& device_name() const { return device_name_; }
  bool is_software() const { return is_software_; }

 private:
  void* display_ = nullptr;
  void* context_ = nullptr;
  std::string device_name_;
  bool is_software_ = false;
};

}  // namespace stagekey::gl
