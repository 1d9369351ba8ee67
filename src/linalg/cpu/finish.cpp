// The epilogue makes a pass for each of its parts over a run of values that stays in the first-level cache,
// so that one loop for each type and one for each activation serve all their combinations.
#include "linalg/cpu/finish.h"

#include <algorithm>

#include "linalg/cpu/exponential.h"
#include "linalg/epilogue.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

constexpr int64_t kLongestRun = 512;

template <Activation Kind, class Real>
void activate_all(std::span<Real> values) {
  for (Real& value : values) value = activate<Kind, HostFunctions>(value);
}

template <class Real>
void activate_all(Activation activation, std::span<Real> values) {
  switch (activation) {
    case Activation::kNone: return;
    case Activation::kReLU: return activate_all<Activation::kReLU>(values);
    case Activation::kGelu: return activate_all<Activation::kGelu>(values);
    case Activation::kSiLU: return activate_all<Activation::kSiLU>(values);
    case Activation::kMish: return activate_all<Activation::kMish>(values);
    case Activation::kSigmoid: return activate_all<Activation::kSigmoid>(values);
    case Activation::kTanh: return activate_all<Activation::kTanh>(values);
  }
}

template <class Real>
void finish_run(const Problem& problem, const Operands& operands, const Place& start, Along along,
                const Run<const std::byte>& sums, int64_t count) {
  alignas(64) Real values[kLongestRun];
  alignas(64) Real given[kLongestRun];
  widen(sums, std::span(values, count));
  if (problem.has_alpha) {
    for (int64_t i = 0; i < count; ++i) values[i] *= operands.alpha;
  }
  for (const Term term : {kScale, kOtherScale, kAddend, kBias}) {
    const std::optional<Layout>& layout = problem.terms[term];
    if (!layout) continue;
    widen(run_of(operands.terms[term], *layout, start, along), std::span(given, count));
    if (term == kScale || term == kOtherScale) {
      for (int64_t i = 0; i < count; ++i) values[i] *= given[i];
    } else {
      const Real weight = term == kAddend ? operands.beta : 1;
      for (int64_t i = 0; i < count; ++i) values[i] += weight * given[i];
    }
  }
  activate_all(problem.activation, std::span(values, count));
  narrow(std::span<const Real>(values, count), run_of(operands.d, problem.d, start, along));
}

void finish_block(const Problem& problem, const Operands& operands, const Place& corner, const void* sums,
                  const Layout& sums_layout, int64_t rows, int64_t cols) {
  const auto finish_one = problem.d.type == Type::kS32 ? finish_run<double> : finish_run<float>;
  const Along along = quickest_way(problem.d, rows, cols);
  const bool by_rows = along == Along::kRow;
  const int64_t length = by_rows ? cols : rows;
  for (int64_t line = 0; line < (by_rows ? rows : cols); ++line) {
    for (int64_t done = 0; done < length; done += kLongestRun) {
      const int64_t row = by_rows ? line : done;
      const int64_t col = by_rows ? done : line;
      finish_one(problem, operands, {corner.matrix, corner.row + row, corner.col + col}, along,
                 run_of(sums, sums_layout, {0, row, col}, along), std::min(kLongestRun, length - done));
    }
  }
}

}  // namespace
}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::linalg {

HWY_EXPORT(finish_block);

void finish(const Problem& problem, const Operands& operands, const Place& corner,
            MatrixView<const float> sums) {
  HWY_DYNAMIC_DISPATCH(finish_block)
  (problem, operands, corner, sums.data, {Type::kF32, 0, sums.stride[0], sums.stride[1]}, sums.rows(),
   sums.cols());
}

void finish(const Problem& problem, const Operands& operands, const Place& corner,
            MatrixView<const int32_t> sums) {
  HWY_DYNAMIC_DISPATCH(finish_block)
  (problem, operands, corner, sums.data, {Type::kS32, 0, sums.stride[0], sums.stride[1]}, sums.rows(),
   sums.cols());
}

}  // namespace warpfuse::linalg
#endif
