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
        kernels_(device, plan_.all_programs()),
        encoder_(device, plan_.encoder),
        sums_(device, plan_.kind.param_gradient() && plan_.format.deterministic, largest_sums()) {}

 private:
  struct Memory {
    void* part_sums;
    void* grid_sums;
    float* rows;
    int64_t row_stride;

    float* row(int64_t index) const { return rows + index * row_stride; }
  };

  int64_t chunk_samples() const override { return plan_.chunk_samples(); }
  int64_t sums_bytes() const override { return sums_.bytes() + encoder_.sums_bytes(); }

  int64_t bytes_for(int64_t n_samples, bool /*saves_features*/) const override {
    Arena arena;
    lay_out(arena, n_samples);
    return arena.used_bytes();
  }

  Memory lay_out(Arena& arena, int64_t n_samples) const {
    return {arena.take<std::byte>(sums_.bytes()), arena.take<std::byte>(encoder_.sums_bytes()),
            arena.take<float>(plan_.n_rows() * row_stride(n_samples)), row_stride(n_samples)};
  }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk,
                 Arena workspace) const override {
    const int64_t n_samples = chunk.input.rows();
    const Memory memory = lay_out(workspace, n_samples);
    const FeatureArguments features = from_row(memory, 0);
    const FeatureArguments results = from_row(memory, plan_.sums_row(n_layers_ - 1));
    const SumShape head_shape = loss_shape(n_samples);

    encoder_.encode(stream, params.encoding(chunk), features);
    for (int index = 0; index < n_layers_; ++index) {
      const LayerArguments layer = arguments(index, params, chunk, memory);
      product("layer_forward", layer)
          .launch(stream, tiles(layer.rows, layer.n_floats), kProductThreads, layer);
    }
    if (chunk.output.data != nullptr) {
      kernels_["write_outputs"].launch(stream, head_shape.n_parts, kElementwiseThreads, results,
                                       chunk.output.as<OutputElement>());
    }
    if (!plan_.kind.is_training) return;

    sums_.add(stream, memory.part_sums, {.loss = chunk.loss}, head_shape, [&](const GradientSums& sums) {
      HeadArguments head = chunk.head();
      head.sums = sums;
      kernels_["find_deltas"].launch(stream, head_shape.n_parts, kElementwiseThreads, results, head);
    });
    const bool needs_feature_deltas = plan_.kind.needs_feature_deltas(!plan_.encoder.grids.empty());
    for (int index = n_layers_ - 1; index >= 0; --index) {
      const LayerArguments layer = arguments(index, params, chunk, memory);
      if (chunk.d_params != nullptr) add_gradient(stream, plan_.layers[index], layer, chunk, memory);
      if (index == 0 && !needs_feature_deltas) return;
      product("layer_backward", layer)
          .launch(stream, tiles(layer.cols, layer.n_floats), kProductThreads, layer);
    }
    encoder_.backward(stream, params.encoding(chunk), features, {chunk.scale},
                      chunk.gradient(plan_.format.params_before), chunk.d_input, memory.grid_sums);
  }

  void add_gradient(const Stream& stream, const Layer& matrix, LayerArguments layer, const Batch& chunk,
                    const Memory& memory) const {
    const GradientSums totals{chunk.gradient(matrix.first_param),
                              plan_.has_biases ? chunk.gradient(matrix.first_bias) : nullptr};
    const SumShape shape = gradient_shape(matrix, layer.n_floats);
    sums_.add(stream, memory.part_sums, totals, shape, [&](const GradientSums& sums) {
      layer.parts = static_cast<int>(shape.n_parts);
      layer.gradient = sums;
      product("layer_gradient", layer)
          .launch(stream, shape.n_parts * gradient_tiles(matrix), kProductThreads, layer);
    });
  }

  const cuda::Kernel& product(std::string_view kernel, const LayerArguments& layer) const {
    return kernels_[kernel].doing([&] {
      const double samples = layer.n_floats;
      return cuda::KernelWork{2 * samples * layer.rows * layer.cols, 4 * samples * (layer.rows + layer.cols)};
    });
  }

  LayerArguments arguments(int index, const Parameters& params, const Batch& chunk,
                           const Memory& memory) const {
    const Layer& layer = plan_.layers[index];
    const bool is_last = index == n_layers_ - 1;
    const bool is_training = plan_.kind.is_training;
    return {.rows = layer.rows,
            .cols = layer.cols,
            .n_floats = static_cast<int>(chunk.input.rows()) * plan_.floats_per_number(),
            .row_stride = static_cast<int>(memory.row_stride),
            .weights = params.master + layer.first_param,
            .biases = plan_.has_biases ? params.master + layer.first_bias : nullptr,
            .inputs = memory.row(index > 0 ? plan_.activations_row(index - 1) : 0),
            .sums = is_last || is_training ? memory.row(plan_.sums_row(index)) : nullptr,
            .activations = is_last ? nullptr : memory.row(plan_.activations_row(index)),
            .sums_below = index > 0 && is_training ? memory.row(plan_.sums_row(index - 1)) : nullptr,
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
      floats = std::max(floats, gradient_shape(layer, row_stride(plan_.chunk_samples())).floats());
    return floats;
  }

  int64_t row_stride(int64_t n_samples) const {
    return (capacity(n_samples) + kRowPadding) * plan_.floats_per_number();
  }

  FeatureArguments from_row(const Memory& memory, int64_t first_row) const {
    return {memory.row(first_row), memory.row_stride / plan_.floats_per_number()};
  }

  LayeredPlan plan_;
  int n_layers_;
  int sm_count_;
  NamedKernels kernels_;
  CudaEncoder encoder_;
  PartSums sums_;
};

}  // namespace

std::unique_ptr<Pass> make_layered_pass(const Device& device, LayeredPlan plan) {
  return std::make_unique<LayeredPass>(device, std::move(plan));
}

}  // namespace warpfuse::field
