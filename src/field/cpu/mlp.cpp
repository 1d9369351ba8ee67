// The backward pass overwrites each layer's input with its gradient, so a tile needs no second set of
// buffers.
#include "field/cpu/mlp.h"

#include <utility>

#include "field/cpu/specialise.h"
#include "field/formulas/activation.h"

namespace warpfuse::field {
namespace {

using linalg::multiply_tile, linalg::spread_stride, linalg::TileEpilogue;

MatrixView<float> transposed(MatrixView<float> m) {
  return {m.data, {m.cols(), m.rows()}, {m.stride[1], m.stride[0]}};
}

void apply_activation(Activation kind, MatrixView<float> values) {
  specialise(kind, [&]<Activation Kind>() {
    for (int64_t i = 0; i < values.rows(); ++i) {
      for (float& x : std::span(&values(i, 0), values.cols())) x = activate<Kind>(x);
    }
  });
}

void apply_activation_backward(Activation kind, MatrixView<float> values, MatrixView<float> d_values) {
  specialise(kind, [&]<Activation Kind>() {
    for (int64_t i = 0; i < values.rows(); ++i) {
      float* y = &values(i, 0);
      const float* d_y = &d_values(i, 0);
      for (int64_t j = 0; j < values.cols(); ++j) y[j] = activation_backward<Kind>(y[j], d_y[j]);
    }
  });
}

}  // namespace

MlpTile::MlpTile(const Device& device, const ModelLayout& layout, Use use)
    : layout_(&layout),
      n_slots_(use == Use::kForward ? 2 : n_layers() + 2),
      slot_size_(kTileRows * spread_stride(std::max(
                                 {layout.layers[0].cols, layout.layers[0].rows, layout.layers.back().rows}))),
      values_(device, n_slots_ * slot_size_, "a tile's activations") {}

MatrixView<float> MlpTile::before(int64_t layer) const {
  return slot(layer % n_slots_, layer == 0 ? layout_->layers[0].cols : layout_->layers[layer - 1].rows);
}

MatrixView<float> MlpTile::slot(int64_t index, int64_t cols) const {
  return {values_.data() + index * slot_size_, {rows_, cols}, {spread_stride(cols), 1}};
}

Mlp::Mlp(const Device& device, const ModelLayout& layout) : layout_(layout), threads_(device.threads()) {
  const auto size = [](int64_t rows, int64_t cols) { return rows * spread_stride(cols); };
  int64_t total = 0;
  for (const Layer& layer : layout.layers)
    total += size(layer.cols, layer.rows) + size(layer.rows, layer.cols);
  storage_ = Buffer<float>(device, total, "the network's weights");
  storage_.zero(Stream(device));

  float* next = storage_.data();
  const auto take = [&](int64_t rows, int64_t cols) {
    return MatrixView<float>{
        std::exchange(next, next + size(rows, cols)), {rows, cols}, {spread_stride(cols), 1}};
  };
  for (const Layer& layer : layout.layers) {
    const int outputs = &layer == &layout.layers.back() ? layout.n_outputs : layer.rows;
    weights_.push_back({take(layer.cols, layer.rows), take(outputs, layer.cols)});
  }
}

void Mlp::load_weights(const float* params) {
  run_tasks(threads_, std::ssize(weights_), [&](int64_t layer, int) {
    const auto [forward, backward] = weights_[layer];
    const auto master =
        row_major(params + layout_.layers[layer].first_param, backward.rows(), backward.cols());
    for (int64_t row = 0; row < master.rows(); ++row) {
      std::copy_n(&master(row, 0), master.cols(), &backward(row, 0));
      for (int64_t col = 0; col < master.cols(); ++col) forward(col, row) = master(row, col);
    }
  });
}

void Mlp::forward(const MlpTile& tile) const {
  for (int64_t layer = 0; layer < tile.n_layers(); ++layer) {
    const bool last = layer + 1 == tile.n_layers();
    const Activation kind = last ? layout_.network.output_activation : layout_.network.activation;
    const bool relu = kind == Activation::kReLU;
    const auto result = tile.before(layer + 1);
    multiply_tile(tile.before(layer), weights_[layer].forward, result,
                  relu ? TileEpilogue::kRelu : TileEpilogue::kStore);
    if (!relu) apply_activation(kind, last ? tile.output() : result);
  }
}

void Mlp::backward(const MlpTile& tile, float* d_weights, bool to_input) const {
  MatrixView<float> delta = tile.output();
  for (int64_t layer = tile.n_layers() - 1; layer >= 0; --layer) {
    const auto weights = weights_[layer].backward;
    const auto values = tile.before(layer);
    const auto gradient =
        row_major(d_weights + layout_.layers[layer].first_param, weights.rows(), weights.cols());
    multiply_tile(transposed(delta), values, gradient, TileEpilogue::kAdd);
    if (layer == 0 && !to_input) return;

    const Activation kind = layer == 0 ? Activation::kNone : layout_.network.activation;
    if (kind == Activation::kNone || kind == Activation::kReLU) {
      multiply_tile(delta, weights, values,
                    kind == Activation::kReLU ? TileEpilogue::kGate : TileEpilogue::kStore);
    } else {
      multiply_tile(delta, weights, tile.spare(values.cols()), TileEpilogue::kStore);
      apply_activation_backward(kind, values, tile.spare(values.cols()));
    }
    delta = values;
  }
}

}  // namespace warpfuse::field
