// Which moves deserve to be played, as opposed to searched.
#pragma once

#include "go/search/explorer.h"

namespace warpfuse::go {

struct PlayWeight {
  double weight = 0;
  /// Of the utility for the move's player: its lower confidence bound, and how far below the mean that is.
  double bound = 0;
  double radius = 0;
};

/// For each of a node's edges.
std::vector<PlayWeight> play_weights(const Explorer& explorer, const Node& node);

}  // namespace warpfuse::go
