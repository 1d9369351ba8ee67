#include "field/cuda/layered_pass.h"

#include <utility>

#include "field/cuda/delta_unit.h"
#include "field/cuda/encoder.h"
#include "field/cuda/part_sums.h"
#include "linalg/cuda/forecast.h"
#include "linalg/cuda/tiled_plan.h"

namespace warpfuse::field {
namespace {

class LayeredPass final : public Pass {
 public:
  LayeredPass(const Device& device, LayeredPlan plan)
      : plan_(std::move(plan)),
        sm_count_(device.gpu().info().sm_count),
        // All at once, so that they compile in parallel.
        kernels_(device, plan_.all_programs()),
        encoder_(device, plan_.encoder),
        losses_(device, plan_.kind.loss && plan_.format.deterministic,
                loss_shape(plan_.chunk_samples()).floats()) {
    for (auto [route, tiling] : plan_.multipliers) {
      // The number of splits is no part of a kernel, so long as there are some.
      if (tiling.splits > 1) tiling.splits = std::max(2, with_best_splits(route, tiling, sm_count_).splits);
      products_.push_back(make_tiled_plan(device, route, tiling));
      split_bytes_ = std::max(split_bytes_, products_.back()->workspace_bytes());
    }
  }

 private:
  struct Memory {
    void* part_sums;
    void* grid_sums;
    float* chosen_unit;
    float* unit;
    std::byte* weights;
    void* splits;
    std::byte* rows;
    int64_t row_stride;
    int number_bytes;

    void* row(int64_t index) const { return rows + index * row_stride * number_bytes; }
    FeatureArguments from_row(int64_t index) const { return {row(index), row_stride}; }
  };

  int64_t chunk_samples() const override { return plan_.chunk_samples(); }
  int64_t sums_bytes() const override { return losses_.bytes() + encoder_.sums_bytes(); }

  int64_t bytes_for(int64_t n_samples, bool /*saves_features*/) const override {
    Arena arena;
    lay_out(arena, n_samples);
    return arena.used_bytes();
  }

  Memory lay_out(Arena& arena, int64_t n_samples) const {
    const int64_t row_stride = LayeredPlan::row_stride(n_samples);
    const int number_bytes = feature_bytes(plan_.format.features);
    return {.part_sums = arena.take<std::byte>(losses_.bytes()),
            .grid_sums = arena.take<std::byte>(encoder_.sums_bytes()),
            .chosen_unit = arena.take<float>(1),
            .unit = arena.take<float>(1),
            .weights = arena.take<std::byte>(n_weights() * bytes_of(plan_.type)),
            .splits = arena.take<std::byte>(split_bytes_),
            .rows = arena.take<std::byte>(plan_.n_rows() * row_stride * number_bytes),
            .row_stride = row_stride,
            .number_bytes = number_bytes};
  }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk,
                 Arena workspace) const override {
    const int64_t n_samples = chunk.input.rows();
    const Memory memory = lay_out(workspace, n_samples);
    const auto multiply = [&](Role role, int layer) {
      if (!plan_.needs(role, layer)) return;
      products_[plan_.multiplier_of[layer][role]]->run_smaller(
          stream, {plan_.problem(role, layer, n_samples), operands(role, layer, params, chunk, memory)},
          memory.splits);
    };

    HeadArguments head = chunk.head();
    if (kernels_.has("choose_delta_unit")) {
      zero_memory(stream, memory.chosen_unit, sizeof(float));
      head.unit = choose_unit(stream, kernels_["choose_delta_unit"], sm_count_, head.target,
                              memory.chosen_unit, largest_delta(plan_.network.output_activation));
    }
    copy_weights(stream, params, memory);
    encoder_.encode(stream, params.encoding(chunk), memory.from_row(0));
    for (int layer = 0; layer <= plan_.last(); ++layer) multiply(kForward, layer);
    if (chunk.output.data != nullptr) {
      kernels_["write_outputs"].launch(stream, loss_shape(n_samples).n_parts, kElementwiseThreads,
                                       memory.from_row(plan_.outputs_row(plan_.last())), head.output);
    }
    if (!plan_.kind.is_training) return;

    find_deltas(stream, head, chunk.loss, memory);
    for (int layer = plan_.last(); layer >= 0; --layer) {
      // The last of these may overwrite the layer's inputs.
      for (const Role role : {kWeightGradient, kBiasGradient, kBackward}) multiply(role, layer);
    }
    if (!plan_.needs(kBackward, 0)) return;
    encoder_.backward(stream, params.encoding(chunk), memory.from_row(0), head.unit,
                      chunk.gradient(plan_.format.params_before), chunk.d_input, memory.grid_sums);
  }

