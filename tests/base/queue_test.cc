#include "base/queue.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace stagekey {
namespace {

TEST(Queue, KeepsOrderAndNeverRunsFurtherAheadThanItsCapacity) {
  Queue<int> queue(2);
  std::atomic<int> pushed = 0;
  const std::jthread producer([&] {
    while (pushed < 1000 && queue.push(pushed)) ++pushed;
    queue.close();
  });
  int popped = 0;
  while (const std::optional<int> item = queue.pop()) {
    EXPECT_EQ(*item, popped++);
    EXPECT_LE(pushed, popped + 2);
  }
  EXPECT_EQ(popped, 1000);
}

TEST(Queue, ClosingFreesAWaitingProducerAndKeepsWhatWasQueued) {
  Queue<int> queue(1);
  queue.push(1);
  std::jthread producer([&] { EXPECT_FALSE(queue.push(2)); });
  queue.close();
  producer.join();
  EXPECT_EQ(queue.pop(), 1);
  EXPECT_EQ(queue.pop(), std::nullopt);
}

}  // namespace
}  // namespace stagekey
