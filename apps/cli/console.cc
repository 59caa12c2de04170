#include "cli/console.h"

#include <algorithm>
#include <iostream>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/log.h"
#include "base/process.h"

namespace stagekey::cli {
namespace {

std::mutex console_mutex;
bool is_quiet = false;
bool is_bar_showing = false;

constexpr std::string_view kEraseLine = "\r\033[K";

void erase_bar() {
  if (std::exchange(is_bar_showing, false)) std::cerr << kEraseLine;
}

void print_line(std::ostream& stream, std::string_view line) {
  const std::scoped_lock lock(console_mutex);
  erase_bar();
  stream << line << '\n' << std::flush;
}

std::string clock_time(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  return whole < 3600 ? text("{}:{:02}", whole / 60, whole % 60)
                      : text("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void declare_console_options(Arguments& arguments, ConsoleOptions& options) {
  arguments.heading("Reporting");
  arguments.flag("--json", "Print the result as JSON", options.json);
  arguments.flag("-q,--quiet", "Show no progress or notes", options.quiet);
}

void start_console(const ConsoleOptions& options) {
  is_quiet = options.quiet;
  set_log_handler([](Severity severity, std::string_view message) {
    if (severity == Severity::warning) print_message(text("stagekey: warning: {}", message));
    if (severity == Severity::note && !is_quiet) print_message(text("stagekey: {}", message));
  });
}

void print_result(std::string_view line) { print_line(std::cout, line); }
void print_json(const Json& result) { print_result(result.dump(2, ' ', false, Json::error_handler_t::replace)); }
void print_message(std::string_view line) { print_line(std::cerr, line); }
void print_error(std::string_view message) { print_message(text("stagekey: error: {}", message)); }

ProgressBar::ProgressBar(std::string label, std::string unit, double scale)
    : label_(std::move(label)), unit_(std::move(unit)), scale_(scale) {}

ProgressBar::~ProgressBar() {
  const std::scoped_lock lock(console_mutex);
  erase_bar();
}

void ProgressBar::update(int64_t done, std::optional<int64_t> total) {
  if (!first_done_) {
    first_done_ = done;
    clock_ = {};
  }
  const bool redraws = is_terminal(stderr);
  const double now_ms = clock_.elapsed_ms();
  // A log gets a line after a second, and then ever more rarely.
  const double pause_ms = redraws ? 100 : std::clamp(shown_at_ms_, 1000.0, 60000.0);
  if (is_quiet || now_ms - shown_at_ms_ < pause_ms) return;
  shown_at_ms_ = now_ms;

  const auto scaled = [&](int64_t count) { return static_cast<double>(count) / scale_; };
  const double speed = scaled(done - *first_done_) * 1000 / now_ms;
  std::string line = text("{:.0f} {}, {:.1f}/s", scaled(done), unit_, speed);
  if (total && *total >= done && speed > 0) {
    constexpr int64_t kCells = 16;
    line = text("[{:<{}}] {:.0f}/{:.0f} {}, {:.1f}/s, {} left", std::string(done * kCells / *total, '#'), kCells,
                scaled(done), scaled(*total), unit_, speed, clock_time(scaled(*total - done) / speed));
  }
  if (!redraws) return print_message(text("{} {}", label_, line));
  const std::scoped_lock lock(console_mutex);
  // The label is cut so that the line fits 80 columns: one that wraps cannot be redrawn.
  std::cerr << text("{}{:.20} {}", kEraseLine, label_, line);
  is_bar_showing = true;
}

DownloadProgress download_progress() {
  return [bar = std::make_shared<ProgressBar>("model", "MB", 1e6)](int64_t done, int64_t total) {
    if (was_interrupted()) fail("interrupted");
    bar->update(done, total);
  };
}

}  // namespace stagekey::cli
