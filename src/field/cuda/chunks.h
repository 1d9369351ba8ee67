#pragma once

#include <algorithm>
#include <cstdint>

#include "field/range.h"

namespace warpfuse::field {

/// The size that cuts a batch into about equal chunks of at most `limit`, which is a power of two.
inline int64_t chunk_size(int64_t n_samples, int64_t limit) {
  const int64_t even_share = ceil_div(n_samples, ceil_div(n_samples, limit));
  return std::min({n_samples, limit, round_up<int64_t>(even_share, 1024)});
}

template <class Visit>
void for_each_chunk(int64_t n_samples, int64_t limit, const Visit& visit) {
  for_pieces({0, n_samples}, chunk_size(n_samples, limit), visit);
}

}  // namespace warpfuse::field
