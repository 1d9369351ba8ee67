#include "field/cuda/layered_pass.h"

#include <utility>

#include "field/cuda/encoder.h"
#include "field/cuda/part_sums.h"
#include "linalg/cuda/block_product.h"

namespace warpfuse::field {
namespace {

using linalg::kProductThreads, linalg::kProductTile;

int64_t tiles(int64_t rows, int64_t cols) {
  return ceil_div<int64_t>(rows, kProductTile) * ceil_div<int64_t>(cols, kProductTile);
}

class LayeredPass final : public Pass {
 public:
  LayeredPass(const Device& device, LayeredPlan plan)
      : plan_(std::move(plan)),
        n_layers_(static_cast<int>(plan_.layers.size())),
        sm_count_(device.gpu().info().sm_count),
        row_stride_((plan_.chunk_samples() + kRowPadding) * plan_.floats_per_number()),
        kernels_(device, plan_.all_programs()),
        encoder_(device, plan_.encoder),
        sums_(device, plan_.kind.param_gradient() && plan_.format.deterministic, largest_sums()),
        workspace_(device, plan_.n_rows() * row_stride_, "the network's activations") {}

 private:
  int64_t chunk_samples() const override { return plan_.chunk_samples(); }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk) override {
    const int64_t n_samples = chunk.input.rows();
    const FeatureArguments results = by_sample(n_layers_ > 0 ? plan_.sums_row(n_layers_ - 1) : 0);
    const SumShape head_shape = loss_shape(n_samples);

    encoder_.encode(stream, params.encoding(chunk), by_sample(0));
    for (int index = 0; index < n_layers_; ++index) {
      const LayerArguments layer = arguments(index, params, chunk);
      kernels_["layer_forward"].launch(stream, tiles(layer.rows, layer.n_floats), kProductThreads, layer);
    }
    if (chunk.output.data != nullptr) {
      kernels_["write_outputs"].launch(stream, head_shape.n_parts, kElementwiseThreads, results,
                                       chunk.output);
    }
    if (!plan_.kind.is_training) return;

    sums_.add(stream, {.loss = chunk.loss}, head_shape, [&](const GradientSums& sums) {
      const HeadArguments head{.target = chunk.target, .pdf = chunk.pdf, .unit = {chunk.scale}, .sums = sums};
      kernels_["find_deltas"].launch(stream, head_shape.n_parts, kElementwiseThreads, results, head);
    });
    const bool needs_feature_deltas = plan_.kind.needs_feature_deltas(!plan_.encoder.grids.empty());
    for (int index = n_layers_ - 1; index >= 0; --index) {
      const LayerArguments layer = arguments(index, params, chunk);
      if (chunk.d_params != nullptr) add_gradient(stream, plan_.layers[index], layer, chunk);
      if (index == 0 && !needs_feature_deltas) return;
      kernels_["layer_backward"].launch(stream, tiles(layer.cols, layer.n_floats), kProductThreads, layer);
    }
    encoder_.backward(stream, params.encoding(chunk), by_sample(0), {chunk.scale},
                      chunk.gradient(plan_.format.params_before), chunk.d_input);
  }

  void add_gradient(const Stream& stream, const Layer& matrix, LayerArguments layer,
                    const Batch& chunk) const {
    const GradientSums totals{chunk.gradient(matrix.first_param),
                              plan_.has_biases ? chunk.gradient(matrix.first_bias) : nullptr};
    const SumShape shape = gradient_shape(matrix, layer.n_floats);
    sums_.add(stream, totals, shape, [&](const GradientSums& sums) {
      layer.parts = static_cast<int>(shape.n_parts);
      layer.gradient = sums;
      kernels_["layer_gradient"].launch(stream, shape.n_parts * gradient_tiles(matrix), kProductThreads,
                                        layer);
    });
  }

  LayerArguments arguments(int index, const Parameters& params, const Batch& chunk) const {
    const Layer& layer = plan_.layers[index];
    const bool is_last = index == n_layers_ - 1;
    const bool is_training = plan_.kind.is_training;
    return {.rows = layer.rows,
            .cols = layer.cols,
            .n_floats = static_cast<int>(chunk.input.rows()) * plan_.floats_per_number(),
            .row_stride = static_cast<int>(row_stride_),
            .weights = params.master + layer.first_param,
            .biases = plan_.has_biases ? params.master + layer.first_bias : nullptr,
            .inputs = row(index > 0 ? plan_.activations_row(index - 1) : 0),
            .sums = is_last || is_training ? row(plan_.sums_row(index)) : nullptr,
            .activations = is_last ? nullptr : row(plan_.activations_row(index)),
            .sums_below = index > 0 && is_training ? row(plan_.sums_row(index - 1)) : nullptr,
            .unit = chunk.scale};
  }

  int64_t gradient_tiles(const Layer& layer) const {
    return tiles(layer.rows, layer.cols + (plan_.has_biases ? 1 : 0));
  }

  /// The samples are cut into enough parts to fill the GPU, if they are many enough to be worth it.
  SumShape gradient_shape(const Layer& layer, int64_t n_floats) const {
    constexpr int64_t kBlocksPerSm = 4;
    constexpr int64_t kLeastFloats = 128;
    return {
        std::min(ceil_div(kBlocksPerSm * sm_count_, gradient_tiles(layer)), ceil_div(n_floats, kLeastFloats)),
        int64_t{layer.rows} * layer.cols, plan_.has_biases ? layer.rows : 0};
  }

  static SumShape loss_shape(int64_t n_samples) {
    return {.n_parts = ceil_div<int64_t>(n_samples, kElementwiseThreads)};
  }

  int64_t largest_sums() const {
    int64_t floats = loss_shape(plan_.chunk_samples()).floats();
    for (const Layer& layer : plan_.layers)
      floats = std::max(floats, gradient_shape(layer, row_stride_).floats());
    return floats;
  }

  float* row(int64_t index) const { return workspace_.data() + index * row_stride_; }

  /// The workspace from a row on, transposed.
  FeatureArguments by_sample(int64_t first_row) const {
    return {.plain = {.data = row(first_row), .stride = {1, row_stride_ / plan_.floats_per_number()}}};
  }

  LayeredPlan plan_;
  int n_layers_;
  int sm_count_;
  int64_t row_stride_;
  NamedKernels kernels_;
  CudaEncoder encoder_;
  PartSums sums_;
  Buffer<float> workspace_;
};

}  // namespace

std::unique_ptr<Pass> make_layered_pass(const Device& device, LayeredPlan plan) {
  return std::make_unique<LayeredPass>(device, std::move(plan));
}

}  // namespace warpfuse::field
