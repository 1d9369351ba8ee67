// 3x3 convolutions of small images, with zeros beyond their edges, in under a quarter of the multiplications.
#pragma once

#include <cstdint>

#include "linalg/cpu/packed_matrices.h"
#include "linalg/cpu/winograd_tiles.h"

namespace warpfuse::linalg {

/// A convolution has three phases. Each call runs on the calling thread, and the calls of one phase may run
/// at the same time. An image's result does not depend on the other images. Rounding errors are some ten
/// times those of a direct sum.
///
/// A point's channels are contiguous, and are read and written up to the next multiple of kLineFloats. What
/// the input holds past its last channel has no effect.
class WinogradConvolution {
 public:
  /// `weights` is [y][x][input][output].
  WinogradConvolution(const Device& device, const float* weights, int64_t inputs, int64_t outputs);

  int64_t size_bytes() const { return weights_.size_bytes(); }
  /// What the phases share, for up to this many tiles.
  int64_t scratch_floats(int64_t tiles) const;

  /// First, for each tile. `input` has a row for each point.
  void transform_input(const WinogradTiles& tiles, int64_t tile, MatrixView<const float> input,
                       float* scratch) const;
  /// Then for each product below WinogradTiles::kProducts.
  void multiply(const WinogradTiles& tiles, int product, float* scratch) const;
  /// Last, for each tile. `sums` gets its 5x5 outputs row by row; those outside the image mean nothing.
  void transform_output(const WinogradTiles& tiles, int64_t tile, const float* scratch,
                        MatrixView<float> sums) const;

 private:
  PackedMatrices weights_;
};

}  // namespace warpfuse::linalg
