// One layer at a time, through memory, for networks that cannot be fused.
//
// Arrays have a row for each neuron. A row of Duals is to a product a row of twice as many floats, and a
// thread is given both halves of each, so second order costs these kernels nothing but their number type.
//
// Generated before this file: Number, kActivation, kTf32.
#include "field/cuda/kernels/arguments.h"
#include "linalg/cuda/block_product.cuh"

namespace warpfuse::field {

using namespace linalg;

constexpr bool kIsDual = sizeof(Number) > sizeof(float);

/// Two floats of a row.
struct alignas(8) Numbers {
  Number each[kIsDual ? 1 : 2];
};

/// The block's tile of a product that has `rows` rows. Blocks that share columns run together.
struct Tile {
  int row;
  int col;

  WARPFUSE_INLINE Tile(uint32_t index, uint32_t rows)
      : row(index % ceil_div<uint32_t>(rows, kProductTile) * kProductTile),
        col(index / ceil_div<uint32_t>(rows, kProductTile) * kProductTile) {}
};

WARPFUSE_INLINE float& at(const LayerArguments& layer, float* array, int row, int col) {
  return array[int64_t{row} * layer.row_stride + col];
}

WARPFUSE_INLINE Numbers& numbers_at(const LayerArguments& layer, float* array, int row, int col) {
  return reinterpret_cast<Numbers&>(at(layer, array, row, col));
}

/// Calls `visit(row, col, numbers)` for the block's tile of `weights` * `array`, which has `rows` rows.
template <Contiguous Order, class Weight, class Visit>
WARPFUSE_INLINE void multiply(const LayerArguments& layer, int rows, int depth, Weight&& weight, float* array,
                              Visit&& visit) {
  const Tile tile(blockIdx.x, rows);
  const auto left = [&](int i, int k) { return tile.row + i < rows ? weight(tile.row + i, k) : 0; };
  const auto right = [&](int i, int k) {
    return tile.col + i < layer.n_floats ? at(layer, array, k, tile.col + i) : 0;
  };
  block_product<kTf32>(operand<Order>(left), operand<Contiguous::kKeptAxis>(right), 0, depth,
                       [&](int row, int col, float2 pair) {
                         if (tile.row + row >= rows || tile.col + col >= layer.n_floats) return;
                         visit(tile.row + row, tile.col + col, reinterpret_cast<Numbers&>(pair));
                       });
}

extern "C" __global__ void __launch_bounds__(kProductThreads)
    layer_forward(const __grid_constant__ LayerArguments layer) {
  allow_next_kernel();
  await_earlier_kernels();
  const auto weight = [&](int row, int col) { return layer.weights[row * layer.cols + col]; };
  multiply<Contiguous::kSummedAxis>(layer, layer.rows, layer.cols, weight, layer.inputs,
                                    [&](int row, int col, Numbers sums) {
                                      for (Number& sum : sums.each)
                                        sum = sum + (layer.biases != nullptr ? layer.biases[row] : 0);
                                      if (layer.sums != nullptr)
                                        numbers_at(layer, layer.sums, row, col) = sums;
                                      if (layer.activations == nullptr) return;
                                      for (Number& sum : sums.each) sum = activate<kActivation>(sum);
                                      numbers_at(layer, layer.activations, row, col) = sums;
                                    });
}

/// Replaces the sums of the layer below, or else the layer's inputs, by their deltas.
extern "C" __global__ void __launch_bounds__(kProductThreads)
    layer_backward(const __grid_constant__ LayerArguments layer) {
  allow_next_kernel();
  await_earlier_kernels();
  const auto weight = [&](int col, int row) { return layer.weights[row * layer.cols + col]; };
  multiply<Contiguous::kKeptAxis>(layer, layer.cols, layer.rows, weight, layer.sums,
                                  [&](int row, int col, Numbers deltas) {
                                    if (layer.sums_below == nullptr) {
                                      numbers_at(layer, layer.inputs, row, col) = deltas;
                                      return;
                                    }
                                    Numbers& below = numbers_at(layer, layer.sums_below, row, col);
                                    const Numbers sums = below;
                                    for (int i = 0; Number & delta : deltas.each)
                                      delta *= activation_slope<kActivation>(sums.each[i++]);
                                    below = deltas;
                                  });
}

/// deltas * inputs^T, with a row of ones after the inputs for the biases. The tangent of a product pairs each
/// factor's value with the other's tangent, which is its neighbour.
extern "C" __global__ void __launch_bounds__(kProductThreads)
    layer_gradient(const __grid_constant__ LayerArguments layer) {
  allow_next_kernel();
  await_earlier_kernels();
  const int tiles = gridDim.x / layer.parts, part = blockIdx.x / tiles;
  const Tile tile(blockIdx.x % tiles, layer.rows);
  const int length = round_up(ceil_div(layer.n_floats, layer.parts), kProductDepth);
  const GradientSums sums = layer.gradient.of_part(part);

  const auto delta = [&](int i, int k) {
    return tile.row + i < layer.rows ? at(layer, layer.sums, tile.row + i, k) : 0;
  };
  const auto input = [&](int i, int k) {
    return tile.col + i < layer.cols ? at(layer, layer.inputs, tile.col + i, k ^ kIsDual)
                                     : static_cast<float>(!kIsDual || k % 2 == 1);
  };
  const auto add = [&](int row, int col, float sum) {
    if (row >= layer.rows) return;
    if (col < layer.cols) add_to_global(sums.weights + row * layer.cols + col, {layer.unit * sum});
    if (col == layer.cols && sums.biases != nullptr) add_to_global(sums.biases + row, {layer.unit * sum});
  };
  block_product<kTf32>(operand<Contiguous::kSummedAxis>(delta), operand<Contiguous::kSummedAxis>(input),
                       part * length, min((part + 1) * length, layer.n_floats),
                       [&](int row, int col, float2 pair) {
                         add(tile.row + row, tile.col + col, pair.x);
                         add(tile.row + row, tile.col + col + 1, pair.y);
                       });
}

}  // namespace warpfuse::field
