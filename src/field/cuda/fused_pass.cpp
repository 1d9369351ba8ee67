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
        sums_(device, kind.is_training && layout.deterministic, largest_sums()),
        features_(device, plan_.chunk_samples * plan_.feature_cols / 2, "the encoded features"),
        hidden_(device, plan_.hidden_slots * slot_words(), "the network's activations"),
        chosen_unit_(device, plan_.unit_chooser ? 1 : 0, "the gradient's scale") {}

 private:
  int64_t chunk_samples() const override { return plan_.chunk_samples; }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk) override {
    const int64_t n_samples = chunk.input.rows();
    const int64_t limit = kind_.is_training ? kMaxSamplesForFusedTraining : kMaxSamplesForFusedInference;
    const bool is_fused = plan_.gathered.empty() || (!plan_.fused.empty() && n_samples <= limit);
    const FeatureArguments features{.stored = features_.data()};
    const DeltaUnit unit = choose_unit(stream, chunk);
    if (!is_fused) encoder_.encode(stream, params.encoding(chunk), features);

    const cuda::Kernel* kernel = kernels_.data() + (is_fused ? 0 : plan_.fused.size());
    for (const Step& step : is_fused ? plan_.fused : plan_.gathered) {
      const SumShape shape = sum_shape(step, n_samples);
      sums_.add(stream, step.trains ? totals(step, chunk) : GradientSums{}, shape,
                [&](const GradientSums& sums) {
                  const HeadArguments head{chunk.output, chunk.target, chunk.pdf, unit, sums};
                  kernel->launch(stream, shape.n_parts, step.segment.shape.threads(),
                                 arguments(step, params, chunk, head));
                });
      ++kernel;
    }
    if (!kind_.is_training) return;
    encoder_.backward(stream, params.encoding(chunk), features, unit,
                      chunk.gradient(layout_.n_network_params), chunk.d_input);
  }

  /// A caller's gradients may have any size, so they are brought into fp16's range by a power of two.
  DeltaUnit choose_unit(const Stream& stream, const Batch& chunk) {
    if (!plan_.unit_chooser) return {chunk.scale};
    constexpr int64_t kValuesPerBlock = int64_t{4} * kElementwiseThreads;
    const int64_t pieces = ceil_div(chunk.target.rows() * chunk.target.cols(), kValuesPerBlock);
    chosen_unit_.zero(stream);
    kernels_.back().launch(stream, std::min(pieces, int64_t{8} * sm_count_), kElementwiseThreads,
                           chunk.target, chosen_unit_.data());
    // The largest becomes about 64, or 1/4 if an exponential's slope is yet to multiply it.
    return {layout_.network.output_activation == Activation::kExponential ? 0x1p2F : 0x1p-6F,
            chosen_unit_.data()};
  }

  SegmentArguments arguments(const Step& step, const Parameters& params, const Batch& chunk,
                             const HeadArguments& head) const {
    const auto slot = [&](int number) {
      return number == kFeatureSlot ? features_.data() : hidden_.data() + number * slot_words();
    };
    return {.n_samples = static_cast<int>(chunk.input.rows()),
            .weights = params.working + working_offset(layout_, step.segment.first_layer),
            .biases = params.master + layout_.layers[step.segment.first_layer].first_bias,
            .encoding = params.encoding(chunk),
            .stored_inputs = slot(step.input_slot),
            .stored_outputs = slot(step.output_slot),
            .slot_words = slot_words(),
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
  int64_t slot_words() const { return plan_.chunk_samples * padded_width(layout_) / 2; }

  const ModelLayout& layout_;
  PassKind kind_;
  int sm_count_;
  FusedPlan plan_;
  std::vector<cuda::Kernel> kernels_;
  CudaEncoder encoder_;
  PartSums sums_;
  Buffer<uint32_t> features_;
  Buffer<uint32_t> hidden_;
  Buffer<float> chosen_unit_;
};

}  // namespace

std::unique_ptr<Pass> make_fused_pass(const Device& device, const ModelLayout& layout, const PassKind& kind) {
  return std::make_unique<FusedPass>(device, layout, kind);
}

}  // namespace warpfuse::field
