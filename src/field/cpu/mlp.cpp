// The backward pass overwrites each layer's input with its gradient, so a tile needs no second set of
// buffers.
#include "field/cpu/mlp.h"

#include <algorithm>
#include <utility>

#include "field/cpu/elementwise.h"
#include "linalg/cpu/copy_matrix.h"

namespace warpfuse::field {

using linalg::multiply_tile, linalg::spread_stride, linalg::TileEpilogue, linalg::transposed;

Mlp::Mlp(const Device& device, const ModelLayout& layout)
    : has_biases_(layout.network.bias),
      linear_neurons_(layout.linear_neurons),
      buffer_(device, "a tile's activations") {
  const NetworkConfig& network = layout.network;
  for (const Layer& layer : layout.layers) {
    const bool is_last = &layer == &layout.layers.back();
    stages_.push_back(
        {{is_last ? layout.n_outputs : layer.rows, layer.cols, layer.first_param, layer.first_bias},
         is_last ? network.output_activation : network.activation});
    widest_input_ = std::max<int64_t>(widest_input_, layer.cols);
  }
}

void Mlp::prepare(const float* params, Order order, bool will_backward) {
  const auto needs_slopes = [&](const Stage& stage) {
    return will_backward && stage.activation != Activation::kNone && !stage.has_fused_relu;
  };
  // Without a backward pass, hidden layers take turns in two places.
  const auto reuses_result = [&](size_t layer) {
    return !will_backward && layer >= 2 && layer + 1 < stages_.size();
  };

  const int64_t scratch_cols = will_backward ? spread_stride(widest_input_) : 0;
  int64_t n_cols = scratch_cols;
  for (size_t layer = 0; layer < stages_.size(); ++layer) {
    Stage& stage = stages_[layer];
    stage.weights = row_major(params + stage.layer.first_param, stage.layer.rows, stage.layer.cols);
    stage.bias = has_biases_ ? params + stage.layer.first_bias : nullptr;
    stage.has_fused_relu =
        stage.activation == Activation::kReLU && order == Order::kFirst && layer + 1 < stages_.size();
    if (!reuses_result(layer)) n_cols += stage.weights.rows() * (needs_slopes(stage) ? 2 : 1);
  }

  Columns free = buffer_.reserve(n_cols, order);
  const auto take = [&](int64_t count) {
    return std::exchange(free, free.slice(count, free.count - count)).slice(0, count);
  };
  sample_rows_ = take(scratch_cols).values;
  for (size_t layer = 0; layer < stages_.size(); ++layer) {
    Stage& stage = stages_[layer];
    stage.result = reuses_result(layer) ? stages_[layer - 2].result : take(stage.weights.rows());
    stage.slopes = take(needs_slopes(stage) ? stage.weights.rows() : 0);
  }
}

void Mlp::multiply(MatrixView<const float> weights, const float* bias, Columns from, Columns to,
                   TileEpilogue epilogue) const {
  if (epilogue != TileEpilogue::kStore && linear_neurons_ > 0) {
    const int64_t first = weights.rows() - linear_neurons_;
    multiply(weights.slice(0, first, linear_neurons_), bias != nullptr ? bias + first : nullptr, from,
             to.slice(first, linear_neurons_), TileEpilogue::kStore);
    weights = weights.slice(0, 0, first);
    to = to.slice(0, first);
  }
  const int64_t lanes = round_up(rows_, linalg::kLineFloats);
  multiply_tile(weights, transposed(from.matrix(from.values, lanes)), transposed(to.matrix(to.values, lanes)),
                epilogue, bias);
  if (from.order() == Order::kFirst) return;
  multiply_tile(weights, transposed(from.matrix(from.tangents, lanes)),
                transposed(to.matrix(to.tangents, lanes)), epilogue);
}

Columns Mlp::forward(Columns input, int64_t rows) {
  input_ = input;
  rows_ = rows;
  for (size_t layer = 0; layer < stages_.size(); ++layer) {
    const Stage& stage = stages_[layer];
    multiply(stage.weights, stage.bias, input_of(layer), stage.result,
             stage.has_fused_relu ? TileEpilogue::kRelu : TileEpilogue::kStore);
    if (stage.activation != Activation::kNone && !stage.has_fused_relu) {
      apply_activation(stage.activation, stage.result, stage.slopes);
    }
  }
  return stages_.back().result;
}

void Mlp::add_gradients(size_t layer, const CpuGradientSums& sums) const {
  const Columns input = input_of(layer);
  const Columns delta = stages_[layer].result;
  const MatrixView<float> d_weights = sums.weights(layer);
  // This product sums over the samples, so its vectors must run along the layer's inputs instead.
  const MatrixView<float> by_sample{sample_rows_, {rows_, d_weights.cols()}, {spread_stride(input.count), 1}};
  const auto add_product = [&](float* delta_plane, float* input_plane) {
    linalg::copy_matrix(input.matrix(input_plane, rows_), by_sample.slice(1, 0, input.count));
    multiply_tile(transposed(delta.matrix(delta_plane, rows_)), by_sample, d_weights, TileEpilogue::kAdd);
  };
  add_product(delta.highest_order(), input.values);
  if (delta.order() == Order::kSecond) add_product(delta.values, input.tangents);
  if (stages_[layer].bias != nullptr) add_column_sums(delta, rows_, sums.bias(layer));
}

void Mlp::backward(const CpuGradientSums* sums, bool to_input) const {
  for (size_t layer = stages_.size(); layer-- > 0;) {
    const Stage& stage = stages_[layer];
    if (stage.slopes.count > 0) multiply_elements(stage.result, stage.slopes);
    if (sums != nullptr) add_gradients(layer, *sums);
    if (layer == 0 && !to_input) return;
    const bool is_gated = layer > 0 && stages_[layer - 1].has_fused_relu;
    multiply(transposed(stage.weights), nullptr, stage.result, input_of(layer),
             is_gated ? TileEpilogue::kGate : TileEpilogue::kStore);
  }
}

}  // namespace warpfuse::field
