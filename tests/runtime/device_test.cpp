#include "warpfuse/runtime/device.h"

#include <gmock/gmock.h>

#include <atomic>

#include "runtime/cpu.h"
#include "warpfuse/base/error.h"

namespace warpfuse {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Device, RefusesMalformedOptions) {
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", ""}) {
    EXPECT_THAT([&] { check({.device = name}); }, ThrowsMessage<ConfigError>(HasSubstr("cuda:N"))) << name;
  }
  EXPECT_THAT([] { check({.arch = "sm_61"}); }, ThrowsMessage<ConfigError>(HasSubstr("sm_75")));
  EXPECT_THROW(check({.device = "cpu", .arch = "sm_86"}), ConfigError);
  EXPECT_THROW(check({.threads = -1}), ConfigError);
  EXPECT_NO_THROW(check({.device = "cuda:3", .threads = 2, .arch = "sm_90a"}));
}

TEST(Device, NeverFallsBackFromAGpuThatWasAskedFor) {
  EXPECT_THROW(Device({.device = "cuda:999"}), DeviceError);
}

TEST(Device, AutoSaysWhatItChose) {
  const Device device;
  EXPECT_THAT(device.description(), HasSubstr(device.is_gpu() ? "cuda:0" : "because"));
  EXPECT_THAT(Device({.device = "cpu", .threads = 3}).description(), HasSubstr("3 threads"));
}

TEST(Device, FactsCoverMissingPiecesToo) {
  for (const char* name : {"cpu", "simd", "driver", "compiler", "kernel cache"}) {
    EXPECT_THAT(system_facts(), Contains(Field(&Fact::name, name)));
  }
}

TEST(ParallelFor, RunsEachTaskOnceAndNeverSharesAWorker) {
  constexpr int kThreads = 4;
  std::vector<int> runs(1000);
  std::atomic<int> busy[kThreads] = {};
  cpu::parallel_for(kThreads, std::ssize(runs), [&](int64_t index, int worker) {
    ASSERT_LT(worker, kThreads);
    EXPECT_EQ(busy[worker]++, 0);
    ++runs[index];
    --busy[worker];
  });
  EXPECT_THAT(runs, Each(1));
}

TEST(ParallelFor, PassesOnAnException) {
  const auto task = [](int64_t index, int /*worker*/) {
    if (index == 5) throw ShapeError("five");
  };
  EXPECT_THROW(cpu::parallel_for(3, 10, task), ShapeError);
}

}  // namespace
}  // namespace warpfuse
