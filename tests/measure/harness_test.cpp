#include "measure/harness.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "measure/cuda/probe_programs.h"
#include "measure/diagnosis.h"
#include "measure/registry.h"
#include "support/backends.h"
#include "support/compiler.h"
#include "warpfuse/base/error.h"
#include "warpfuse/base/portable.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::measure {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> selected(const std::vector<std::string>& patterns) {
  Registry registry;
  for (const char* name : {"a/x/2^1", "a/y/2^1", "a/y/cpu", "b/x/2^2"}) registry.add(Benchmark{.name = name});
  std::vector<std::string> names;
  for (const Benchmark& benchmark : registry.select(patterns)) names.push_back(benchmark.name);
  return names;
}

TEST(Registry, SelectsByShellPatterns) {
  EXPECT_EQ(selected({}).size(), 4);
  EXPECT_THAT(selected({"a/*"}), ElementsAre("a/x/2^1", "a/y/2^1", "a/y/cpu"));
  EXPECT_THAT(selected({"b/*", "?/x/2^[12]"}), ElementsAre("b/x/2^2", "a/x/2^1"));
  EXPECT_THROW(selected({"a/*", "c/*"}), ConfigError);
}

TEST(Registry, ALastComponentChoosesTheCodePath) {
  EXPECT_THAT(selected({"a/*/sm_75"}), ElementsAre("a/x/2^1/sm_75", "a/y/2^1/sm_75"));
  EXPECT_THAT(selected({"a/*/cpu"}), ElementsAre("a/y/cpu"));
  EXPECT_THAT(selected({"b/x/2^2/cpu"}), ElementsAre("b/x/2^2/cpu"));
}

constexpr int kThreads = 256;
constexpr int64_t kCount = 100 * kThreads + 7;
const Options kQuick{.seconds = 0.02};

/// Writes each index as a float. The wrong kind rounds its blocks down, which is faster.
class Counting final : public Workload {
 public:
  Counting(const Stream& stream, bool is_right)
      : stream_(stream),
        blocks_(kCount / kThreads + (is_right ? 1 : 0)),
        values_(stream, std::vector<float>(kCount, NAN)) {
    if (!stream.device().is_gpu()) return;
    kernel_ =
        stream.device().gpu().load({"count", R"(extern "C" __global__ void count(float* values, long long n) {
      if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) values[i] = i;
    })"});
  }

  void run(int64_t call) override {
    EXPECT_EQ(call, calls_++);
    if (kernel_) return kernel_.launch(stream_, blocks_, kThreads, values_.data(), kCount);
    for (int64_t i = 0; i < std::min(kCount, blocks_ * kThreads); ++i)
      values_.data()[i] = static_cast<float>(i);
  }

  std::vector<Check> verify() override {
    double error = 0;
    for (double i = 0; const float value : values_.download(stream_)) error += std::abs(value - i++);
    return {{"values", error, 0}};
  }

 private:
  Stream stream_;
  int64_t blocks_;
  Buffer<float> values_;
  cuda::Kernel kernel_;
  int64_t calls_ = 0;
};

class HarnessTest : public testing::BackendTest {
 protected:
  Variant counting(bool is_right, Cache cache = Cache::kHot) const {
    const auto prepare = [=](const Stream& own, uint32_t /*seed*/) {
      return std::make_unique<Counting>(own, is_right);
    };
    return {is_right ? "right" : "wrong",
            {.name = "count",
             .unit = "values/s",
             .work_per_call = kCount,
             .prepare = prepare,
             .bytes = 4 * kCount},
            device(),
            cache};
  }

  Harness harness_{kQuick};
};
WARPFUSE_ON_EVERY_BACKEND(HarnessTest);

TEST_P(HarnessTest, GivesASpeedWithItsSamplesAndItsReasons) {
  for (const Cache cache : {Cache::kHot, Cache::kCold}) {
    const Result result = harness_.run(counting(true, cache));
    EXPECT_EQ(result.verified, true);
    EXPECT_EQ(result.cache, cache == Cache::kHot ? "hot" : "cold");
    // The median of an even number of rates is not quite the rate of their median time.
    EXPECT_LE(result.estimate.value().low, kCount / result.call_us * 1e6 * (1 + 1e-12));
    EXPECT_GE(result.estimate.value().high, kCount / result.call_us * 1e6 * (1 - 1e-12));
    EXPECT_GE(result.samples.size(), 6);
    EXPECT_EQ(result.readings.size(), result.samples.size());
    EXPECT_EQ(result.call_cycles.has_value(), device().is_gpu());
    EXPECT_GT(result.share_of_ceiling.at("memory"), 0);
    EXPECT_NE(result.why.value().diagnosis, "");
    EXPECT_EQ(result.why.value().kernels.size(), device().is_gpu() ? 1 : 0);
  }
}

