// A graph soon outgrows the caches, and one thread at a time walks it. So with a fast network its cache
// misses bound the search, unless they overlap.
#pragma once

#include "go/search/graph.h"

namespace warpfuse::go {

inline void prefetch_node(const Node& node) {
  constexpr size_t kCacheLineBytes = 64;
  for (size_t offset = 0; offset < sizeof(Node); offset += kCacheLineBytes)
    __builtin_prefetch(reinterpret_cast<const char*>(&node) + offset);
}

inline void prefetch_lists(const Node& node) {
  __builtin_prefetch(node.edges.data());
  __builtin_prefetch(node.moves.data());
  __builtin_prefetch(node.bias);
}

/// What choosing among them and averaging them reads.
inline void prefetch_children(const Node& node) {
  for (const Edge& edge : node.edges) {
    if (edge.child == nullptr) continue;
    __builtin_prefetch(&edge.child->all);
    __builtin_prefetch(&edge.child->all.weight);
    __builtin_prefetch(&edge.child->edges);
  }
}

}  // namespace warpfuse::go
