#include "go/net/cpu/group.h"

#include <algorithm>

namespace warpfuse::go {
namespace {

using linalg::ImageSize, linalg::WinogradTiles;

WinogradTiles tiles_of(std::span<const Features> boards) {
  std::vector<ImageSize> sizes(boards.size());
  std::ranges::transform(boards, sizes.begin(), size_of);
  return WinogradTiles(sizes);
}

}  // namespace

Group::Group(std::span<const Features> features, std::span<Logits> results)
    : boards(features), logits(results), starts{0}, tiles(tiles_of(features)) {
  for (int16_t board = 0; const Features& position : boards) {
    for (int y = 0; y < position.height; ++y) {
      for (int x = 0; x < position.width; ++x) {
        points.push_back({board, static_cast<int8_t>(x), static_cast<int8_t>(y)});
      }
    }
    starts.push_back(std::ssize(points));
    ++board;
  }
}

std::vector<int64_t> group_sizes(std::span<const Features> batch, int64_t most_tiles, int64_t teams) {
  const auto tiles_in = [&](size_t board) { return WinogradTiles::count(size_of(batch[board])); };
  int64_t tiles_left = 0;
  for (size_t board = 0; board < batch.size(); ++board) tiles_left += tiles_in(board);
  const int64_t groups = round_up(ceil_div(tiles_left, most_tiles), teams);

  std::vector<int64_t> sizes;
  for (size_t next = 0; next < batch.size();) {
    const int64_t fair_share = ceil_div(tiles_left, std::max<int64_t>(groups - std::ssize(sizes), 1));
    const size_t first = next;
    int64_t tiles = 0;
    while (next < batch.size() && tiles < fair_share && tiles + tiles_in(next) <= most_tiles) {
      tiles += tiles_in(next++);
    }
    sizes.push_back(static_cast<int64_t>(next - first));
    tiles_left -= tiles;
  }
  return sizes;
}

}  // namespace warpfuse::go
