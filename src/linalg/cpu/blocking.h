// How the CPU cuts a product into tasks.
#pragma once

#include <cstdint>

#include "linalg/cpu/runs.h"

namespace warpfuse::linalg {

/// Rows of A that are multiplied at a time: a multiple of every register block's.
inline constexpr int64_t kCpuStripRows = 48;

/// One of m, n and k, cut into parts.
struct Cut {
  int64_t extent;
  /// Of every part but the last.
  int64_t size;

  int64_t parts() const { return extent == 0 ? 1 : ceil_div(extent, size); }
  int64_t size_of(int64_t part) const { return std::min(size, extent - part * size); }
};

/// A task makes the sums of a block of D over one part of k. If k has several parts, there are fewer than two
/// blocks' worth of such sums for each thread.
struct Blocking {
  int64_t batch;
  Cut m;
  Cut n;
  Cut k;
  /// Of the piece of B that a task packs at a time. It is at most 1024, so that a step's sums of s8 products
  /// are exact in fp32.
  int64_t step_depth;
  /// B already has the form that packing would give it, and A has too few rows to repay a copy.
  bool leaves_b_in_place;
  /// How many tasks are worth a thread's while.
  int64_t tasks_at_once;

  int64_t blocks() const { return batch * m.parts() * n.parts(); }
  int64_t tasks() const { return blocks() * k.parts(); }
};

/// `b_grain` is kRow if B's neighbours in memory are neighbours in k.
Blocking blocking_of(const Problem& problem, Along b_grain, int threads);

}  // namespace warpfuse::linalg
