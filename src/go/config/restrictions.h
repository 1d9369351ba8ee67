#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "warpfuse/go/search.h"

namespace warpfuse::go {

struct MoveList {
  Color player = Color::kBlack;
  std::set<int> points;
  int until_depth = 1;
};

/// Gathers a request's lists of moves to avoid or allow. Where several forbid a move, the deepest counts.
class Restrictions {
 public:
  void avoid(const MoveList& list) {
    for (const int point : list.points) forbid(list, point);
  }

  /// Returns false if the player already has such a list, since two would leave only what they share.
  [[nodiscard]] bool allow_only(const MoveList& list, const Board& board) {
    if (!restricted_.insert(list.player).second) return false;
    for (int point = kPass; point < board.points(); ++point)
      if (!list.points.contains(point)) forbid(list, point);
    return true;
  }

  std::vector<AvoidedMove> avoided() const {
    std::vector<AvoidedMove> moves;
    moves.reserve(depths_.size());
    for (const auto& [move, depth] : depths_) moves.push_back({{move.first, move.second}, depth});
    return moves;
  }

 private:
  void forbid(const MoveList& list, int point) {
    int& depth = depths_[{list.player, point}];
    depth = std::max(depth, list.until_depth);
  }

  std::map<std::pair<Color, int>, int> depths_;
  std::set<Color> restricted_;
};

}  // namespace warpfuse::go
