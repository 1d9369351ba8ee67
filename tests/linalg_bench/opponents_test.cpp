// Opponents, on the simulated driver and cuBLASLt that CTest puts on the loader's path.
#include "linalg/bench/opponents.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "linalg/bench/cuda/library_search.h"
#include "linalg/bench/output_checks.h"
#include "measure/conditions.h"
#include "measure/harness.h"
#include "measure/simulated_machine.h"
#include "support/compiler.h"
#include "support/files.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::linalg {
namespace {

using measure::Cache;
using measure::Result;
using measure::Variant;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Opponents : public testing::CompilerTest {
 protected:
  void SetUp() override {
    CompilerTest::SetUp();
    if (IsSkipped()) return;
    ASSERT_EQ(Device().name(), "Simulated GPU") << "run this test through ctest";
  }

  static std::string failures_of_cublas(const Case& subject) {
    const Stream stream((Device()));
    const HostArrays inputs = random_arrays(subject, 1);
    DeviceArrays arrays(stream, subject, inputs);
    const Product product = product_of(arrays.arguments);
    const std::shared_ptr<const Plan> plan = cublas_opponent().plans(stream.device(), product).at(0);
    return measure::failures_among(check_output(stream, subject, inputs, arrays.buffers[kD],
                                                [&] { plan->run(stream, product.operands, nullptr); }));
  }

  /// It does 1e9 FLOPs.
  Variant variant(double call_s, measure::WorkloadMaker opponent) {
    return {.benchmark = {.unit = "TFLOP/s",
                          .work_per_call = 1e-3,
                          .prepare = taking(call_s),
                          .arithmetic = {"arithmetic", 1e9},
                          .opponent =
                              measure::Opponent{
                                  .name = "them", .prepare = std::move(opponent), .is_the_unit = true}},
            .device = Device()};
  }
  measure::WorkloadMaker taking(double call_s, bool is_right = true) {
    return [=, this](const Stream& /*stream*/, uint32_t /*seed*/) {
      return machine_.workload(call_s, is_right);
    };
  }

  measure::SimulatedMachine machine_;
  measure::Harness harness_{{}, [this](auto&&... /*any*/) { return machine_.timer(); }};
};

TEST_F(Opponents, CublasIsGivenEveryLayout) {
  constexpr Order kOrders[] = {Order::kRowMajor, Order::kColumnMajor};
  for (GemmShape shape :
       {GemmShape{5, 6, 7, 3}, {1, 6, 7}, {5, 1, 7, 2}, {5, 6, 1}, {1, 1, 7}, {1, 1, 1, 2}}) {
    for (int orders = 0; orders < 8; ++orders) {
      shape.a = kOrders[orders & 1];
      shape.b = kOrders[orders >> 1 & 1];
      shape.d = kOrders[orders >> 2];
      const Case subject{shape, Type::kF16, Type::kF16, Type::kF32, Math::kFp32, 0.5, 3};
      EXPECT_EQ(failures_of_cublas(subject), "") << to_string(problem_of(subject));
    }
  }
}

TEST_F(Opponents, CublasIsGivenEveryTypeAndItsEpilogues) {
  for (const Type type : {Type::kF16, Type::kBf16, Type::kF32, Type::kS8, Type::kE4m3, Type::kE5m2}) {
    for (const bool has_bias : {false, true}) {
      for (const Activation activation : {Activation::kNone, Activation::kReLU}) {
        const Case subject{GemmShape{5, 6, 7}, type,      type, usual_output(type), Math::kFp32, 1, 0,
                           has_bias,           activation};
        EXPECT_EQ(failures_of_cublas(subject), "") << to_string(problem_of(subject));
      }
    }
  }
}

TEST_F(Opponents, CublasSaysWhatItLacks) {
  const auto refusal = [](const Case& subject) { return [=] { failures_of_cublas(subject); }; };
  EXPECT_THAT(
      refusal({GemmShape{.m = 5, .n = 6, .k = 7, .b = Order::kRowMajor}, Type::kS8, Type::kS8, Type::kS32}),
      ThrowsMessage<Error>(HasSubstr("has no kernel")));
  EXPECT_THAT(refusal({GemmShape{5, 6, 7}, Type::kS8, Type::kS8, Type::kS32, Math::kFp32, 0.5}),
              ThrowsMessage<Error>(HasSubstr("whole numbers")));
  EXPECT_THAT(refusal({.shape = GemmShape{5, 6, 7}, .activation = Activation::kMish}),
              ThrowsMessage<Error>(HasSubstr("mish")));
  EXPECT_THAT(cublas_opponent().version(), ::testing::StartsWith("13.1.2 ("));
}

TEST_F(Opponents, AreFoundAmongPipsFolders) {
  const testing::TemporaryDirectory nvidia;
  create_directories(nvidia / "cuda_nvrtc/lib");
  create_directories(nvidia / "rival/lib");
  const std::filesystem::path any_library = os::SharedLibrary("libcublasLt.so.13").path();
  create_symlink(any_library, nvidia / "rival/lib/librival.so");
  const auto find = [] { return find_library("librival.so", "rival").path(); };
  EXPECT_THAT(find, ThrowsMessage<DeviceError>(HasSubstr("librival.so")));
  setenv("WARPFUSE_NVRTC_DIRS", (nvidia / "cuda_nvrtc/lib").c_str(), /*overwrite=*/1);
  EXPECT_EQ(find(), any_library);
  unsetenv("WARPFUSE_NVRTC_DIRS");
}

TEST_F(Opponents, EachVariantIsHeldAgainstOneWithItsCache) {
  std::vector<Variant> variants = {variant(1e-3, taking(2e-3)), variant(4e-3, taking(99)),
                                   variant(2e-3, taking(6e-3))};
  variants.back().cache = Cache::kCold;
  const std::vector<Result> results =
      measure::parse_run(measure::to_json({.results = harness_.run(variants)}), "").results;
  ASSERT_EQ(results.size(), 3);
  for (int i = 0; const double speedup : {2.0, 0.5, 3.0}) {
    EXPECT_EQ(results[i].unit, "x them");
    EXPECT_NEAR(results[i].samples.at(0), speedup, 1e-6);
    EXPECT_NEAR(results[i++].estimate.value().value, speedup, 1e-6);
  }
  EXPECT_NEAR(results[1].ratio.value().speedup.value, 0.25, 1e-6);
  EXPECT_NEAR(results[1].tflops.value(), 0.25, 1e-6);
  EXPECT_NEAR(results[1].opponent.value().tflops, 0.5, 1e-6);
  EXPECT_THAT(to_table(results), HasSubstr("0.25 TFLOP/s; them 2000.00 us, 0.5 TFLOP/s"));
}

TEST_F(Opponents, OneThatIsAbsentOrWrongLeavesOurOwnSpeed) {
  const measure::WorkloadMaker absent = [](auto&&... /*any*/) -> std::unique_ptr<measure::Workload> {
    throw DeviceError("not installed");
  };
  for (const auto& [opponent, note] :
       {std::pair{absent, "no them: not installed"}, {taking(1e-4, false), "no them: WRONG answer"}}) {
    const Result result = harness_.run(variant(2e-3, opponent));
    EXPECT_EQ(result.verified, true);
    EXPECT_EQ(result.unit, "TFLOP/s");
    EXPECT_NEAR(result.estimate.value().value, 0.5, 1e-6);
    EXPECT_THAT(measure::caveats(result), HasSubstr(note));
  }
}

TEST_F(Opponents, AWrongResultOfOursGetsNoRatio) {
  Variant wrong = variant(1e-3, taking(2e-3));
  wrong.benchmark.prepare = taking(1e-3, false);
  const Result result = harness_.run(wrong);
  EXPECT_FALSE(result.estimate || result.opponent.value().ratio);
  EXPECT_NEAR(result.opponent.value().call_us, 2000, 1e-3);
}

}  // namespace
}  // namespace warpfuse::linalg
