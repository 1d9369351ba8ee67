#pragma once

#include <algorithm>
#include <cstdint>

#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

/// Consecutive samples, parameters or the like.
struct Range {
  int64_t first;
  int64_t count;

  int64_t end() const { return first + count; }
  /// Piece `index` when cut into pieces of `size`.
  Range piece(int64_t index, int64_t size) const {
    return {first + index * size, std::min(size, count - index * size)};
  }

  /// Those rows of `matrix`. A view that stands for no matrix stays one.
  template <class T>
  MatrixView<T> of(MatrixView<T> matrix) const {
    return matrix.data != nullptr ? matrix.slice(0, first, count) : matrix;
  }
};

/// Calls `visit(piece)` in order, on this thread.
template <class Visit>
void for_pieces(Range whole, int64_t size, const Visit& visit) {
  for (int64_t index = 0; index * size < whole.count; ++index) visit(whole.piece(index, size));
}

}  // namespace warpfuse::field
