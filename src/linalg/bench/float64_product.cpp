#include "linalg/bench/float64_product.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "linalg/number_types.h"

namespace warpfuse::linalg {
namespace {

constexpr double kFloatRounding = 0x1p-24;
constexpr double kDoubleRounding = 0x1p-53;
constexpr double kLeastNormalFloat = 0x1p-126;
// A sum of independent errors stays within this many times the root of their bounds' squares. That is seven
// standard deviations or more.
constexpr double kSpread = 4;

struct Estimate {
  double value;
  double error;
};

/// Broadcasts as NumPy does: the array's axes are the last of `index`.
double element(const ConstArray& array, std::span<const int64_t> index) {
  int64_t offset = 0;
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.shape[axis] > 1) offset += index.last(array.rank)[axis] * array.stride[axis];
  }
  return load_number(array.type, array.data, offset);
}

/// The products that one element sums.
struct Terms {
  std::vector<double> values;
  bool has_small_whole_factors = true;

  void add(double a, double b) {
    const auto is_small_whole = [](double x) { return std::abs(x) <= 4 && x == static_cast<int>(x); };
    has_small_whole_factors = has_small_whole_factors && is_small_whole(a) && is_small_whole(b);
    values.push_back(a * b);
  }
};

struct Sums {
  double total = 0;
  double magnitude = 0;
  double norm = 0;
  /// The largest magnitude of a sum of consecutive terms.
  double swing = 0;
  /// How many more terms have one sign than the other.
  double imbalance = 0;
};

Sums sums_of(std::span<const double> terms) {
  Sums sums;
  double lowest = 0;
  double highest = 0;
  for (const double term : terms) {
    sums.total += term;
    sums.magnitude += std::abs(term);
    sums.norm += term * term;
    sums.imbalance += static_cast<int>(term > 0) - static_cast<int>(term < 0);
    lowest = std::min(lowest, sums.total);
    highest = std::max(highest, sums.total);
  }
  sums.norm = std::sqrt(sums.norm);
  sums.swing = highest - lowest;
  sums.imbalance = std::abs(sums.imbalance);
  return sums;
}

/// Within a run of 128 terms, fp8 tensor cores drop all that lies 14 bits or more below the running sum's
/// first: from each term, and from the sum before and after each instruction.
double fp8_run_error(std::span<const double> terms) {
  constexpr size_t kRun = 128;
  double largest_sum = 0;
  for (size_t first = 0; first < terms.size(); first += kRun) {
    const Sums run = sums_of(terms.subspan(first, std::min(kRun, terms.size() - first)));
    largest_sum = std::max(largest_sum, std::min(run.magnitude, run.swing + run.norm / 2));
  }
  if (largest_sum == 0) return 0;
  const double quantum = std::exp2(std::ilogb(largest_sum) - 13);
  const auto cut_terms =
      std::ranges::count_if(terms, [&](double term) { return term / quantum != std::trunc(term / quantum); });
  return quantum * static_cast<double>(cut_terms + 2 * ceil_div<int64_t>(std::ssize(terms), 32));
}

Estimate sum_of(const Terms& terms, Type type, Math math) {
  const Sums sums = sums_of(terms.values);
  if (type == Type::kS8) return {static_cast<double>(static_cast<int32_t>(std::llround(sums.total))), 0};
  if (!std::isfinite(sums.total) || (terms.has_small_whole_factors && sums.magnitude < 0x1p24))
    return {sums.total, 0};

  const auto count = static_cast<double>(terms.values.size());
  // The norm allows for sums that take the terms in another order.
  const double largest_sum = std::min(sums.magnitude, sums.swing + sums.norm);
  const double rounding = std::min(count + 1, kSpread * std::sqrt(count)) * kFloatRounding * largest_sum;
  if (type == Type::kF32 && math == Math::kFp32) return {sums.total, rounding};

  // Tensor cores truncate, and those errors do not cancel: a last place of the sum for each instruction, and
  // a fraction of one for each term that no term of the other sign makes up for.
  const int passes = type == Type::kF32 && math == Math::kTf32x3 ? 3 : 1;
  const double instructions = std::ceil(count * bytes_of(type) / 32);
  const double truncation = passes * (2 * instructions + sums.imbalance / 2) * kFloatRounding * largest_sum;
  const double product_precision = type != Type::kF32 ? 0 : math == Math::kTf32 ? 0x1.01p-10 : 0x1.8p-20;
  const double products = product_precision * std::min(sums.magnitude, kSpread * sums.norm);
  return {sums.total, rounding + truncation + products + (is_fp8(type) ? fp8_run_error(terms.values) : 0)};
}

