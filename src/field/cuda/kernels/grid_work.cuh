// A grid, level by level. Its cost is the number of memory sectors it touches, not its arithmetic, so each
// block stays on one level. A level that fits is served from shared memory, some ten times faster than L2
// answers random accesses. Larger ones are taken in order, so that the one or two in flight stay in L2.
//
// Generated before this file: Grid, a GridPart; Features.
#pragma once

namespace warpfuse::field {

using Number = Features::Number;
using Cell = Grid::Cell<Number>;
using Entry = Grid::Entry;
constexpr int kDims = Grid::kDims;
constexpr int kPerLevel = Grid::kPerLevel;

/// Samples that a thread has in flight, as far as its 64 registers allow.
constexpr int kTermBytes = Cell::kCorners * kPerLevel * sizeof(Number);
constexpr int kInFlight = kTermBytes <= 32 ? 4 : kTermBytes <= 64 ? 2 : 1;

constexpr int kSides = Grid::kSides;

WARPFUSE_INLINE int first_col_of(int level) { return Grid::kFirstCol + level * kPerLevel; }

/// The block's job and its range of samples, which starts at a multiple of the warp size.
struct Work {
  int job, begin, end;

  WARPFUSE_INLINE Work(const GridArguments& arguments, int n_samples) {
    const int length = round_up(ceil_div(n_samples, arguments.parts), kWarpSize);
    job = arguments.first_job + blockIdx.x / arguments.parts;
    begin = blockIdx.x % arguments.parts * length;
    end = min(begin + length, n_samples);
  }
};

/// Compiles `body` twice, so that its loop holds only the kind of indexing that `level` uses.
template <class Body>
WARPFUSE_INLINE void with_known_indexing(const GridLevel& level, Body&& body) {
  unrolled<0, 2>([&]<int Hashed>() {
    GridLevel known = level;
    known.hashed = Hashed;
    if (level.hashed == Hashed) body(known);
  });
}

}  // namespace warpfuse::field