TEST_P(HarnessTest, AWrongKernelGetsNoSpeedAloneOrInAComparison) {
  const std::vector<Result> second_is_wrong = harness_.run(std::vector{counting(true), counting(false)});
  const std::vector<Result> first_is_wrong = harness_.run(std::vector{counting(false), counting(true)});
  for (const Result& wrong : {harness_.run(counting(false)), second_is_wrong[1], first_is_wrong[0]}) {
    EXPECT_EQ(wrong.verified, false);
    EXPECT_FALSE(wrong.estimate || wrong.ratio || wrong.why);
    EXPECT_EQ(wrong.call_us, 0);
    EXPECT_THAT(wrong.samples, IsEmpty());
  }
  for (const Result& right : {second_is_wrong[0], first_is_wrong[1]})
    EXPECT_TRUE(right.estimate && !right.ratio);
}

TEST_P(HarnessTest, ABenchmarkWithNoCheckGetsNoSpeed) {
  struct Unchecked final : Workload {
    void run(int64_t /*call*/) override {}
    std::vector<Check> verify() override { return {}; }
  };
  Variant variant = counting(true);
  variant.benchmark.prepare = [](const Stream&, uint32_t) { return std::make_unique<Unchecked>(); };
  EXPECT_FALSE(harness_.run(variant).estimate);
}

TEST_P(HarnessTest, TimesAndComparesAnyCallables) {
  Counting work(stream(), true);
  int64_t calls = 0;
  const Subject unchecked{"unchecked", [&] { work.run(calls++); }};
  const Subject checked{"checked", unchecked.call, [&] { return work.verify(); }};
  const Result alone = time(stream(), unchecked, kQuick);
  EXPECT_EQ(alone.unit, "us");
  EXPECT_EQ(alone.estimate.value().value, alone.call_us);
  EXPECT_FALSE(alone.verified.has_value());

  const std::vector<Result> both = compare(stream(), {unchecked, checked}, kQuick);
  EXPECT_EQ(both[1].variant, "checked");
  EXPECT_EQ(both[1].verified, true);
  EXPECT_TRUE(!both[0].ratio && both[1].ratio);
}

TEST(Subjects, AreRefusedIfTheyMakeNoSense) {
  const Stream stream(Device({"cpu"}));
  const Subject idle{"idle", [] {}};
  EXPECT_THROW(time(stream, {"no call"}), ConfigError);
  EXPECT_THROW(time(stream, {.call = idle.call, .unit = "GB/s"}), ConfigError);
  EXPECT_THROW(time(stream, idle, {.seconds = NAN}), ConfigError);
  EXPECT_THROW(compare(stream, {idle}), ConfigError);
}

TEST(Diagnosis, NamesWhatHoldsAKernelBack) {
  const auto diagnose = [](KernelReport kernel) {
    kernel.us = kernel.us > 0 ? kernel.us : 100;
    kernel.occupancy = kernel.occupancy > 0 ? kernel.occupancy : 0.5;
    return diagnose_kernel(kernel, {.peak_flops_per_s = 100, .peak_bytes_per_s = 10});
  };
  EXPECT_THAT(diagnose({.flops_per_s = 80, .bytes_per_s = 1}), HasSubstr("bound by arithmetic, at 80%"));
  EXPECT_THAT(diagnose({.flops_per_s = 8, .bytes_per_s = 9}), HasSubstr("bound by memory, at 90%"));
  EXPECT_THAT(diagnose({.flops_per_s = 8}), HasSubstr("near no ceiling"));
  EXPECT_THAT(diagnose({.waves = 7.53, .tail_share = 1 - 7.53 / 8}), HasSubstr("7.53 waves lose up to 6%"));
  EXPECT_THAT(diagnose({.spilled_bytes = 48, .occupancy = 0.125, .occupancy_limit = "registers"}),
              AllOf(HasSubstr("spills 48 bytes"), HasSubstr("limited by registers")));
  EXPECT_THAT(diagnose({.us = 3}), HasSubstr("so short"));
}

TEST(Diagnosis, BlamesTheLongestKernelOrTheHost) {
  Result result{.call_us = 100,
                .why = Explanation{.kernels = {{.name = "a", .us = 20}, {.name = "b", .us = 80}}}};
  EXPECT_THAT(diagnose_call(result), HasSubstr("b (80% of"));
  result.call_us = 400;
  EXPECT_THAT(diagnose_call(result), HasSubstr("only 25% of the call"));
}

class ProbeTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(ProbeTest);

TEST_P(ProbeTest, Compiles) {
  const std::string log = compile({probe_program("")}).front().log;
  // Its reads must be in flight together, four registers each.
  EXPECT_GE(cuda::resources_of("read_zeros", log, 0).registers, 16) << log;
  EXPECT_GT(cuda::resources_of("mark_clocks", log, 0).registers, 0) << log;
}

}  // namespace
}  // namespace warpfuse::measure
