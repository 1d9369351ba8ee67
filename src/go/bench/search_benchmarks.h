#pragma once

#include "measure/registry.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go {

struct SearchSpeed {
  int64_t visits = 0;
  int64_t evaluations = 0;
  int64_t nodes = 0;
  int64_t batches = 0;
  double seconds = 0;

  SearchSpeed& operator+=(const SearchSpeed& other) {
    return *this = {visits + other.visits, evaluations + other.evaluations, nodes + other.nodes,
                    batches + other.batches, seconds + other.seconds};
  }

  double visits_per_s() const { return static_cast<double>(visits) / seconds; }
  double evaluations_per_s() const { return static_cast<double>(evaluations) / seconds; }
  double batches_per_s() const { return static_cast<double>(batches) / seconds; }
  double batch_size() const { return evaluations_per_s() / batches_per_s(); }
};

/// One search from an empty graph and an empty cache. The engine must have no other.
SearchSpeed time_search(Engine& engine, const SearchRequest& request);

/// go/NET/search/DESCENTS, for any synthetic network and any number in flight.
void register_search_benchmarks(measure::Registry& registry);

}  // namespace warpfuse::go
