#pragma once

#include <string>
#include <vector>

#include "base/log.h"

namespace stagekey::test {

// Collects the library's notes and warnings while it lives.
class LogCapture {
 public:
  LogCapture() {
    set_log_handler([this](Severity, std::string_view message) { messages.emplace_back(message); });
  }
  ~LogCapture() { set_log_handler({}); }
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;

  std::vector<std::string> messages;
};

}  // namespace stagekey::test
