#include "linalg/bench/output_checks.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "linalg/number_types.h"

namespace warpfuse::linalg {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr int64_t kSide = 300;

/// The checks that fail once `spoil` has changed the right output. It is also given what was there before.
std::vector<std::string> failures(Type type, int64_t k,
                                  const std::function<void(std::byte* d, const std::byte* before)>& spoil) {
  const Stream stream(Device({"cpu"}));
  const Case subject{GemmShape{kSide, kSide, k}, type, type, usual_output(type)};
  const HostArrays inputs = random_arrays(subject, 1);
  DeviceArrays arrays(stream, subject, inputs);
  auto* d = static_cast<std::byte*>(arrays.buffers[kD].data());
  const auto compute = [&] {
    const std::vector<std::byte> before(d, d + arrays.buffers[kD].size_bytes());
    Context(stream.device()).gemm(stream, std::get<Gemm>(arrays.arguments));
    spoil(d, before.data());
  };
  std::vector<std::string> names;
  for (const measure::Check& check : check_output(stream, subject, inputs, arrays.buffers[kD], compute)) {
    if (!check.passed()) names.push_back(check.what);
  }
  return names;
}

TEST(OutputChecks, PassRightAnswers) {
  for (const Type type : {Type::kF16, Type::kF32, Type::kS8, Type::kE4m3})
    EXPECT_THAT(failures(type, 40, [](auto... /*untouched*/) {}), IsEmpty()) << name_of(type);
}

TEST(OutputChecks, DoNotTakeMinusOneForUnwritten) {
  int64_t minus_ones = 0;
  const auto count = [&](std::byte* d, const std::byte* /*before*/) {
    for (int64_t i = 0; i < kSide * kSide; ++i) minus_ones += load_number(Type::kS32, d, i) == -1 ? 1 : 0;
  };
  EXPECT_THAT(failures(Type::kS8, 2, count), IsEmpty());
  EXPECT_GT(minus_ones, 0);
}

TEST(OutputChecks, FindOneUnwrittenElement) {
  for (const Type type : {Type::kF16, Type::kS8}) {
    const int64_t bytes = bytes_of(usual_output(type));
    const auto skip = [&](std::byte* d, const std::byte* before) {
      std::memcpy(d + 12345 * bytes, before + 12345 * bytes, bytes);
    };
    EXPECT_THAT(failures(type, 40, skip), Contains("unwritten outputs")) << name_of(type);
  }
}

TEST(OutputChecks, FindAWrongLastCorner) {
  for (const double factor : {1.005, 0.995, double{NAN}}) {
    const auto scale = [&](std::byte* d, const std::byte* /*before*/) {
      store_number(Type::kF16, d, kSide * kSide - 1, factor * load_number(Type::kF16, d, kSide * kSide - 1));
    };
    EXPECT_THAT(failures(Type::kF16, 40, scale), ElementsAre("sampled output", "share of the sample"))
        << factor;
  }
}

TEST(CaseData, IsRealValuedAndCentred) {
  const HostArrays inputs =
      random_arrays({GemmShape{1000, 1000, 600}, Type::kF16, Type::kF16, Type::kF16}, 1);
  constexpr int64_t kCount = 600'000;
  double sum = 0;
  double squares = 0;
  for (int64_t i = 0; i < kCount; ++i) {
    sum += load_number(Type::kF16, inputs[kA].data(), i);
    squares += std::pow(load_number(Type::kF16, inputs[kA].data(), i), 2);
  }
  EXPECT_NEAR(sum / kCount, 0, 0.005);
  EXPECT_NEAR(squares / kCount, 1.0 / 3, 0.005);
  EXPECT_TRUE(inputs[kA] != inputs[kB]);
}

}  // namespace
}  // namespace warpfuse::linalg
