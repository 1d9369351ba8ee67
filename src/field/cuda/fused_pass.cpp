#include "field/cuda/fused_pass.h"

#include "field/cuda/encoder.h"
#include "field/cuda/fused_plan.h"
#include "field/cuda/part_sums.h"
#include "field/cuda/working_layout.h"

namespace warpfuse::field {
namespace {

// Up to here the launch that fusing saves outweighs a grid's slower look-ups (H100, config_hash.json).
constexpr int64_t kMaxSamplesForFusedInference = 20 << 10;
constexpr int64_t kMaxSamplesForFusedTraining = 8 << 10;

class FusedPass final : public Pass {
 public:
  FusedPass(const Device& device, const ModelLayout& layout, const PassKind& kind)
      : layout_(layout),
        kind_(kind),
        sm_count_(device.gpu().info().sm_count),
        plan_(layout, device.gpu().arch(), kind),
        kernels_(device.gpu().load(plan_.all_programs())),
        encoder_(device, plan_.encoder),
        sums_(device, kind.param_gradient() && layout.deterministic, largest_sums()),
        features_(device, feature_stride() * plan_.feature_words, "the encoded features"),
        hidden_(device, plan_.hidden_slots * slot_words(), "the network's activations"),
        chosen_units_(device, plan_.unit_chooser ? 2 : 0, "the gradient's scale") {}

 private:
  int64_t chunk_samples() const override { return plan_.chunk_samples; }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk) override {
    const int64_t n_samples = chunk.input.rows();
    const int64_t limit = kind_.is_training ? kMaxSamplesForFusedTraining : kMaxSamplesForFusedInference;
    const bool is_fused = plan_.gathered.empty() || (!plan_.fused.empty() && n_samples <= limit);
    const FeatureArguments features{{.data = duals(), .stride = {1, feature_stride()}}, features_.data()};
    HeadArguments head{chunk.output, chunk.target, chunk.pdf, {chunk.scale}};
    if (plan_.unit_chooser) chosen_units_.zero(stream);
    if (!is_fused) encoder_.encode(stream, params.encoding(chunk), features);
    if (plan_.unit_chooser) choose_units(stream, head);

    const cuda::Kernel* kernel = kernels_.data() + (is_fused ? 0 : plan_.fused.size());
    for (const Step& step : is_fused ? plan_.fused : plan_.gathered) {
      const SumShape shape = sum_shape(step, network_rows(chunk));
      sums_.add(stream, step.trains ? totals(step, chunk) : GradientSums{}, shape,
                [&](const GradientSums& sums) {
                  head.sums = sums;
                  kernel->launch(stream, shape.n_parts, step.segment.shape.threads(),
                                 arguments(step, params, chunk, head));
                });
      ++kernel;
    }
    if (!kind_.is_training) return;
    encoder_.backward(stream, params.encoding(chunk), features,
                      kind_.is_second_order ? DeltaUnit{} : head.unit,
                      chunk.gradient(layout_.n_network_params), chunk.d_input);
  }

  /// A caller's gradients and the features' tangents may have any size, so powers of two bring them into
  /// fp16's range.
  void choose_units(const Stream& stream, HeadArguments& head) const {
    const auto choose = [&](MatrixView<const float> values, float largest_becomes, bool are_tangents) {
      float* chosen = chosen_units_.data() + (are_tangents ? 1 : 0);
      const int64_t pieces = ceil_div(values.rows() * values.cols(), int64_t{4} * kElementwiseThreads);
      kernels_.back().launch(stream, std::min(pieces, int64_t{16} * sm_count_), kElementwiseThreads, values,
                             are_tangents, chosen);
      return DeltaUnit{1 / largest_becomes, chosen};
    };
    // This leaves deltas a factor of 2^14 to grow and to shrink by. An exponential's slope is likely large.
    const bool is_exponential = layout_.network.output_activation == Activation::kExponential;
    head.unit = choose(head.target, is_exponential ? 0.25F : 2, /*are_tangents=*/false);
    if (!kind_.is_second_order) return;
    const MatrixView<const float> tangents{
        duals() + 1, {layout_.encoding.n_cols, head.target.rows()}, {2 * feature_stride(), 2}};
    head.tangent_unit = choose(tangents, 2, /*are_tangents=*/true);
  }

  SegmentArguments arguments(const Step& step, const Parameters& params, const Batch& chunk,
                             const HeadArguments& head) const {
    const auto slot = [&](int number) {
      return number == kFeatureSlot ? features_.data() : hidden_.data() + number * slot_words();
    };
    return {.n_samples = static_cast<int>(network_rows(chunk)),
            .weights = params.working + working_offset(layout_, step.segment.first_layer),
            .biases = params.master + layout_.layers[step.segment.first_layer].first_bias,
            .encoding = params.encoding(chunk),
            .stored_inputs = slot(step.input_slot),
            .stored_outputs = slot(step.output_slot),
            .slot_words = slot_words(),
            .duals = duals(),
            .dual_stride = static_cast<int>(feature_stride()),
            .last_first = step.last_first,
            .head = head};
  }

  GradientSums totals(const Step& step, const Batch& chunk) const {
    const Layer& first = layout_.layers[step.segment.first_layer];
    return {.weights = chunk.gradient(first.first_param),
            .biases = layout_.network.bias ? chunk.gradient(first.first_bias) : nullptr,
            .loss = step.segment.shape.ends_network() ? chunk.loss : nullptr};
  }

  /// Its parts are blocks: as few as finish in the same number of rounds, since each loads all the weights
  /// and adds a whole gradient.
  SumShape sum_shape(const Step& step, int64_t n_samples) const {
    const int64_t pieces = ceil_div<int64_t>(n_samples, step.block_samples);
    SumShape shape{.n_parts = ceil_div(pieces, ceil_div(pieces, resident_blocks(step)))};
    for (const Layer& layer :
         std::span(layout_.layers).subspan(step.segment.first_layer, step.segment.shape.n_layers)) {
      shape.n_weights += int64_t{layer.rows} * layer.cols;
      shape.n_biases += layout_.network.bias ? layer.rows : 0;
    }
    return shape;
  }

  int64_t largest_sums() const {
    int64_t floats = 0;
    for (const std::vector<Step>* steps : {&plan_.fused, &plan_.gathered}) {
      for (const Step& step : *steps) {
        if (step.trains) floats = std::max(floats, resident_blocks(step) * sum_shape(step, 1).stride());
      }
    }
    return floats;
  }

  int64_t resident_blocks(const Step& step) const {
    return int64_t{sm_count_} * step.segment.shape.blocks_per_sm;
  }
  int64_t slot_words() const { return plan_.chunk_samples * plan_.hidden_words; }
  int64_t network_rows(const Batch& chunk) const {
    return chunk.input.rows() * (kind_.is_second_order ? 2 : 1);
  }
  int64_t feature_stride() const { return plan_.chunk_samples + kRowPadding; }
  float* duals() const { return reinterpret_cast<float*>(features_.data()); }

  const ModelLayout& layout_;
  PassKind kind_;
  int sm_count_;
  FusedPlan plan_;
  std::vector<cuda::Kernel> kernels_;
  CudaEncoder encoder_;
  PartSums sums_;
  Buffer<uint32_t> features_;
  Buffer<uint32_t> hidden_;
  Buffer<float> chosen_units_;
};

}  // namespace

std::unique_ptr<Pass> make_fused_pass(const Device& device, const ModelLayout& layout, const PassKind& kind) {
  return std::make_unique<FusedPass>(device, layout, kind);
}

}  // namespace warpfuse::field
