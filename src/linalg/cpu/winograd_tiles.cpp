#include "linalg/cpu/winograd_tiles.h"

#include "warpfuse/base/portable.h"

namespace warpfuse::linalg {
namespace {

constexpr int kSide = WinogradTiles::kOutputSide;

/// With two outputs or more to spare, the tiles hang over both ends.
int first_output(int extent) { return round_up(extent, kSide) - extent >= 2 ? -1 : 0; }

bool needs(const WinogradTiles::Tile& tile, int kind) {
  const std::array down{tile.has_row(0), true, tile.has_row(kSide - 1)};
  const std::array across{tile.has_column(0), true, tile.has_column(kSide - 1)};
  return down[kind / 3] && across[kind % 3];
}

}  // namespace

int64_t WinogradTiles::count(ImageSize image) {
  return int64_t{ceil_div(image.height, kSide)} * ceil_div(image.width, kSide);
}

WinogradTiles::WinogradTiles(std::span<const ImageSize> images) {
  int64_t image_start = 0;
  for (const ImageSize& image : images) {
    for (int top = first_output(image.height); top < image.height; top += kSide) {
      for (int left = first_output(image.width); left < image.width; left += kSide) {
        tiles_.push_back({image, image_start, top, left});
      }
    }
    image_start += int64_t{image.height} * image.width;
  }
  for (int kind = 0; kind < kKinds; ++kind) {
    auto last = static_cast<int32_t>(tiles_.size());
    for (Tile& tile : tiles_) tile.rows[kind] = needs(tile, kind) ? needing_[kind]++ : --last;
  }
}

}  // namespace warpfuse::linalg
