#include "linalg/cpu/blocking.h"

#include <algorithm>
#include <cstdlib>

#include "linalg/cpu/tile_product.h"

namespace warpfuse::linalg {
namespace {

// A packed piece of B and a block's sums share a core's second-level cache. Timed on a Xeon with 2 MiB of it,
// at 1024^3.
constexpr int64_t kPackedFloats = 128 << 10;
constexpr int64_t kMostRows = 1056;
constexpr int64_t kMostCols = 256;
// With few rows, the time goes to fetching B, which is quickest in long runs.
constexpr int64_t kMostColsOfFewRows = 2048;
constexpr int64_t kMostDepth = 1024;
// If B stays in place, each row of a step is a stream for the prefetcher, unless the rows lie close together.
// Timed on an EPYC with AVX2, at 1 to 48 x 4096 x 4096 and 512 x 512.
constexpr int64_t kMostRowsInPlace = 16;
constexpr int64_t kSpanInPlace = 32 << 10;
// The largest register block of multiply_tile.
constexpr int64_t kRowMultiple = 6;
constexpr int64_t kColMultiple = 4 * kLineFloats;
// Multiply-adds that take as long as waking a thread, some 10 microseconds.
constexpr double kLeastWork = 1 << 19;

/// Into equal parts, as near as multiples allow.
Cut cut(int64_t extent, int64_t parts, int64_t multiple) {
  return {extent, std::min(extent, round_up(ceil_div(extent, parts), multiple))};
}

/// Into more parts than it has, which must be longer than `multiple`.
Cut finer(const Cut& coarse, int64_t multiple) {
  return {coarse.extent, std::min(cut(coarse.extent, coarse.parts() + 1, multiple).size,
                                  round_up(coarse.size, multiple) - multiple)};
}

/// In multiply-adds, with what they could have done while an element is read or written.
double work_of_task(const Blocking& blocking) {
  constexpr double kElementWork = 16;
  const auto rows = static_cast<double>(blocking.m.size);
  const auto cols = static_cast<double>(round_up(blocking.n.size, kLineFloats));
  const auto depth = static_cast<double>(blocking.k.size);
  return rows * cols * depth + kElementWork * (rows * cols + (rows + cols) * depth);
}

bool keeps_threads_busy(int64_t tasks, int64_t threads) {
  return static_cast<double>(tasks) >= 0.9 * static_cast<double>(round_up(tasks, threads));
}

}  // namespace

Blocking blocking_of(const Problem& problem, Along b_grain, int threads) {
  const int64_t most_cols =
      problem.m <= kCpuStripRows && b_grain == Along::kColumn ? kMostColsOfFewRows : kMostCols;
  Blocking blocking{problem.batch,
                    cut(problem.m, ceil_div(problem.m, kMostRows), kRowMultiple),
                    cut(problem.n, ceil_div(problem.n, most_cols), kColMultiple),
                    {problem.k, problem.k}};

  // Cutting a task across its longest side adds the least traffic. k counts for less, since the sums of its
  // parts make a trip to memory and back.
  while (!keeps_threads_busy(blocking.tasks(), threads) && work_of_task(blocking) >= 2 * kLeastWork) {
    const int64_t rows = blocking.m.size > kRowMultiple ? blocking.m.size : 0;
    const int64_t cols = blocking.n.size > kColMultiple ? blocking.n.size : 0;
    const int64_t depth = blocking.tasks() < threads ? blocking.k.size / 4 : 0;
    if (depth > std::max({rows, cols, kLineFloats})) {
      blocking.k = finer(blocking.k, kLineFloats);
    } else if (rows > cols) {
      blocking.m = finer(blocking.m, kRowMultiple);
    } else if (cols > 0) {
      blocking.n = finer(blocking.n, kColMultiple);
    } else {
      break;
    }
  }

  blocking.leaves_b_in_place = problem.m <= kMostRowsInPlace && problem.b.type == Type::kF32 &&
                               problem.b.row_stride == 1 && problem.n % kLineFloats == 0;
  const int64_t fitting_depth = blocking.leaves_b_in_place
                                    ? kSpanInPlace / std::max(problem.n, std::abs(problem.b.col_stride))
                                    : kPackedFloats / round_up(blocking.n.size, kColMultiple);
  const int64_t most_depth = std::clamp(fitting_depth / kLineFloats * kLineFloats, kLineFloats, kMostDepth);
  const int64_t depth = std::max<int64_t>(blocking.k.size, 1);
  blocking.step_depth = cut(depth, ceil_div(depth, most_depth), kLineFloats).size;
  blocking.tasks_at_once = std::max<int64_t>(1, static_cast<int64_t>(kLeastWork / work_of_task(blocking)));
  return blocking;
}

}  // namespace warpfuse::linalg
