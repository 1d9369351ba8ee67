#include "field/cpu/gradient_sums.h"

#include <utility>

#include "field/cpu/tiling.h"
#include "linalg/cpu/tile_product.h"

namespace warpfuse::field {
namespace {

int64_t whole_lines(int64_t count) { return round_up(count, linalg::kLineFloats); }

void move_and_add(float* from, int64_t count, float* to) {
  for (int64_t i = 0; i < count; ++i) to[i] += std::exchange(from[i], 0.0F);
}

}  // namespace

CpuGradientSums::CpuGradientSums(const Device& device, const ModelLayout& layout) : layout_(&layout) {
  const int64_t bias_size = whole_lines(layout.n_network_params - layout.n_weights);
  int64_t size = bias_size;
  for (const Layer& layer : layout.layers) size += layer.rows * whole_lines(layer.cols);
  memory_ = Buffer<float>(device, size, "a thread's weight gradients");
  memory_.zero(Stream(device));

  float* next = memory_.data() + bias_size;
  for (const Layer& layer : layout.layers) {
    const bool is_last = &layer == &layout.layers.back();
    weights_.push_back(row_major(next, is_last ? layout.n_outputs : layer.rows, whole_lines(layer.cols)));
    next += layer.rows * whole_lines(layer.cols);
  }
}

float* CpuGradientSums::bias(size_t layer) const {
  return memory_.data() + (layout_->layers[layer].first_bias - layout_->n_weights);
}

void CpuGradientSums::collect(int threads, std::span<const CpuGradientSums> parts, float* d_params) {
  const ModelLayout& layout = *parts.front().layout_;
  // Each task takes the same share of every layer's rows.
  run_tasks(threads, threads, [&](int64_t task, int) {
    for (size_t i = 0; i < layout.layers.size(); ++i) {
      const Layer& layer = layout.layers[i];
      const int64_t n_rows = parts.front().weights(i).rows();
      const int64_t first = n_rows * task / threads;
      const int64_t end = n_rows * (task + 1) / threads;
      for (const CpuGradientSums& part : parts) {
        for (int64_t row = first; row < end; ++row) {
          move_and_add(&part.weights(i)(row, 0), layer.cols, d_params + layer.first_param + row * layer.cols);
        }
        if (layout.network.bias)
          move_and_add(part.bias(i) + first, end - first, d_params + layer.first_bias + first);
      }
    }
  });
}

}  // namespace warpfuse::field
