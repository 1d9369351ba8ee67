#pragma once

#include "base/random_bits.h"

namespace warpfuse::field {

/// A job that fills `count` rows of a batch with random rows of a table. Tables of one length that are given
/// the same draws stay in step.
struct RandomRows {
  static constexpr const char* kName = "RandomRows";

  const float* table;
  uint64_t table_rows;
  int64_t cols;
  uint64_t seed;
  uint64_t first_draw;
  int64_t count;
  float* batch;

  WARPFUSE_INLINE void operator()(int64_t row) const {
    const float* drawn = table + random_bits(seed, first_draw + row) % table_rows * cols;
    for (int64_t col = 0; col < cols; ++col) batch[row * cols + col] = drawn[col];
  }
};

}  // namespace warpfuse::field