  int64_t n_weights() const {
    return plan_.first_weight(plan_.last()) + plan_.layers.back().rows * plan_.weight_pitch(plan_.last());
  }

  void copy_weights(const Stream& stream, const Parameters& params, const Memory& memory) const {
    const WeightCopy weights{.master = params.master,
                             .copy = memory.weights,
                             .size = static_cast<uint32_t>(n_weights()),
                             .first_size = static_cast<uint32_t>(plan_.first_weight(1)),
                             .neurons = static_cast<uint32_t>(plan_.layers.front().rows),
                             .pitch = static_cast<uint32_t>(plan_.weight_pitch(1))};
    kernels_["copy_weights"].launch(stream, ceil_div<int64_t>(weights.size, kElementwiseThreads),
                                    kElementwiseThreads, weights);
  }

  void find_deltas(const Stream& stream, HeadArguments head, float* loss, const Memory& memory) const {
    const LayeredHead arrays{.sums = memory.from_row(plan_.outputs_row(plan_.last())),
                             .deltas = memory.from_row(plan_.deltas_row(plan_.last())),
                             .ones = plan_.needs(kBiasGradient, 0) ? memory.row(plan_.ones_row()) : nullptr,
                             .unit = memory.unit};
    const SumShape shape = loss_shape(head.target.rows());
    losses_.add(stream, memory.part_sums, {.loss = loss}, shape, [&](const GradientSums& sums) {
      head.sums = sums;
      kernels_["find_deltas"].launch(stream, shape.n_parts, kElementwiseThreads, arrays, head);
    });
  }

  linalg::Operands operands(Role role, int layer, const Parameters& params, const Batch& chunk,
                            const Memory& memory) const {
    const Layer& matrix = plan_.layers[layer];
    const void* weights = memory.weights + plan_.first_weight(layer) * bytes_of(plan_.type);
    void* inputs = memory.row(plan_.inputs_row(layer));
    void* deltas = memory.row(plan_.deltas_row(layer));
    linalg::Operands operands;
    if (role == kForward) {
      operands = {weights, inputs, memory.row(plan_.outputs_row(layer))};
      operands.terms[linalg::kScale] = deltas;
      operands.terms[linalg::kBias] = params.master + matrix.first_bias;
    } else if (role == kBackward) {
      operands = {weights, deltas, memory.row(plan_.deltas_row(layer - 1))};
      operands.terms[linalg::kScale] = operands.d;
    } else {
      const bool is_bias = role == kBiasGradient;
      operands = {deltas, is_bias ? memory.row(plan_.ones_row()) : inputs,
                  chunk.gradient(is_bias ? matrix.first_bias : matrix.first_param)};
      operands.terms[linalg::kScale] = memory.unit;
      operands.terms[linalg::kAddend] = operands.d;
    }
    return operands;
  }

  static SumShape loss_shape(int64_t n_samples) {
    return {.n_parts = ceil_div<int64_t>(n_samples, kElementwiseThreads)};
  }

  LayeredPlan plan_;
  int sm_count_;
  NamedKernels kernels_;
  CudaEncoder encoder_;
  PartSums losses_;
  std::vector<std::unique_ptr<linalg::GpuPlan>> products_;
  int64_t split_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Pass> make_layered_pass(const Device& device, LayeredPlan plan) {
  return std::make_unique<LayeredPass>(device, std::move(plan));
}

}  // namespace warpfuse::field
