#include <map>

#include "field/backend.h"
#include "field/cuda/chunks.h"
#include "field/cuda/kernels/working_copy.h"
#include "field/cuda/pass_plan.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {
namespace {

// Up to here the launch that fusing saves outweighs a grid's slower look-ups (H100, config_hash.json).
constexpr int64_t kMaxSamplesForFusedInference = 20 << 10;
constexpr int64_t kMaxSamplesForFusedTraining = 8 << 10;
// Lets a copy that moves 16 bytes at a time run past the table's end.
constexpr int64_t kWorkingCopySlack = 8;

/// A plan with its kernels loaded and its workspace allocated.
struct Pass {
  PassPlan plan;
  std::vector<cuda::Kernel> kernels;  // of plan.fused, then of plan.gathered
  Buffer<uint32_t> features;
  Buffer<uint32_t> hidden;
};

/// The arrays of one call. Those that its kind of pass does not use are absent.
struct Batch {
  MatrixView<const float> input;
  MatrixView<float> output;
  MatrixView<const float> target;
  MatrixView<float> d_input;
  float* d_params = nullptr;
  float* loss = nullptr;
  float scale = 1;
};

class CudaModel final : public ModelBackend {
 public:
  CudaModel(const Device& device, const ModelLayout& layout, float* params)
      : device_(device),
        layout_(layout),
        params_(params),
        working_(device, layout.n_params() + kWorkingCopySlack, "the model's fp16 parameters"),
        encoder_(device, layout.encoding, Owner::kModel),
        refresh_(device.gpu().load(make_program("refresh_working_copy", "refresh.cu", ""))) {}

  void params_changed(const Stream& stream) override {
    refresh_.launch(stream, ceil_div(layout_.n_params(), kParamsPerBlock), kParamThreads, params_,
                    working_copy());
  }

  void infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) override {
    run(stream, {}, {.input = input, .output = output});
  }

  void backward(const Stream& stream, const BackwardCall& call) override {
    const auto input = call.input;
    const auto d_output = call.d_output;
    float* d_params = call.d_params;
    const auto d_input = call.d_input;
    require_vector_aligned("d_params", d_params);
    run(stream, {.is_training = true, .input_gradient = d_input.data != nullptr},
        {.input = input, .target = d_output, .d_input = d_input, .d_params = d_params});
  }

  void accumulate(const Stream& stream, Loss loss, const Examples& batch, float* d_params,
                  LossRecord* record) override {
    const auto input = batch.input;
    const auto target = batch.target;
    const float scale = 1 / static_cast<float>(target.rows() * target.cols());
    run(stream, {.is_training = true, .loss = loss},
        {.input = input, .target = target, .d_params = d_params, .loss = &record->pending, .scale = scale});
  }

  WorkingCopy working_copy() const override {
    const Layer& first = layout_.layers.front();
    return {.values = working_.data(),
            .n_params = static_cast<uint32_t>(layout_.n_params()),
            .n_network_params = static_cast<uint32_t>(layout_.n_network_params),
            .first_matrix_size = static_cast<uint32_t>(first.rows * first.cols),
            .first_matrix_cols = static_cast<uint32_t>(first.cols),
            .other_matrix_cols = static_cast<uint32_t>(layout_.network.n_neurons)};
  }

 private:
  int64_t slot_words(const PassPlan& plan) const {
    return plan.chunk_samples * layout_.network.n_neurons / 2;
  }

  const Pass& prepared(const PassKind& kind) {
    if (const auto found = passes_.find(kind); found != passes_.end()) return found->second;
    Pass pass{PassPlan(layout_, device_.gpu().arch(), kind)};
    const PassPlan& plan = pass.plan;
    pass.features =
        Buffer<uint32_t>(device_, plan.chunk_samples * plan.feature_cols / 2, "the encoded features");
    pass.hidden =
        Buffer<uint32_t>(device_, plan.hidden_slots * slot_words(plan), "the network's activations");
    std::vector<cuda::Program> programs;
    for (const Step& step : plan.fused) programs.push_back(step.program);
    for (const Step& step : plan.gathered) programs.push_back(step.program);
    pass.kernels = encoder_.load(plan.encoder, std::move(programs));
    return passes_.emplace(kind, std::move(pass)).first->second;
  }

  void run(const Stream& stream, const PassKind& kind, const Batch& batch) {
    const Pass& pass = prepared(kind);
    const PassPlan& plan = pass.plan;
    const FeatureArguments features{.stored = pass.features.data()};
    const int64_t fused_limit = kind.is_training ? kMaxSamplesForFusedTraining : kMaxSamplesForFusedInference;
    for_each_chunk(batch.input.rows(), plan.chunk_samples, [&](const Range& chunk) {
      const EncodingArguments encoding =
          encoder_.arguments(working_.data() + layout_.n_network_params, chunk.of(batch.input));
      const bool is_fused = plan.gathered.empty() || (!plan.fused.empty() && chunk.count <= fused_limit);
      if (!is_fused) encoder_.encode(stream, encoding, features);

      const cuda::Kernel* kernel = pass.kernels.data() + (is_fused ? 0 : plan.fused.size());
      for (const Step& step : is_fused ? plan.fused : plan.gathered) {
        (kernel++)->launch(stream, blocks(step, chunk.count), step.segment.shape.threads(),
                           arguments(pass, step, batch, chunk, encoding));
      }

      if (kind.is_training) {
        encoder_.add_table_gradient(stream, encoding, features, batch.d_params + layout_.n_network_params,
                                    batch.scale);
      }
      if (kind.input_gradient) encoder_.input_gradient(stream, encoding, features, chunk.of(batch.d_input));
    });
  }

  SegmentArguments arguments(const Pass& pass, const Step& step, const Batch& batch, const Range& chunk,
                             const EncodingArguments& encoding) const {
    const int64_t words = slot_words(pass.plan);
    const auto slot = [&](int number) {
      return number == kFeatureSlot ? pass.features.data() : pass.hidden.data() + number * words;
    };
    const int64_t first_param = layout_.layers[step.segment.first_layer].first_param;
    return {.n_samples = static_cast<int>(chunk.count),
            .weights = working_.data() + first_param,
            .encoding = encoding,
            .stored_inputs = slot(step.input_slot),
            .stored_outputs = slot(step.output_slot),
            .slot_words = words,
            .output = chunk.of(batch.output),
            .target = chunk.of(batch.target),
            .last_first = step.last_first,
            .d_weights = batch.d_params == nullptr ? nullptr : batch.d_params + first_param,
            .loss = batch.loss,
            .scale = batch.scale};
  }

  // As few as finish in the same number of rounds, since each block loads all the weights and adds a whole
  // gradient.
  int64_t blocks(const Step& step, int64_t n_samples) const {
    const int64_t resident = int64_t{device_.gpu().info().sm_count} * step.segment.shape.blocks_per_sm;
    const int64_t pieces = ceil_div<int64_t>(n_samples, step.block_samples);
    return ceil_div(pieces, ceil_div(pieces, resident));
  }

  Device device_;
  const ModelLayout& layout_;
  float* params_;
  Buffer<uint16_t> working_;
  CudaEncoder encoder_;
  cuda::Kernel refresh_;
  std::map<PassKind, Pass> passes_;
};

}  // namespace

std::unique_ptr<ModelBackend> make_cuda_model(const Device& device, const ModelLayout& layout,
                                              float* params) {
  return std::make_unique<CudaModel>(device, layout, params);
}

}  // namespace warpfuse::field
