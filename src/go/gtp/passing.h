// The manners of passing. A search values a pass as if dead stones will be agreed on, and is happy to play on
// inside settled territory; an opponent may share neither view.
#pragma once

#include "go/gtp/settings.h"

namespace warpfuse::go::gtp {

/// Whether dead stones must be captured before a pass.
bool cleans_up(const Parameters& parameters, const Position& position);
/// Whether a pass is answered with a pass once nothing is left to play for.
bool passes_when_settled(const Parameters& parameters, const Position& position);

/// Whether the report, which has ownership, leaves no point in doubt, and the player to move loses nothing by
/// counting now.
bool is_settled(const Position& position, const SearchReport& report);

/// Sets of legal points that work towards capturing the opponent's dead stones, the most direct first.
std::vector<PointSet> cleanup_candidates(const Position& position, const SearchReport& report);
/// Whether a cleanup move costs no more than noise would explain. `before` is the search that chose to pass.
bool is_harmless(const Position& position, const MoveReport& cleanup, const SearchValues& before);

}  // namespace warpfuse::go::gtp
