#include "go_net/samples.h"

#include <algorithm>
#include <random>

namespace warpfuse::go {
namespace {

Model convolutional(const std::string& name, int version, int channels, int stem_size) {
  return synthetic_model({.name = name,
                          .version = version,
                          .stem_size = stem_size,
                          .channels = channels,
                          .blocks = 3,
                          .pooling_blocks = {2},
                          .pooled_channels = channels / 3,
                          .policy_channels = 5,
                          .policy_pooled_channels = 7,
                          .value_channels = 9,
                          .value_hidden_channels = 11},
                         version);
}

Model nested(const std::string& name, int version, int channels, int inner_channels) {
  return synthetic_model({.name = name,
                          .version = version,
                          .activation = Activation::kMish,
                          .channels = channels,
                          .inner_channels = inner_channels,
                          .pooling_blocks = {2},
                          .pooled_channels = inner_channels / 4,
                          .policy_channels = 12,
                          .value_channels = 20},
                         version);
}

Model transformer(const std::string& name, int channels, int inner_channels, AttentionShape attention,
                  Tip tip) {
  return synthetic_model({.name = name,
                          .activation = Activation::kSiLU,
                          .channels = channels,
                          .blocks = inner_channels > 0 ? 1 : 2,
                          .inner_channels = inner_channels,
                          .attention = attention,
                          .swiglu_channels = channels * 3 / 2,
                          .tip = tip});
}

/// Draws the new weights from the old, and keeps the size of the sums.
void resize_kernel(Linear& layer, int size) {
  std::vector<float> weights(size * size * layer.inputs * layer.outputs);
  std::mt19937 random(size);
  for (float& weight : weights) weight = layer.weights[random() % layer.weights.size()] * layer.size / size;
  layer.weights = weights;
  layer.size = size;
}

/// All that files allow and no published network does.
Model unusual() {
  Model model = convolutional("v17_unusual", 17, 21, 1);
  auto& pooling = std::get<ConvolutionBlock>(model.trunk.blocks[1].layers);
  resize_kernel(pooling.first, 5);
  resize_kernel(pooling.pooling->convolution, 1);
  resize_kernel(model.policy.convolution, 3);
  pooling.first_norm.activation = Activation::kNone;
  pooling.pooling->norm.activation = Activation::kMish;
  pooling.second_norm.activation = Activation::kSiLU;
  model.value.norm.activation = Activation::kNone;

  const Model four_policies = convolutional("donor", 16, 21, 1);
  model.policy.to_points = four_policies.policy.to_points;
  model.policy.to_pass = four_policies.policy.to_pass;

  // Attention between convolutions, and a nested block inside another.
  const Model attention = transformer("donor", 21, 0, {2, 1, 6, 5, Rotary::kFixed}, Tip::kBatchNorm);
  model.trunk.blocks.insert(model.trunk.blocks.begin() + 1, attention.trunk.blocks[0]);
  Block outer = nested("donor", 17, 21, 13).trunk.blocks[0];
  std::get<NestedBlock>(outer.layers).blocks[1] = nested("donor", 17, 13, 9).trunk.blocks[1];
  model.trunk.blocks.push_back(outer);
  model.trunk.blocks.push_back(attention.trunk.blocks[1]);

  model.header.scales = {1, 2, 3, 4, 5, 6, 7};
  model.header.pass_alive_assumes_suicide = true;
  return model;
}

}  // namespace

const std::vector<Model>& sample_models() {
  static const std::vector<Model> models = {
      convolutional("v8_plain", 8, 64, 5),
      convolutional("v9_narrow", 9, 3, 3),
      convolutional("v10_odd", 10, 33, 5),
      nested("v11_nested", 11, 40, 24),
      convolutional("v12_plain", 12, 24, 3),
      nested("v13_nested_odd", 13, 19, 17),
      nested("v14_nested_wide", 14, 136, 32),
      nested("v15_nested", 15, 64, 32),
      convolutional("v16_plain", 16, 16, 3),
      transformer("v17_fixed_rotary", 64, 0, {2, 2, 32, 32, Rotary::kFixed}, Tip::kPointRms),
      transformer("v17_grouped_queries", 40, 0, {6, 2, 16, 8, Rotary::kLearned}, Tip::kBatchNorm),
      transformer("v17_nested_transformer", 96, 64, {2, 2, 32, 32, Rotary::kLearned}, Tip::kBoardRms),
      transformer("v17_odd_heads", 27, 0, {3, 1, 7, 11, Rotary::kNone}, Tip::kBoardRms),
      transformer("v17_widest_heads", 24, 18, {1, 1, 128, 128, Rotary::kLearned}, Tip::kPointRms),
      unusual()};
  return models;
}

std::vector<std::string> sample_names() {
  std::vector<std::string> names;
  for (const Model& model : sample_models()) names.push_back(model.header.name);
  return names;
}

const Model& sample_model(const std::string& name) {
  for (const Model& model : sample_models()) {
    if (model.header.name == name) return model;
  }
  throw Error("there is no sample " + name);
}

Features random_position(int width, int height, uint64_t seed) {
  std::mt19937_64 random(seed);
  Features position{.width = width, .height = height};
  for (float& global : position.globals)
    global = random() % 3 == 0 ? static_cast<float>(random() % 201) / 100 - 1 : 0;
  for (int point = 0; point < width * height; ++point) {
    position.points[point] = 1;
    for (int plane = 1; plane < kPlanes; ++plane)
      position.points[point] |= (random() % 12 == 0 ? 1 : 0) << plane;
  }
  return position;
}

std::vector<Features> mixed_positions() {
  constexpr int kSizes[][2] = {{9, 9},  {19, 19}, {2, 2}, {13, 13}, {19, 2}, {3, 3},
                               {2, 19}, {8, 8},   {5, 7}, {16, 17}, {4, 4},  {11, 6}};
  std::vector<Features> positions;
  for (const auto& [width, height] : kSizes)
    positions.push_back(random_position(width, height, positions.size()));
  return positions;
}

std::vector<float> flattened(const Logits& logits, const Features& position) {
  std::vector<float> values;
  const auto append = [&](const float* first, int count) {
    values.insert(values.end(), first, first + count);
  };
  const int points = position.width * position.height;
  append(logits.outcomes, kOutcomes);
  append(logits.score, kScoreOutputs);
  append(logits.pass, kPolicies);
  for (const auto& policy : logits.policy) append(policy, points);
  append(logits.ownership, points);
  return values;
}

}  // namespace warpfuse::go
