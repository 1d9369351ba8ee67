#include "go/net/cuda/layout.h"

#include "warpfuse/go/records.h"

namespace warpfuse::go {
namespace {

using ragged::kSlabChannels;

/// Adds `groups` of `size` channels, each of which starts at a multiple of `alignment`.
void append(Places& places, int groups, int size, int alignment = kSlabChannels) {
  for (int group = 0; group < groups; ++group) {
    const int first = places.empty() ? 0 : round_up(places.back() + 1, alignment);
    for (int i = 0; i < size; ++i) places.push_back(first + i);
  }
}

Places input_places(const Convolve& step, const Step* before) {
  Places places;
  if (const auto* attend = std::get_if<Attend>(before)) {
    append(places, attend->heads.query_heads, attend->heads.value_size);
  } else {
    append(places, 1, step.input.channels);
  }
  return places;
}

Places sum_places(const Convolve& step, const Step& after) {
  Places places;
  if (const auto* attend = std::get_if<Attend>(&after)) {
    const auto& [query_heads, key_heads, key_size, value_size] = attend->heads;
    append(places, query_heads + key_heads, key_size);
    append(places, key_heads, value_size);
  } else if (step.is_gated) {
    for (int sum = 0; sum < step.sums; ++sum) {
      const int output = sum % step.outputs();
      places.push_back(output + (output / kSlabChannels + sum / step.outputs()) * kSlabChannels);
    }
  } else {
    append(places, 1, step.sums);
  }
  return places;
}

}  // namespace

HeadsLayout::HeadsLayout(const Heads& heads) {
  const auto add = [&](const Affine& affine) {
    const size_t first = places.size();
    append(places, 1, static_cast<int>(affine.scale.size()), 8);
    return places[first] / 8;
  };
  add(heads.policy_affine);
  pooled_octet = add(heads.pooled_affine);
  value_octet = add(heads.value_affine);
}

ConvLayout conv_layout(const Dataflow& dataflow, size_t index) {
  const std::vector<Step>& steps = dataflow.steps;
  const auto& step = std::get<Convolve>(steps[index]);
  Places inputs = input_places(step, index > 0 ? &steps[index - 1] : nullptr);
  Places sums =
      index + 1 < steps.size() ? sum_places(step, steps[index + 1]) : HeadsLayout(dataflow.heads).places;
  const ragged::ConvProblem problem{
      .size = step.size,
      .max_width = kMaxSide,
      .input_slabs = slabs_for(inputs.back() + 1),
      .sum_slabs = slabs_for(sums.back() + 1),
      .epilogue = {.normalizes = step.rms_epsilon.has_value(),
                   .rotates = !step.turns.empty(),
                   .is_gated = step.is_gated,
                   .adds_image_bias = step.adds_board_bias,
                   .adds_residual = step.residual.has_value(),
                   .stores_raw = step.raw.has_value(),
                   .stores_activated = step.activated.has_value(),
                   .activation = step.activated ? step.affine.activation : Activation::kNone}};
  return {problem, std::move(inputs), std::move(sums)};
}

ragged::AttentionProblem attention_problem(const HeadLayout& heads) {
  return {heads.query_heads, heads.key_heads, heads.key_size, heads.value_size, kMaxPoints};
}

}  // namespace warpfuse::go
