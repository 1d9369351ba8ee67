// How Winograd's F(5x5, 3x3) covers images of any sizes.
//
// Along one axis, 5 outputs take 7 products. The first product serves only the first output and the last only
// the last, so a tile that hangs over an edge does without one. A side of 19 then takes 27 products, 13 takes
// 19 and 9 takes 13, where F(4, 3) would take 30, 24 and 18.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace warpfuse::linalg {

struct ImageSize {
  int height;
  int width;
};

/// The images' points are numbered image after image, row by row.
class WinogradTiles {
 public:
  static constexpr int kOutputSide = 5;
  static constexpr int kInputSide = kOutputSide + 2;
  static constexpr int kProducts = kInputSide * kInputSide;
  /// Products that are first, inner or last along each axis are needed by the same tiles.
  static constexpr int kKinds = 9;

  struct Tile {
    ImageSize image;
    int64_t image_start;
    /// Of the first output, which may lie outside the image.
    int top;
    int left;
    /// Its row in the matrices of each kind of product. Tiles that need a product come before the others.
    std::array<int32_t, kKinds> rows;

    bool has_row(int y) const { return top + y >= 0 && top + y < image.height; }
    bool has_column(int x) const { return left + x >= 0 && left + x < image.width; }
    /// The number of the point that lies `y` below the first output and `x` to its right.
    int64_t point(int y, int x) const { return image_start + int64_t{top + y} * image.width + left + x; }
    int64_t row(int product) const { return rows[kind_of(product)]; }
  };

  static int64_t count(ImageSize image);

  explicit WinogradTiles(std::span<const ImageSize> images);

  int64_t size() const { return std::ssize(tiles_); }
  const Tile& operator[](int64_t index) const { return tiles_[index]; }
  int64_t tiles_needing(int product) const { return needing_[kind_of(product)]; }

 private:
  static constexpr int kind_along(int index) { return index == 0 ? 0 : index < kInputSide - 1 ? 1 : 2; }
  static constexpr int kind_of(int product) {
    return 3 * kind_along(product / kInputSide) + kind_along(product % kInputSide);
  }

  std::vector<Tile> tiles_;
  std::array<int32_t, kKinds> needing_{};
};

}  // namespace warpfuse::linalg
