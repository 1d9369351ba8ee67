#include "go/net/lowering.h"

#include <algorithm>
#include <cmath>

#include "go/model/merged_norm.h"
#include "go/net/buffers.h"
#include "warpfuse/go/records.h"

namespace warpfuse::go {
namespace {

Affine affine_of(const BatchNorm& norm) {
  MergedNorm merged(norm);
  return {std::move(merged.scale), std::move(merged.shift), norm.activation};
}

Dense dense_of(const Linear& matrix) {
  return {matrix.inputs, matrix.outputs, matrix.weights, std::vector<float>(matrix.outputs)};
}

Dense dense_of(const BiasedLinear& layer) {
  return {layer.matrix.inputs, layer.matrix.outputs, layer.matrix.weights, layer.bias, layer.activation};
}

Convolve convolve(Tensor input, const Linear& layer) {
  return {.input = input, .size = layer.size, .sums = layer.outputs, .weights = layer.weights};
}

/// One layer with the outputs of all, and zeros after them up to `min_outputs`. Smaller kernels are centred.
Linear side_by_side(std::initializer_list<const Linear*> layers, int min_outputs = 0) {
  Linear joined{.inputs = (*layers.begin())->inputs};
  for (const Linear* layer : layers) {
    joined.size = std::max(joined.size, layer->size);
    joined.outputs += layer->outputs;
  }
  joined.outputs = std::max(joined.outputs, min_outputs);
  joined.weights.resize(int64_t{joined.size} * joined.size * joined.inputs * joined.outputs);

  int first_output = 0;
  for (const Linear* layer : layers) {
    const int margin = (joined.size - layer->size) / 2;
    for (int tap = 0; tap < layer->size * layer->size; ++tap) {
      const int joined_tap = (tap / layer->size + margin) * joined.size + tap % layer->size + margin;
      for (int64_t input = 0; input < joined.inputs; ++input) {
        std::copy_n(&layer->weights[(tap * joined.inputs + input) * layer->outputs], layer->outputs,
                    &joined.weights[(joined_tap * joined.inputs + input) * joined.outputs + first_output]);
      }
    }
    first_output += layer->outputs;
  }
  return joined;
}

Convolve convolve_side_by_side(Tensor input, std::initializer_list<const Linear*> layers) {
  Linear joined = side_by_side(layers);
  return {.input = input, .size = joined.size, .sums = joined.outputs, .weights = std::move(joined.weights)};
}

Convolve multiply_after(const RmsNorm& norm, Tensor input, std::initializer_list<const Linear*> matrices) {
  Convolve step = convolve_side_by_side(input, matrices);
  step.rms_epsilon = norm.epsilon;
  for (int64_t row = 0; row < input.channels; ++row) {
    for (int sum = 0; sum < step.sums; ++sum) step.weights[row * step.sums + sum] *= norm.scale[row];
  }
  return step;
}

/// For the queries, the keys and the values, which do not turn.
std::vector<float> turns_of(const AttentionBlock& block) {
  const AttentionShape& shape = block.shape;
  if (shape.rotary == Rotary::kNone) return {};

  std::vector<float> turns;
  const auto append_head = [&](int key_head) {
    if (shape.rotary == Rotary::kLearned) {
      const auto first = block.frequencies.begin() + key_head * shape.key_size;
      turns.insert(turns.end(), first, first + shape.key_size);
      return;
    }
    const int pairs = shape.key_size / 2;
    for (int pair = 0; pair < pairs; ++pair) {
      const bool is_vertical = pair < pairs / 2;
      const int rank = is_vertical ? pair : pair - pairs / 2;
      const auto rate = static_cast<float>(std::pow(double{block.theta}, -2.0 * rank / pairs));
      turns.insert(turns.end(), {is_vertical ? 0 : rate, is_vertical ? rate : 0});
    }
  };
  for (int head = 0; head < shape.query_heads; ++head)
    append_head(head / (shape.query_heads / shape.key_heads));
  for (int head = 0; head < shape.key_heads; ++head) append_head(head);
  turns.resize(turns.size() + block.value.outputs);
  return turns;
}

/// The first kPolicies outputs, or the only one twice.
Linear played_policies(const Linear& layer) {
  Linear played{.inputs = layer.inputs, .outputs = kPolicies};
  for (int input = 0; input < layer.inputs; ++input) {
    for (int policy = 0; policy < kPolicies; ++policy)
      played.weights.push_back(layer.weights[input * layer.outputs + std::min(policy, layer.outputs - 1)]);
  }
  return played;
}

Dense values_of(const ValueHead& head) {
  Dense dense =
      dense_of(side_by_side({&head.to_outcomes.matrix, &head.to_score.matrix}, kOutcomes + kScoreOutputs));
  std::ranges::copy(head.to_outcomes.bias, dense.bias.begin());
  std::ranges::copy(head.to_score.bias, dense.bias.begin() + kOutcomes);
  return dense;
}

Heads heads_of(Tensor input, const PolicyHead& policy, const ValueHead& value) {
  std::vector<Dense> to_pass;
  if (policy.pass_hidden) to_pass.push_back(dense_of(*policy.pass_hidden));
  to_pass.push_back(dense_of(played_policies(policy.to_pass)));
  return {.input = input,
          .pooled_affine = affine_of(policy.pooling.norm),
          .to_policy_bias = dense_of(policy.pooling.to_bias),
          .to_pass = std::move(to_pass),
          .policy_affine = affine_of(policy.norm),
          .to_policy = played_policies(policy.to_points).weights,
          .value_affine = affine_of(value.norm),
          .to_hidden = dense_of(value.hidden),
          .to_values = values_of(value),
          .to_ownership = value.to_ownership.weights};
}

/// A Convolve gets its outputs only when a later step asks for them, so it stores nothing that is not read.
class Lowering {
 public:
  Dataflow run(const Model& model) && {
    const Trunk& trunk = model.trunk;
    dataflow_.planes = new_tensor(kPlanes);
    dataflow_.global_bias = dense_of(trunk.from_globals);
    Convolve stem = convolve(dataflow_.planes, trunk.stem);
    stem.adds_board_bias = true;
    const Result stream = through(trunk.blocks, append(std::move(stem)));
    const Tensor tip = std::visit([&](const auto& norm) { return this->activated(stream, norm); }, trunk.tip);

    const Result heads = append(convolve_side_by_side(
        tip, {&model.policy.convolution, &model.policy.pooling.convolution, &model.value.convolution}));
    dataflow_.heads = heads_of(raw(heads), model.policy, model.value);
    share_buffers(dataflow_, tensors_);
    return std::move(dataflow_);
  }

