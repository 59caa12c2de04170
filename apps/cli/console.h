#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/stopwatch.h"
#include "cli/arguments.h"
#include "io/download.h"

// Results go to standard output. Progress, notes and errors go to standard error.
namespace stagekey::cli {

using Json = nlohmann::ordered_json;

struct ConsoleOptions {
  bool json = false;
  bool quiet = false;
};

void declare_console_options(Arguments& arguments, ConsoleOptions& options);

// Starts showing the library's warnings and, unless quiet, its notes and progress.
void start_console(const ConsoleOptions& options);

void print_result(std::string_view line);
void print_json(const Json& result);
void print_message(std::string_view line);
void print_error(std::string_view message);

// One line with speed and time left: redrawn on a terminal, and otherwise printed now and then.
class ProgressBar {
 public:
  // Counts are shown divided by `scale`, as `unit`.
  ProgressBar(std::string label, std::string unit, double scale = 1);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(int64_t done, std::optional<int64_t> total);

 private:
  std::string label_;
  std::string unit_;
  double scale_;
  Stopwatch clock_;  // From the first update, so that starting up does not skew the speed.
  std::optional<int64_t> first_done_;
  double shown_at_ms_ = 0;
};

// A bar for the model's download, which Ctrl-C cancels.
DownloadProgress download_progress();

}  // namespace stagekey::cli
