#include "base/log.h"

#include <mutex>
#include <utility>

namespace stagekey {
namespace {

std::mutex log_mutex;
LogHandler log_handler;

void send(Severity severity, std::string_view message) {
  const std::scoped_lock lock(log_mutex);
  if (log_handler) log_handler(severity, message);
}

}  // namespace

void set_log_handler(LogHandler handler) {
  const std::scoped_lock lock(log_mutex);
  log_handler = std::move(handler);
}

void note(std::string_view message) { send(Severity::note, message); }
void warn(std::string_view message) { send(Severity::warning, message); }

}  // namespace stagekey
