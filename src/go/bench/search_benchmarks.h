#pragma once

#include "measure/registry.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go {

struct SearchSpeed {
  double visits_per_s;
  /// Of distinct positions, each of which became a node.
  double evaluations_per_s;
  double batches_per_s;
  int64_t visits;
  int64_t evaluations;

  double batch_size() const { return evaluations_per_s / batches_per_s; }
};

/// One search from an empty graph and an empty cache. The engine must have no other.
SearchSpeed time_search(Engine& engine, const SearchRequest& request);

/// go/NET/search/DESCENTS, for any synthetic network and any number in flight.
void register_search_benchmarks(measure::Registry& registry);

}  // namespace warpfuse::go
