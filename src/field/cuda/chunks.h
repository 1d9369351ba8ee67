#pragma once

#include <algorithm>
#include <cstdint>

#include "field/range.h"

namespace warpfuse::field {

/// Cuts a batch into chunks of about equal size, at most `limit`, which is a power of two.
template <class Visit>
void for_each_chunk(int64_t n_samples, int64_t limit, const Visit& visit) {
  const int64_t even_share = ceil_div(n_samples, ceil_div(n_samples, limit));
  for_pieces({0, n_samples}, std::min(limit, round_up<int64_t>(even_share, 1024)), visit);
}

}  // namespace warpfuse::field
