// The epilogue makes a pass for each of its parts over a piece of the block that stays in the first-level
// cache, so that one loop for each type and one for each activation serve all their combinations.
#include "linalg/cpu/finish.h"

#include <algorithm>
#include <span>

#include "linalg/cpu/exponential.h"
#include "linalg/epilogue.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

constexpr int64_t kPieceValues = 512;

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

/// `runs` runs of `length` values.
template <class Real>
void finish_piece(const Problem& problem, const Operands& operands, const Place& start, Along along,
                  const Runs<const std::byte>& sums, int64_t runs, int64_t length) {
  alignas(64) Real values[kPieceValues];
  alignas(64) Real given[kPieceValues];
  const int64_t count = runs * length;
  widen(sums, row_major(values, runs, length));
  if (problem.has_alpha) {
    for (int64_t i = 0; i < count; ++i) values[i] *= operands.alpha;
  }
  for (const Term term : {kScale, kOtherScale, kAddend, kBias}) {
    const std::optional<Layout>& layout = problem.terms[term];
    if (!layout) continue;
    widen(runs_of(operands.terms[term], *layout, start, along), row_major(given, runs, length));
    if (term == kScale || term == kOtherScale) {
      for (int64_t i = 0; i < count; ++i) values[i] *= given[i];
    } else {
      const Real weight = term == kAddend ? operands.beta : 1;
      for (int64_t i = 0; i < count; ++i) values[i] += weight * given[i];
    }
  }
  activate_all(problem.activation, std::span(values, count));
  narrow(row_major<const Real>(values, runs, length), runs_of(operands.d, problem.d, start, along));
}

void finish_block(const Problem& problem, const Operands& operands, const Place& corner, const void* sums,
                  const Layout& sums_layout, int64_t rows, int64_t cols) {
  const auto finish_one = problem.d.type == Type::kS32 ? finish_piece<double> : finish_piece<float>;
  const Along along = quickest_way(problem.d, rows, cols);
  const bool by_rows = along == Along::kRow;
  const int64_t runs = by_rows ? rows : cols;
  const int64_t length = by_rows ? cols : rows;
  const int64_t runs_at_once = std::max<int64_t>(1, kPieceValues / length);
  for (int64_t run = 0; run < runs; run += runs_at_once) {
    for (int64_t done = 0; done < length; done += kPieceValues) {
      const int64_t row = by_rows ? run : done;
      const int64_t col = by_rows ? done : run;
      finish_one(problem, operands, {corner.matrix, corner.row + row, corner.col + col}, along,
                 runs_of(sums, sums_layout, {0, row, col}, along), std::min(runs_at_once, runs - run),
                 std::min(kPieceValues, length - done));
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
