#include "go/net/cuda/weights.h"

#include <algorithm>
#include <mutex>

#include "runtime/cpu.h"

namespace warpfuse::go {
namespace {

using ragged::kSlabChannels;

/// Any thread may use it.
class Uploader {
 public:
  Uploader(const Device& device, std::vector<RawBuffer>& memory) : stream_(device), memory_(memory) {}

  template <class T>
  const T* operator()(const std::vector<T>& values) {
    const std::scoped_lock lock(mutex_);
    RawBuffer& buffer =
        memory_.emplace_back(stream_.device(), std::ssize(values), sizeof(T), "a network's weights");
    buffer.upload(stream_, std::as_bytes(std::span(values)));
    return static_cast<const T*>(buffer.data());
  }

  /// With zeros up to whole slabs.
  const float* padded(std::vector<float> values) {
    values.resize(round_up<size_t>(values.size(), kSlabChannels));
    return (*this)(values);
  }

  GpuAffine operator()(const Affine& affine) {
    return {padded(affine.scale), padded(affine.shift), affine.activation};
  }

  /// Outputs of zero are added up to a `multiple`, which is 1 or one of 4.
  GpuDense operator()(const Dense& dense, int multiple = 1) {
    const int outputs = round_up(dense.outputs, multiple);
    const int64_t stride = round_up(outputs, 4);
    std::vector<float> weights(dense.inputs * stride);
    for (int64_t i = 0; i < dense.inputs; ++i)
      std::copy_n(&dense.weights[i * dense.outputs], dense.outputs, &weights[i * stride]);
    return {(*this)(weights), padded(dense.bias), dense.inputs, outputs, dense.activation};
  }

 private:
  Stream stream_;
  std::vector<RawBuffer>& memory_;
  std::mutex mutex_;
};

Convolve with_scaled_queries(Convolve step, const HeadLayout& heads) {
  const float scale = attention_problem(heads).query_scale();
  for (size_t first = 0; first < step.weights.size(); first += step.sums) {
    for (int sum = 0; sum < heads.query_heads * heads.key_size; ++sum) step.weights[first + sum] *= scale;
  }
  return step;
}

GpuConvolve convolve_on_gpu(Uploader& upload, const Convolve& step, const ConvLayout& layout) {
  ragged::ConvArguments arguments{};
  arguments.weights = reinterpret_cast<const char*>(
      upload(pack_weights(layout.problem, step.weights, layout.inputs, layout.sums)));
  arguments.inverse_channels = 1 / static_cast<float>(step.input.channels);
  arguments.epsilon = step.rms_epsilon.value_or(0);
  if (!step.turns.empty()) {
    std::vector<float> turns(int64_t{layout.problem.sum_slabs} * kSlabChannels);
    for (int sum = 0; sum < step.sums; ++sum) {
      turns[layout.sums[sum]] = step.turns[sum];
      if (step.turns[sum] != 0) arguments.turning_slabs = layout.sums[sum] / kSlabChannels + 1;
    }
    arguments.turns = upload(turns);
  }
  if (step.activated) {
    arguments.scale = upload.padded(step.affine.scale);
    arguments.shift = upload.padded(step.affine.shift);
  }
  return {layout.problem, arguments, step.input, step.residual, step.raw, step.activated};
}

GpuStep step_on_gpu(Uploader& upload, const Dataflow& dataflow, size_t index) {
  const Step& step = dataflow.steps[index];
  if (const auto* convolve = std::get_if<Convolve>(&step)) {
    const ConvLayout layout = conv_layout(dataflow, index);
    const auto* next =
        index + 1 < dataflow.steps.size() ? std::get_if<Attend>(&dataflow.steps[index + 1]) : nullptr;
    return next == nullptr ? convolve_on_gpu(upload, *convolve, layout)
                           : convolve_on_gpu(upload, with_scaled_queries(*convolve, next->heads), layout);
  }
  if (const auto* pool = std::get_if<Pool>(&step))
    return GpuPool{pool->input, upload(pool->to_bias, kSlabChannels)};
  if (const auto* attend = std::get_if<Attend>(&step)) return *attend;
  const auto& [input, epsilon, spans_board, affine, output] = std::get<Normalize>(step);
  return GpuNormalize{
      {.epsilon = epsilon, .spans_board = spans_board, .affine = upload(affine)}, input, output};
}

HeadsArguments heads_on_gpu(Uploader& upload, const Heads& heads) {
  const HeadsLayout layout(heads);
  const auto channels = [](int first_octet, const Affine& affine) {
    return Channels{nullptr, first_octet, static_cast<int>(affine.scale.size())};
  };
  const size_t stride = round_up<size_t>(heads.policy_affine.scale.size(), 8);
  std::vector<float> to_policy(kPolicies * stride);
  for (size_t i = 0; i < heads.to_policy.size(); ++i)
    to_policy[i % kPolicies * stride + i / kPolicies] = heads.to_policy[i];
  return {
      .pooled = channels(layout.pooled_octet, heads.pooled_affine),
      .pooled_affine = upload(heads.pooled_affine),
      .to_policy_bias = upload(heads.to_policy_bias, 8),
      .to_pass = {upload(heads.to_pass[0]), heads.to_pass.size() > 1 ? upload(heads.to_pass[1]) : GpuDense{}},
      .policy = channels(0, heads.policy_affine),
      .policy_affine = upload(heads.policy_affine),
      .to_policy = upload(to_policy),
      .value = channels(layout.value_octet, heads.value_affine),
      .value_affine = upload(heads.value_affine),
      .to_hidden = upload(heads.to_hidden),
      .to_values = upload(heads.to_values),
      .to_ownership = upload.padded(heads.to_ownership)};
}

}  // namespace

GpuWeights::GpuWeights(const Device& device, const Dataflow& dataflow)
    : planes(dataflow.planes), steps(dataflow.steps.size()), heads_input(dataflow.heads.input) {
  Uploader upload(device, memory);
  global_bias = upload(dataflow.global_bias, kSlabChannels);
  heads = heads_on_gpu(upload, dataflow.heads);
  cpu::parallel_for(device.threads(), std::ssize(steps),
                    [&](int64_t i, int /*worker*/) { steps[i] = step_on_gpu(upload, dataflow, i); });
}

}  // namespace warpfuse::go
