// Boards as text: X for Black, O for White, and a space or line break after each row.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "warpfuse/go/position.h"
#include "warpfuse/go/records.h"

namespace warpfuse::go {

inline Board board_of(std::string_view diagram) {
  const std::vector<std::string> rows = split(diagram, ' ');
  std::vector<Move> stones;
  int point = 0;
  for (const std::string& row : rows) {
    for (const char mark : row) {
      if (mark != '.') stones.push_back({mark == 'X' ? Color::kBlack : Color::kWhite, point});
      ++point;
    }
  }
  return {static_cast<int>(rows[0].size()), static_cast<int>(rows.size()), stones};
}

/// In the form of drawn() and to_string().
inline std::string lines(std::string diagram) {
  std::replace(diagram.begin(), diagram.end(), ' ', '\n');
  return diagram + '\n';
}

template <class Mark>
std::string drawn(const Board& board, Mark mark_of) {
  std::string text;
  for (int point = 0; point < board.points(); ++point) {
    text += mark_of(point);
    if ((point + 1) % board.width() == 0) text += '\n';
  }
  return text;
}

inline std::string drawn(const Owners& owners, const Board& board) {
  return drawn(board, [&](int point) { return "XO."[static_cast<int>(owners[point])]; });
}

inline std::vector<int> points_in(const Features& features, int plane) {
  std::vector<int> points;
  for (int point = 0; point < kMaxPoints; ++point)
    if ((features.points[point] >> plane & 1) != 0) points.push_back(point);
  return points;
}

}  // namespace warpfuse::go
