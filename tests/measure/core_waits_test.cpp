#include "measure/core_waits.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <chrono>
#include <filesystem>
#include <latch>
#include <thread>
#include <vector>

namespace warpfuse::measure {
namespace {

TEST(CoreWaits, FourThreadsOnOneCoreMostlyWait) {
  if (!std::filesystem::exists("/proc/self/schedstat")) GTEST_SKIP() << "this system keeps no such count";
  constexpr int kThreads = 4;
  cpu_set_t one_core{};
  CPU_SET(sched_getcpu(), &one_core);
  std::latch pinned(kThreads);
  std::vector<std::jthread> spinners(kThreads);
  for (std::jthread& spinner : spinners) {
    spinner = std::jthread([&](const std::stop_token& stop) {
      EXPECT_EQ(sched_setaffinity(0, sizeof one_core, &one_core), 0);
      pinned.count_down();
      while (!stop.stop_requested()) continue;
    });
  }
  pinned.wait();

  CoreWaits waits;
  EXPECT_FALSE(waits.share_since_last());
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  // Three quarters, and more if the machine is busy.
  const double share = waits.share_since_last().value();
  EXPECT_GT(share, 0.6);
  EXPECT_LT(share, 1);
}

}  // namespace
}  // namespace warpfuse::measure
