// The multilayer perceptron on one tile of samples. It knows neither where its inputs come from nor what
// judges its outputs.
#pragma once

#include <vector>

#include "field/cpu/columns.h"
#include "field/cpu/gradient_sums.h"
#include "linalg/cpu/tile_product.h"

namespace warpfuse::field {

/// One thread's network. It reads the master parameters where they lie, so it has no copy to keep up to date.
class Mlp {
 public:
  /// `layout` outlives it.
  Mlp(const Device& device, const ModelLayout& layout);

  /// Gets ready for the tiles that follow.
  void prepare(const float* params, Order order, bool will_backward);

  /// Returns the output of the first `rows` samples.
  Columns forward(Columns input, int64_t rows);

  /// Once the output has been replaced by its gradient. Adds to `sums`, unless that is null. With `to_input`,
  /// replaces forward()'s input by its gradient.
  void backward(const CpuGradientSums* sums, bool to_input) const;

 private:
  struct Stage {
    Layer layer;  // without the rows of padding
    Activation activation;
    MatrixView<const float> weights;
    const float* bias = nullptr;
    bool has_fused_relu = false;
    Columns result;
    Columns slopes;  // of the activation, if the backward pass needs them
  };

  Columns input_of(size_t layer) const { return layer == 0 ? input_ : stages_[layer - 1].result; }
  /// Lands `weights` times each sample of `from` on `to`.
  void multiply(MatrixView<const float> weights, const float* bias, Columns from, Columns to,
                linalg::TileEpilogue epilogue) const;
  void add_gradients(size_t layer, const CpuGradientSums& sums) const;

  std::vector<Stage> stages_;
  bool has_biases_;
  int linear_neurons_;
  int64_t widest_input_ = 0;
  ColumnBuffer buffer_;
  float* sample_rows_ = nullptr;  // room for a layer's input, one sample a row
  Columns input_;
  int64_t rows_ = 0;
};

}  // namespace warpfuse::field
