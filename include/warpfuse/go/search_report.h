// What a search has found so far. Values are from White's side, and arrays are by point.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "warpfuse/go/search_params.h"

namespace warpfuse::go {

struct SearchValues {
  /// The chance of a win less that of a loss. KataGo's winrate is (1 + this) / 2.
  double win_minus_loss = 0;
  double no_result = 0;
  double lead = 0;
  /// Of the final score in self-play, and its standard deviation.
  double score = 0;
  double score_deviation = 0;
  double utility = 0;
};

struct VariationStep {
  int point = kPass;
  /// Of the position that it leads to, and of this way to it.
  int64_t visits = 0;
  int64_t edge_visits = 0;
};

struct MoveReport {
  int point = kPass;
  /// As in VariationStep. A move with no visits has the root's values.
  int64_t visits = 0;
  int64_t edge_visits = 0;
  double weight = 0;
  double edge_weight = 0;
  double prior = 0;
  SearchValues values;
  /// How much worse than `values` the move may be for its player: KataGo's LCBs are this far off.
  double utility_radius = 0;
  double winrate_radius = 0;
  /// The weight with which it should be played.
  double play_weight = 0;
  /// It starts with this move.
  std::vector<VariationStep> variation;
  /// The move that was searched in its place, on a symmetric board.
  std::optional<int> symmetry_of;
  std::vector<float> white_ownership;
  std::vector<float> ownership_deviation;
};

struct ReportOptions {
  /// Best first. Moves with no visits, by prior, make up the least number, where the rules allow.
  int most_moves = kMaxPoints + 1;
  int least_moves = 0;
  int variation_moves = 15;
  /// Each with its deviation. Otherwise those arrays are empty.
  bool wants_ownership = false;
  bool wants_moves_ownership = false;
};

struct SearchReport {
  int64_t visits = 0;
  /// The visits that this search added, and those of them for which the network ran.
  int64_t playouts = 0;
  int64_t evaluations = 0;
  /// The distinct positions in the graph.
  int64_t nodes = 0;
  double seconds = 0;
  double weight = 0;
  SearchValues values;
  std::vector<MoveReport> moves;
  std::vector<float> white_ownership;
  std::vector<float> ownership_deviation;

  /// The network's own view of the root. The next three are -1 for a network that lacks them.
  SearchValues raw;
  double raw_value_error = -1;
  double raw_score_error = -1;
  double raw_variance_time = -1;
  /// -1 for an illegal move. The pass is last.
  std::vector<float> policy;
};

/// Draws a point or kPass by the moves' play weights, at the temperature for this `turn` on a board of so
/// many `points`. With no move in the report it passes.
int choose_move(const SearchReport& report, const SearchParams& params, int turn, int points,
                std::mt19937_64& random);

}  // namespace warpfuse::go
