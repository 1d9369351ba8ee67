#pragma once

#include <algorithm>
#include <cstdint>

#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

/// Consecutive samples of a batch.
struct Chunk {
  int64_t first;
  int64_t count;

  /// An absent matrix stays absent.
  template <class T>
  MatrixView<T> of(MatrixView<T> matrix) const {
    return matrix.data == nullptr ? matrix : matrix.slice(0, first, count);
  }
};

/// Cuts a batch into chunks of about equal size, at most `limit`, which is a multiple of 1024.
template <class Visit>
void for_each_chunk(int64_t n_samples, int64_t limit, Visit&& visit) {
  const int64_t size = round_up<int64_t>(ceil_div(n_samples, ceil_div(n_samples, limit)), 1024);
  for (int64_t first = 0; first < n_samples; first += size)
    visit(Chunk{first, std::min(size, n_samples - first)});
}

}  // namespace warpfuse::field
