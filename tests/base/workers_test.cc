#include "base/workers.h"

#include <gmock/gmock.h>

#include <chrono>
#include <latch>

namespace stagekey {
namespace {

TEST(Workers, RunEachTaskOnceInLoopAfterLoop) {
  for (const int threads : {1, 2, 7}) {
    Workers workers(threads);
    for (int loop = 0; loop < 300; ++loop) {
      std::vector<int> runs(loop % 23);
      workers.run(static_cast<int>(runs.size()), [&](int task, int) { ++runs[task]; });
      ASSERT_THAT(runs, testing::Each(1)) << threads << " threads";
    }
  }
}

TEST(Workers, AllWakeAfterAPauseWithTheirOwnNumbers) {
  Workers workers(3);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::latch all_here(3);
  std::vector<int> numbers(3);
  workers.run(3, [&](int task, int worker) {
    all_here.arrive_and_wait();
    numbers[task] = worker;
  });
  EXPECT_THAT(numbers, testing::UnorderedElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace stagekey
