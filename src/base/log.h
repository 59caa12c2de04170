#pragma once

#include <functional>
#include <string_view>

namespace stagekey {

enum class Severity { note, warning };
using LogHandler = std::function<void(Severity, std::string_view)>;

// The library prints nothing itself: messages go to the front end's handler, one at a time, or nowhere.
void set_log_handler(LogHandler handler);
void note(std::string_view message);
void warn(std::string_view message);

}  // namespace stagekey
