#pragma once

#include <span>
#include <vector>

#include "field/layout.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

/// The network's gradient over a part of a chunk, in the shape that the products write. Starts as zeros.
class CpuGradientSums {
 public:
  /// `layout` outlives it.
  CpuGradientSums(const Device& device, const ModelLayout& layout);

  /// Rows are padded to whole cache lines, and what lands on the padding is never read.
  MatrixView<float> weights(size_t layer) const { return weights_[layer]; }
  float* bias(size_t layer) const;

  /// Adds each of `parts` to `d_params`, in their order, and leaves zeros in them.
  static void collect(int threads, std::span<const CpuGradientSums> parts, float* d_params);

 private:
  const ModelLayout* layout_;
  Buffer<float> memory_;  // the biases, then the weights
  std::vector<MatrixView<float>> weights_;
};

}  // namespace warpfuse::field