Estimate activated(Activation activation, Estimate input) {
  // No activation is steeper than GELU.
  constexpr double kSteepest = 1.13;
  // An approximate exponential and an approximate reciprocal.
  constexpr double kApproximation = 0x1p-20;
  const double x = input.value;
  const auto with_error = [&](double y, double magnitude) {
    return Estimate{
        y, kSteepest * input.error + kApproximation * magnitude + 4 * kLeastNormalFloat * (1 + std::abs(x))};
  };
  // The exponential turns the rounding of its scaled argument into a relative error.
  const auto exponential = [&](double y) { return with_error(y, std::abs(y) * (2 + std::max(-x, 0.0) / 4)); };
  switch (activation) {
    case Activation::kNone: break;
    case Activation::kReLU: return {x <= 0 ? 0 : x, x + input.error <= 0 ? 0 : input.error};
    case Activation::kGelu: return with_error(x * std::erfc(-x / std::numbers::sqrt2) / 2, std::abs(x));
    case Activation::kSiLU: return exponential(x / (1 + std::exp(-x)));
    case Activation::kMish: return exponential(x * std::tanh(std::log1p(std::exp(x))));
    case Activation::kSigmoid: return exponential(1 / (1 + std::exp(-x)));
    case Activation::kTanh: return with_error(std::tanh(x), std::min(2.0, 8 * std::abs(x)));
  }
  return input;
}

Expected finished(Estimate sum, const Epilogue& epilogue, const ConstArray& output, const Index& place) {
  const auto index = std::span(place).first(output.rank);
  double scale = epilogue.alpha;
  if (epilogue.row_scale) scale *= element(*epilogue.row_scale, index.first(output.rank - 1));
  if (epilogue.col_scale) scale *= element(*epilogue.col_scale, std::array{index.front(), index.back()});
  const double scaled = scale * sum.value;
  const double addend = epilogue.c && epilogue.beta != 0 ? epilogue.beta * element(*epilogue.c, index) : 0;
  const double bias = epilogue.bias ? element(*epilogue.bias, index) : 0;

  // At most: conversions of the sum and of two scales, three multiplications and two additions.
  const double roundings = 8 * (output.type == Type::kS32 ? kDoubleRounding : kFloatRounding);
  const double error =
      std::abs(scale) * sum.error + roundings * (std::abs(scaled) + std::abs(addend) + std::abs(bias));
  const Estimate result = activated(epilogue.activation, {scaled + addend + bias, error});
  return {result.value, std::isfinite(result.error) ? result.error : 0, output.type};
}

}  // namespace

bool Expected::admits(double result) const {
  if (std::isnan(value)) return is_integer(type) ? result == 0 : std::isnan(result);
  return round_to(type, value - error_bound) <= result && result <= round_to(type, value + error_bound);
}

Expected float64_element(const Gemm& gemm, const Index& index) {
  const int64_t matrix = gemm.d.rank == 3 ? index[0] : 0;
  const int64_t row = index[gemm.d.rank - 2];
  const int64_t col = index[gemm.d.rank - 1];
  Terms terms;
  for (int64_t k = 0; k < gemm.a.shape[gemm.a.rank - 1]; ++k)
    terms.add(element(gemm.a, std::array{matrix, row, k}), element(gemm.b, std::array{matrix, k, col}));
  return finished(sum_of(terms, gemm.a.type, gemm.math), gemm.epilogue, gemm.d, index);
}

Expected float64_element(const Conv2d& conv, const Index& index) {
  const auto [image, p, q, filter] = index;
  const auto& [stride, padding, dilation] = conv.stepping;
  Terms terms;
  for (int64_t r = 0; r < conv.filters.shape[1]; ++r) {
    for (int64_t s = 0; s < conv.filters.shape[2]; ++s) {
      const int64_t y = p * stride[0] - padding[0] + r * dilation[0];
      const int64_t x = q * stride[1] - padding[1] + s * dilation[1];
      const bool is_inside = y >= 0 && y < conv.input.shape[1] && x >= 0 && x < conv.input.shape[2];
      for (int64_t channel = 0; channel < conv.filters.shape[3]; ++channel) {
        terms.add(is_inside ? element(conv.input, Index{image, y, x, channel}) : 0,
                  element(conv.filters, Index{filter, r, s, channel}));
      }
    }
  }
  return finished(sum_of(terms, conv.input.type, conv.math), conv.epilogue, conv.output, index);
}

}  // namespace warpfuse::linalg
