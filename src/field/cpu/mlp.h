// The multilayer perceptron on one tile of samples. It knows neither where its inputs come from nor what
// judges its outputs.
#pragma once

#include <vector>

#include "field/cpu/tiling.h"
#include "field/layout.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

/// One thread's room for a tile's values between the layers, one sample a row.
class MlpTile {
 public:
  enum class Use { kForward, kForwardAndBackward };

  MlpTile(const Device& device, const ModelLayout& layout, Use use);

  void resize(int64_t rows) { rows_ = rows; }
  /// Padded to the first layer's width.
  MatrixView<float> input() const { return before(0); }
  MatrixView<float> output() const { return before(n_layers()).slice(1, 0, layout_->n_outputs); }

 private:
  friend class Mlp;

  int64_t n_layers() const { return std::ssize(layout_->layers); }
  /// What enters `layer`, padded.
  MatrixView<float> before(int64_t layer) const;
  MatrixView<float> spare(int64_t cols) const { return slot(n_slots_ - 1, cols); }
  MatrixView<float> slot(int64_t index, int64_t cols) const;

  const ModelLayout* layout_;
  int64_t n_slots_;
  int64_t slot_size_;
  int64_t rows_ = 0;
  Buffer<float> values_;
};

/// Holds the weights in the two orientations that the products read. `layout` outlives it.
class Mlp {
 public:
  Mlp(const Device& device, const ModelLayout& layout);

  void load_weights(const float* params);

  /// From the tile's input to its output.
  void forward(const MlpTile& tile) const;

  /// After forward(), and once the tile's output has been replaced by the gradient before the output's
  /// activation. Adds to `d_weights`. With `to_input`, replaces the tile's input by its gradient.
  void backward(const MlpTile& tile, float* d_weights, bool to_input) const;

 private:
  struct Weights {
    MatrixView<float> forward;   // inputs x padded outputs
    MatrixView<float> backward;  // outputs x inputs
  };

  const ModelLayout& layout_;
  int threads_;
  Buffer<float> storage_;
  std::vector<Weights> weights_;
};

}  // namespace warpfuse::field
