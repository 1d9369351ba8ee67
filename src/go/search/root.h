// What is different at the root: which moves are searched, and small nudges among nearly equal ones.
#pragma once

#include <array>

#include "go/search/graph.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go {

class AvoidedMoves {
 public:
  AvoidedMoves() = default;
  /// Throws ConfigError for a move that is not on the board.
  AvoidedMoves(std::span<const AvoidedMove> moves, const Board& board);

  bool forbids(Color player, int point, int depth) const { return depth < until_depth(player, point); }
  int until_depth(Color player, int point) const {
    return until_depths_[static_cast<int>(player)][point + 1];
  }

 private:
  std::array<std::array<int, kMaxPoints + 1>, 2> until_depths_{};
};

struct Root {
  /// Takes over the children of `earlier`, unless that is null. It is the same position.
  Root(const SearchRequest& request, const AvoidedMoves& avoided, std::shared_ptr<const NetOutput> evaluation,
       const Node* earlier, bool was_root);

  /// The network's, with every legal move.
  std::shared_ptr<const NetOutput> raw;
  /// Its output has only the moves that are searched.
  Node node;
  /// For each of those, the points that White is taken to gain by it.
  std::vector<double> ending_bonuses;
  /// Those that leave the position as it is, if moves that they make equal are searched only once.
  std::vector<int> symmetries = {0};
};

}  // namespace warpfuse::go
