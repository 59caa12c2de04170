#include "base/workers.h"

#include "base/machine.h"
#include "base/stopwatch.h"

namespace stagekey {
namespace {

// Waking a sleeping thread costs about as much as a task, so threads stay awake across the gaps within a frame.
constexpr double kAwakeMs = 0.3;

// Waits until `ready(value)`, yielding the core to anyone who has use for it.
template <class Ready>
int await(const std::atomic<int>& value, Ready ready) {
  const Stopwatch waited;
  for (;;) {
    const int now = value.load(std::memory_order_acquire);
    if (ready(now)) return now;
    if (waited.elapsed_ms() < kAwakeMs) {
      std::this_thread::yield();
    } else {
      value.wait(now);
    }
  }
}

}  // namespace

Workers::Workers(int threads) : shares_(threads > 0 ? threads : usable_cores()) {
  try {
    for (int worker = 1; worker < count(); ++worker) threads_.emplace_back([this, worker] { serve(worker); });
  } catch (...) {
    stop();
    throw;
  }
}

Workers::~Workers() { stop(); }

void Workers::stop() {
  stopping_ = true;
  ++loop_number_;
  loop_number_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(int tasks, const void* closure, Call call) {
  if (tasks <= 1 || count() == 1) {
    for (int task = 0; task < tasks; ++task) call(closure, task, 0);
    return;
  }
  closure_ = closure;
  call_ = call;
  unfinished_ = tasks;
  const auto boundary = [&](int worker) { return static_cast<int32_t>(int64_t{tasks} * worker / count()); };
  for (int worker = 0; worker < count(); ++worker) shares_[worker].left = Tasks{boundary(worker), boundary(worker + 1)};
  ++loop_number_;
  loop_number_.notify_all();
  drain(0);
  await(unfinished_, [](int left) { return left == 0; });
}

void Workers::serve(int worker) {
  for (int seen = 0; !stopping_;) {
    seen = await(loop_number_, [&](int number) { return number != seen; });
    drain(worker);
  }
}

// Takes its own share from the front, then the others' from the back.
void Workers::drain(int worker) {
  for (int offset = 0; offset < count(); ++offset) {
    std::atomic<Tasks>& share = shares_[(worker + offset) % count()].left;
    for (Tasks left = share.load(); left.begin < left.end;) {
      const Tasks rest = offset == 0 ? Tasks{left.begin + 1, left.end} : Tasks{left.begin, left.end - 1};
      if (!share.compare_exchange_weak(left, rest)) continue;
      call_(closure_, offset == 0 ? left.begin : rest.end, worker);
      if (--unfinished_ == 0) unfinished_.notify_one();
      left = rest;
    }
  }
}

}  // namespace stagekey
