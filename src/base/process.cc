#include "base/process.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <fstream>
#include <string>

namespace stagekey {
namespace {

std::atomic<std::time_t> interrupted_at{0};

void on_interrupt(int number) {
  const std::time_t now = std::time(nullptr);
  std::time_t first = 0;
  // One request often arrives twice, from a parent and from the process group. A later one means it.
  if (!interrupted_at.compare_exchange_strong(first, now) && now - first > 1) _exit(128 + number);
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGXFSZ, &action, nullptr);
}

bool was_interrupted() { return interrupted_at != 0; }

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

// Not getrusage, whose figure can be the parent's from before the program started.
int64_t peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  int64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace stagekey
