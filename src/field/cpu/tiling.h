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

/// An odd number of cache lines, which spreads a tile's columns over all of the cache's sets. On an AMD EPYC,
/// 7 trained networks 64 wide a few per cent faster than 3 or 4, with AVX2 and with AVX-512.
inline constexpr int64_t kTileRows = 7 * linalg::kLineFloats;
inline constexpr int64_t kMaxChunkRows = round_up<int64_t>(1 << 16, kTileRows);
inline constexpr int64_t kTasksPerThread = 16;
/// The floats that all tasks' sums of the gradient may take, beyond one for each thread.
inline constexpr int64_t kMaxSums = 1 << 26;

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

/// Calls `visit(tile, worker)` for each tile of `rows` samples. A thread takes several in a row, so that what
/// it prefetches is its own.
template <class Visit>
void run_tiles(int threads, int64_t rows, const Visit& visit, int64_t tasks_per_thread = kTasksPerThread) {
  const int64_t task_rows = round_up(ceil_div(rows, threads * tasks_per_thread), kTileRows);
  run_pieces(threads, rows, task_rows, [&](Range piece, int worker) {
    for_pieces(piece, kTileRows, [&](Range tile) { visit(tile, worker); });
  });
}

}  // namespace warpfuse::field
