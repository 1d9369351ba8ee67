#include "go/gtp/handicap.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpfuse::go::gtp {
namespace {

int star_points(const Board& board) {
  const int shorter = std::min(board.width(), board.height());
  if (shorter < 7) return 0;
  const bool has_centre = shorter > 7 && board.width() % 2 == 1 && board.height() % 2 == 1;
  return has_centre ? 9 : 4;
}

/// The distance to the nearest stone, where the edge counts as one too, so that the first two lines come
/// last.
double openness(int point, const Board& board, const std::vector<Move>& stones) {
  const int width = board.width(), x = point % width, y = point / width;
  double room = 0.5 + std::min({x, y, width - 1 - x, board.height() - 1 - y});
  for (const Move& stone : stones)
    room = std::min(room, std::hypot(x - stone.point % width, y - stone.point / width));
  return room;
}

}  // namespace

std::vector<Move> fixed_handicap(const Board& board, int count) {
  const int width = board.width(), height = board.height();
  if (count < 2 || count > star_points(board)) {
    throw Error(
        fmt::format("invalid number of stones: a {}x{} board has {} star points, and a handicap is 2 or more",
                    width, height, star_points(board)));
  }
  const int left = width < 13 ? 2 : 3, right = width - 1 - left, centre = width / 2;
  const int top = height < 13 ? 2 : 3, bottom = height - 1 - top, middle = height / 2;
  std::vector<Move> stones;
  const auto add = [&](int x, int y) { stones.push_back({Color::kBlack, y * width + x}); };
  for (const auto& [x, y] : {std::pair(left, bottom),
                             {right, top},
                             {left, top},
                             {right, bottom},
                             {left, middle},
                             {right, middle},
                             {centre, top},
                             {centre, bottom}})
    add(x, y);
  const bool takes_centre = count > 4 && count % 2 == 1;
  stones.resize(takes_centre ? count - 1 : count);
  if (takes_centre) add(centre, middle);
  return stones;
}

std::vector<Move> free_handicap(const Board& board, int count) {
  if (count < 2 || count >= board.points())
    throw Error(fmt::format("invalid number of stones: it must be from 2 to {}", board.points() - 1));
  std::vector<Move> stones;
  if (star_points(board) > 0) stones = fixed_handicap(board, std::min(count, star_points(board)));
  std::vector<double> room(board.points());
  for (int point = 0; point < board.points(); ++point) room[point] = openness(point, board, stones);
  while (std::ssize(stones) < count) {
    const Move stone{Color::kBlack, static_cast<int>(std::ranges::max_element(room) - room.begin())};
    stones.push_back(stone);
    for (int point = 0; point < board.points(); ++point)
      room[point] = std::min(room[point], openness(point, board, {stone}));
  }
  return stones;
}

}  // namespace warpfuse::go::gtp
