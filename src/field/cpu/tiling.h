// How the CPU divides a batch. Working memory holds one chunk, which all threads share; a thread takes a tile
// of it at a time through the whole model.
#pragma once

#include <cstdint>
#include <functional>

#include "field/range.h"
#include "linalg/cpu/flush_denormals.h"
#include "linalg/cpu/tile_product.h"
#include "runtime/cpu.h"

namespace warpfuse::field {

inline constexpr int64_t kTileRows = 4 * linalg::kTileRowMultiple;
inline constexpr int64_t kChunkRows = 688 * kTileRows;  // just over 2^16

inline void copy_matrix(MatrixView<const float> from, MatrixView<float> to) {
  for (int64_t i = 0; i < to.rows(); ++i) {
    for (int64_t j = 0; j < to.cols(); ++j) to(i, j) = from(i, j);
  }
}

/// cpu::parallel_for for arithmetic: it allocates nothing, and flushes denormals.
template <class Task>
void run_tasks(int threads, int64_t count, const Task& task) {
  const auto flushing = [&](int64_t index, int worker) {
    [[maybe_unused]] const linalg::FlushDenormals flush;
    task(index, worker);
  };
  cpu::parallel_for(threads, count, std::cref(flushing));
}

/// Calls `visit(piece, worker)` for each piece of `count` things, on up to `threads` threads.
template <class Visit>
void run_pieces(int threads, int64_t count, int64_t size, const Visit& visit) {
  run_tasks(threads, ceil_div(count, size), [&](int64_t index, int worker) {
    visit(Range{0, count}.piece(index, size), worker);
  });
}

}  // namespace warpfuse::field
