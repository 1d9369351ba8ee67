#include "linalg/bench/output_checks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "linalg/bench/float64_product.h"
#include "linalg/number_types.h"
#include "runtime/cpu.h"

namespace warpfuse::linalg {
namespace {

using measure::Check;
using Bytes = std::vector<std::byte>;

// An element of these is a NaN or, in an integer, -1.
constexpr std::byte kSpoiled{0xFF};
// About a second of one core.
constexpr int64_t kSampledTerms = 1 << 25;
constexpr int64_t kFewestSamples = 128;
constexpr int64_t kMostSamples = 4096;

Bytes output_over(std::byte filling, const Stream& stream, RawBuffer& output,
                  const std::function<void()>& compute) {
  Bytes bytes(output.size_bytes(), filling);
  output.upload(stream, bytes);
  compute();
  output.download(stream, bytes);
  return bytes;
}

/// The elements that are all kSpoiled in `first` and, if there is a `second`, all zeros in that.
int64_t count_kept(Type type, const Bytes& first, const Bytes* second = nullptr) {
  const auto count = [&]<class Word>(Word /*word*/) {
    const auto* ones = reinterpret_cast<const Word*>(first.data());
    const auto* zeros = second != nullptr ? reinterpret_cast<const Word*>(second->data()) : nullptr;
    int64_t kept = 0;
    for (size_t i = 0; i < first.size() / sizeof(Word); ++i)
      kept += ones[i] == -1 && (zeros == nullptr || zeros[i] == 0);
    return kept;
  };
  return bytes_of(type) == 1 ? count(int8_t{}) : bytes_of(type) == 2 ? count(int16_t{}) : count(int32_t{});
}

/// The corners, where tiles are partly filled, and then places at random.
std::vector<Index> sample_of(const Array& output, int64_t count) {
  std::mt19937_64 random(count);
  std::vector<Index> sample(count);
  for (int64_t i = 0; i < count; ++i) {
    for (int axis = 0; axis < output.rank; ++axis) {
      const int64_t last = output.shape[axis] - 1;
      sample[i][axis] = i < 1 << output.rank ? (i >> axis & 1) * last
                                             : std::uniform_int_distribution<int64_t>(0, last)(random);
    }
  }
  return sample;
}

/// Its limit is as far as an admissible result lies on that side.
Check check_element(double result, const Expected& expected, double slack) {
  const double side = result > expected.value ? 1 : -1;
  const double furthest = round_to(expected.type, expected.value + side * slack * expected.error_bound);
  return {"sampled output", side * (result - expected.value), side * (furthest - expected.value)};
}

}  // namespace

std::vector<Check> check_output(const Stream& stream, const Case& subject, const HostArrays& inputs,
                                RawBuffer& output, const std::function<void()>& compute, double slack) {
  Bytes results = output_over(kSpoiled, stream, output, compute);
  int64_t unwritten = count_kept(subject.d, results);
  // -1 may be the answer, but then it is over zeros too.
  if (unwritten > 0 && is_integer(subject.d)) {
    const Bytes over_zeros = output_over(std::byte{0}, stream, output, compute);
    unwritten = count_kept(subject.d, results, &over_zeros);
  }

  ByRole<void*> memory;
  for (int role = 0; role < kRoleCount; ++role) memory[role] = const_cast<std::byte*>(inputs[role].data());
  memory[kD] = results.data();
  const Arguments arguments = arguments_of(subject, memory);
  const Array& d = output_of(arguments);
  const std::vector<Index> sample =
      sample_of(d, std::clamp(kSampledTerms / problem_of(subject).k, kFewestSamples, kMostSamples));
  std::vector<Check> checks(sample.size());
  cpu::parallel_for(cpu::available_threads(), std::ssize(sample), [&](int64_t i, int /*worker*/) {
    const int64_t offset =
        std::inner_product(d.stride.begin(), d.stride.end(), sample[i].begin(), int64_t{0});
    const Expected expected =
        std::visit([&](const auto& call) { return float64_element(call, sample[i]); }, arguments);
    checks[i] = check_element(load_number(d.type, d.data, offset), expected, slack);
  });
  const auto badness = [](const Check& check) {
    return std::pair(!check.passed(), std::isnan(check.error) ? INFINITY : check.error);
  };
  const auto wrong = std::ssize(checks) - std::ranges::count_if(checks, &Check::passed);
  return {std::ranges::max(checks, {}, badness),
          {"share of the sample", static_cast<double>(wrong) / static_cast<double>(checks.size()), 0},
          {"unwritten outputs", static_cast<double>(unwritten), 0}};
}

}  // namespace warpfuse::linalg