 private:
  /// Of the Convolve at this place among the steps.
  struct Result {
    size_t step;
  };

  Tensor new_tensor(int channels) { return {tensors_++, channels}; }

  Convolve& maker_of(Result result) { return std::get<Convolve>(dataflow_.steps[result.step]); }

  Result append(Convolve step) {
    dataflow_.steps.emplace_back(std::move(step));
    return {dataflow_.steps.size() - 1};
  }

  Tensor raw(Result result) {
    Convolve& maker = maker_of(result);
    if (!maker.raw) maker.raw = new_tensor(maker.outputs());
    return *maker.raw;
  }

  /// No result of a model goes through two norms.
  Tensor activated(Result result, const BatchNorm& norm) {
    Convolve& maker = maker_of(result);
    maker.affine = affine_of(norm);
    return maker.activated.emplace(new_tensor(maker.outputs()));
  }

  Tensor activated(Result result, const RmsTip& tip) {
    const Tensor input = raw(result);
    const Tensor output = new_tensor(input.channels);
    dataflow_.steps.emplace_back(Normalize{
        input, tip.norm.epsilon, tip.spans_board, {tip.norm.scale, tip.bias, tip.activation}, output});
    return output;
  }

  Result add_to(Result stream, Tensor input, const Linear& layer) {
    Convolve step = convolve(input, layer);
    step.residual = raw(stream);
    return append(std::move(step));
  }

  Result through(const ConvolutionBlock& block, Result stream) {
    const Tensor input = activated(stream, block.first_norm);
    Convolve first = convolve(input, block.first);
    if (block.pooling) {
      const Tensor pooled =
          activated(append(convolve(input, block.pooling->convolution)), block.pooling->norm);
      dataflow_.steps.emplace_back(Pool{pooled, dense_of(block.pooling->to_bias)});
      first.adds_board_bias = true;
    }
    return add_to(stream, activated(append(std::move(first)), block.second_norm), block.second);
  }

  Result through(const NestedBlock& block, Result stream) {
    const Result inner = append(convolve(activated(stream, block.down_norm), block.down));
    return add_to(stream, activated(through(block.blocks, inner), block.up_norm), block.up);
  }

  Result through(const AttentionBlock& block, Result stream) {
    Convolve projections = multiply_after(block.norm, raw(stream), {&block.query, &block.key, &block.value});
    projections.turns = turns_of(block);
    const Tensor input = raw(append(std::move(projections)));
    const Tensor output = new_tensor(block.output.inputs);
    const AttentionShape& shape = block.shape;
    dataflow_.steps.emplace_back(
        Attend{input, {shape.query_heads, shape.key_heads, shape.key_size, shape.value_size}, output});
    return add_to(stream, output, block.output);
  }

  Result through(const SwiGluBlock& block, Result stream) {
    Convolve hidden = multiply_after(block.norm, raw(stream), {&block.gate, &block.value});
    hidden.is_gated = true;
    return add_to(stream, raw(append(std::move(hidden))), block.output);
  }

  Result through(const std::vector<Block>& blocks, Result stream) {
    for (const Block& block : blocks)
      stream = std::visit([&](const auto& layers) { return this->through(layers, stream); }, block.layers);
    return stream;
  }

  Dataflow dataflow_;
  int tensors_ = 0;
};

}  // namespace

Dataflow lower(const Model& model) { return Lowering().run(model); }

}  // namespace warpfuse::go
