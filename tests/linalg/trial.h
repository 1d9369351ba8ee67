// A product on random data, checked against float64:
//
//   EXPECT_TRUE(Trial(stream(), GemmCase{.m = 129, .n = 72, .k = 40, .b = kColumnMajor}).check());
//
//   Trial trial(stream(), ConvCase{.channels = 90});
//   for (const Tiling& tiling : tilings_of(device(), trial.problem()))
//     EXPECT_TRUE(trial.check(*make_plan(device(), trial.problem(), tiling)));
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <optional>
#include <utility>

#include "linalg/bench/float64_product.h"
#include "linalg/plan.h"
#include "test_array.h"

namespace warpfuse::linalg {

struct TermCase {
  Type type = Type::kF32;
  Storage storage;
};

/// C has the output's shape, and so has the bias but for the axes that it broadcasts. A GEMM's scales are
/// [batch, M] and [batch, N], and a convolution's [N, P, Q] and [K].
struct EpilogueCase {
  float alpha = 1;
  float beta = 1;
  std::optional<TermCase> c;
  /// C is the output itself, and `c` is ignored.
  bool is_in_place = false;
  std::optional<TermCase> bias;
  std::optional<TermCase> row_scale;
  std::optional<TermCase> col_scale;
  Activation activation = Activation::kNone;
};

/// A bias with a value for each column or filter.
constexpr TermCase column_bias(Type type = Type::kF32) { return {type, {.broadcast = ~kCols}}; }

struct GemmCase {
  using Arguments = Gemm;

  /// Without one, the arrays have two axes.
  std::optional<int64_t> batch;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  Type type = Type::kF16;
  /// If it differs from A's.
  std::optional<Type> b_type;
  Type d_type = Type::kF32;
  Math math = Math::kFp32;
  Storage a;
  Storage b;
  Storage d;
  EpilogueCase epilogue;
  /// Of A and B.
  Values values = Values::kUniform;
  uint32_t seed = 1;
};

struct ConvCase {
  using Arguments = Conv2d;

  int64_t images = 1;
  int64_t height = 9;
  int64_t width = 9;
  int64_t channels = 16;
  int64_t filters = 16;
  std::array<int64_t, 2> window = {3, 3};
  Stepping stepping;
  Type type = Type::kF16;
  Type d_type = Type::kF32;
  Math math = Math::kFp32;
  /// Of the input, the filters and the output.
  Storage a;
  Storage b;
  Storage d;
  EpilogueCase epilogue;
  Values values = Values::kUniform;
  uint32_t seed = 1;
};

/// Whether the device multiplies such inputs.
bool supports(const Device& device, Type type, Math math = Math::kFp32);

/// Brings sums of `k` uniform values to about 1, where activations bend and narrow types do not saturate.
float unit_alpha(Type type, int64_t k);

inline void run(Context& context, const Stream& stream, const Gemm& gemm) { context.gemm(stream, gemm); }
inline void run(Context& context, const Stream& stream, const Conv2d& conv) { context.conv2d(stream, conv); }

/// A check resets the output, runs the product, and fails if anything round the output has changed or an
/// element is wrong. It compares every element of a small product. Of a large one it compares a sample, and
/// those that seem not to have been written. Later checks of one trial reuse the first's float64 values.
template <class Case>
class Trial {
 public:
  using Arguments = typename Case::Arguments;

  Trial(const Stream& stream, const Case& given);

  /// Its arrays are on the device.
  const Arguments& arguments() const { return on_device_; }
  /// Of a convolution that goes image by image, the last image's.
  Problem problem() const;

  /// Through a new Context.
  ::testing::AssertionResult check();
  /// The plan's workspace starts as poison, and has guards too.
  ::testing::AssertionResult check(const Plan& plan);
  /// `work` queues the product on the trial's stream.
  ::testing::AssertionResult check(const std::function<void(const Arguments&)>& work);

 private:
  void choose_sample(std::mt19937& random);

  Stream stream_;
  /// The output is the first.
  std::deque<TestArray> arrays_;
  Arguments on_host_;
  Arguments on_device_;
  std::vector<std::pair<Index, Expected>> sample_;
};

extern template class Trial<GemmCase>;
extern template class Trial<ConvCase>;

}  // namespace warpfuse::linalg
