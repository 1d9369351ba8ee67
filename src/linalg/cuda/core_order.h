// The host reads this too.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::linalg {

/// Where a SharedMatrix of `cols` columns keeps an element.
WARPFUSE_INLINE uint32_t core_order_index(uint32_t row, uint32_t col, uint32_t cols) {
  return row / 8 * 8 * cols + col / 8 * 64 + row % 8 * 8 + col % 8;
}

}  // namespace warpfuse::linalg
