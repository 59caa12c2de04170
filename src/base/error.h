#pragma once

#include <format>
#include <stdexcept>
#include <string>
#include <string_view>

namespace stagekey {

// A job failed. The message is for the user and names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The request itself is wrong, whatever the files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

// std::vformat, compiled once: instantiating it in every file dominates build time.
std::string format_text(std::string_view pattern, std::format_args arguments);

template <class... Args>
std::string text(std::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_text(pattern.get(), std::make_format_args(arguments...));
}

template <class E = Error, class... Args>
[[noreturn]] void fail(std::format_string<const Args&...> pattern, const Args&... arguments) {
  throw E(text(pattern, arguments...));
}

}  // namespace stagekey
