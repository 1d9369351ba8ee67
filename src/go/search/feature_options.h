#pragma once

#include <algorithm>

#include "warpfuse/go/features.h"
#include "warpfuse/go/model_header.h"
#include "warpfuse/go/search_params.h"

namespace warpfuse::go {

/// How a search shows the network a position that is `depth` moves below its root.
inline FeatureOptions feature_options(const SearchParams& params, const ModelHeader& model, Color to_move,
                                      int depth) {
  const double advantage = params.playout_doubling_advantage;
  // Minus zero would have a key of its own in the cache.
  const bool is_behind = advantage != 0 && params.advantaged_player == opponent(to_move);
  const int history = params.ignores_history               ? 0
                      : params.ignores_history_before_root ? depth
                                                           : Position::kRecentMoves;
  return {.playout_doubling_advantage = static_cast<float>(is_behind ? -advantage : advantage),
          .draw_value_for_white = static_cast<float>(params.draw_value_for_white),
          .max_history = std::min(history, Position::kRecentMoves),
          .is_conservative_pass = params.is_conservative_pass && depth == 0,
          .has_passing_hacks = params.has_passing_hacks,
          .pass_alive_assumes_suicide = model.pass_alive_assumes_suicide};
}

}  // namespace warpfuse::go
