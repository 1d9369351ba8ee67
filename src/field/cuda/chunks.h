#pragma once

#include <cstdint>

#include "field/range.h"

namespace warpfuse::field {

/// Cuts a batch into chunks of about equal size, at most `limit`, which is a multiple of 1024.
template <class Visit>
void for_each_chunk(int64_t n_samples, int64_t limit, const Visit& visit) {
  for_pieces({0, n_samples}, round_up<int64_t>(ceil_div(n_samples, ceil_div(n_samples, limit)), 1024), visit);
}

}  // namespace warpfuse::field
