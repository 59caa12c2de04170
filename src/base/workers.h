#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace stagekey {

// Fork-join loops for work that forks a hundred times a frame, on cores that codecs also use.
// A loop ends when its tasks do, not when every thread has checked in, so a descheduled thread holds nobody up.
class Workers {
 public:
  // The caller counts as one of the threads. 0 means one for each usable core.
  explicit Workers(int threads);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  int count() const { return static_cast<int>(shares_.size()); }

  // Calls body(task, worker) for each task from 0 to `tasks`, and waits. The body must not throw.
  // Each worker starts on the same share of the range every time, so it tends to find its own data in cache.
  template <class Body>
  void run(int tasks, const Body& body) {
    run(tasks, &body,
        [](const void* closure, int task, int worker) { (*static_cast<const Body*>(closure))(task, worker); });
  }

 private:
  using Call = void (*)(const void* closure, int task, int worker);

  struct alignas(8) Tasks {
    int32_t begin = 0;
    int32_t end = 0;
  };
  struct alignas(64) Share {
    std::atomic<Tasks> left;
  };

  void run(int tasks, const void* closure, Call call);
  void serve(int worker);
  void drain(int worker);
  void stop();

  std::vector<Share> shares_;
  const void* closure_ = nullptr;
  Call call_ = nullptr;
  std::atomic<int> unfinished_ = 0;
  std::atomic<int> loop_number_ = 0;
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace stagekey
