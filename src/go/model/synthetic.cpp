// Every layer is scaled so that its outputs have a mean square near 1. The branches of a residual stream
// share one more unit among them, so that the position's own signal survives any depth.
#include "warpfuse/go/synthetic.h"

#include <fmt/ranges.h>

#include "base/random_bits.h"
#include "go/model/file_layout.h"

namespace warpfuse::go {
namespace {

// The mean squares of what a layer's inputs hold.
constexpr float kNormalized = 1;
constexpr float kActivated = 0.5F;
constexpr float kGated = 0.35F;
constexpr float kAttended = 0.5F;
constexpr float kPlanesSquare = 2.0F / kPlanes;
constexpr float kGlobalsSquare = 3.0F / kGlobals;
/// Maxima are most of it.
constexpr float kPooled = 1.5F;

/// The mean square of what a board's bias adds.
constexpr float kBoardBias = 0.2F;

class Generator {
 public:
  Generator(const ModelShape& shape, uint64_t seed) : shape_(shape), seed_(seed) {}

  Model model() { return {{shape_.name, shape_.version}, trunk(), policy_head(), value_head()}; }

 private:
  /// With a triangular distribution, which reaches 2.45 deviations from the mean.
  std::vector<float> random(int64_t count, float mean, float deviation) {
    drawn_ += std::max<int64_t>(count, 0);
    if (count < 1 || drawn_ > kMaxWeights) refuse_size();
    const uint64_t seed = random_bits(seed_, drawn_);
    const float step = deviation * std::sqrt(6.0F) / 65536;
    const auto value = [&](uint32_t bits) {
      return mean + step * static_cast<float>(static_cast<int>(bits >> 16) - static_cast<int>(bits & 0xffff));
    };
    std::vector<float> values(count + count % 2);
    for (int64_t i = 0; i < count; i += 2) {
      const uint64_t bits = random_bits(seed, i);
      values[i] = value(bits);
      values[i + 1] = value(bits >> 32);
    }
    values.resize(count);
    return values;
  }

  [[noreturn]] void refuse_size() const {
    throw ConfigError(
        fmt::format("the shape '{}' needs 1 to {} channels in each layer, and at most {} weights",
                    shape_.name, kMaxChannels, kMaxWeights));
  }

  std::string next_name(std::string_view kind) { return fmt::format("{}{}", kind, ++names_); }

  Linear linear(int size, int inputs, int outputs, float input_square, float output_square = 1) {
    if (std::min(inputs, outputs) < 1 || std::max({size, inputs, outputs}) > kMaxChannels) refuse_size();
    const int64_t terms = int64_t{size} * size * inputs;
    const float deviation = std::sqrt(output_square / (input_square * static_cast<float>(terms)));
    return {next_name("linear"), size, inputs, outputs, random(terms * outputs, 0, deviation)};
  }

  BiasedLinear biased(Linear matrix, Activation activation) {
    const int outputs = matrix.outputs;
    return {std::move(matrix), random(outputs, 0, 0.1F), activation};
  }

  BatchNorm batch_norm(int channels, float variance = 1) {
    return {.name = next_name("norm"),
            .epsilon = 1e-4F,
            .mean = random(channels, 0, 0.1F),
            .variance = random(channels, variance, variance / 10),
            .scale = random(channels, 1, 0.1F),
            .bias = random(channels, 0, 0.1F),
            .activation = shape_.activation};
  }

  RmsNorm rms_norm(int channels) { return {next_name("norm"), 1e-6F, random(channels, 1, 0.1F)}; }

  Pooling pooling(int size, int inputs, int pooled, int biases) {
    return {linear(size, inputs, pooled, kActivated), batch_norm(pooled),
            linear(1, 3 * pooled, biases, kPooled, kBoardBias)};
  }

  /// Where a branch joins a residual stream: the mean square so far, and what it may add.
  struct Share {
    float before;
    float added;
  };

  static Share share(int index, int count) {
    return {1 + static_cast<float>(index) / static_cast<float>(count), 1 / static_cast<float>(count)};
  }

  ConvolutionBlock convolution_block(int channels, Share share, bool pools) {
    const int middle = pools ? channels - shape_.pooled_channels : channels;
    return {batch_norm(channels, share.before), linear(3, channels, middle, kActivated),
            pools ? std::optional(pooling(3, channels, shape_.pooled_channels, middle)) : std::nullopt,
            batch_norm(middle), linear(3, middle, channels, kActivated, share.added)};
  }

  AttentionBlock attention_block(int channels, const AttentionShape& heads, float added) {
    // Longer queries make a point attend to some points more than others.
    constexpr float kQuerySquare = 2;
    return {heads,
            rms_norm(channels),
            linear(1, channels, heads.query_heads * heads.key_size, kNormalized, kQuerySquare),
            linear(1, channels, heads.key_heads * heads.key_size, kNormalized),
            linear(1, channels, heads.key_heads * heads.value_size, kNormalized),
            linear(1, heads.query_heads * heads.value_size, channels, kAttended, added),
            heads.rotary == Rotary::kFixed ? 100.0F : 0.0F,
            heads.rotary == Rotary::kLearned ? random(heads.key_heads * heads.key_size, 0, 0.4F)
                                             : std::vector<float>()};
  }

  SwiGluBlock swiglu_block(int channels, float added) {
    const int hidden = shape_.swiglu_channels;
    return {rms_norm(channels), linear(1, channels, hidden, kNormalized),
            linear(1, channels, hidden, kNormalized), linear(1, hidden, channels, kGated, added)};
  }

  void append_unit(std::vector<Block>& blocks, int channels, Share share, bool pools) {
    if (shape_.attention) {
      blocks.push_back({next_name("block"), attention_block(channels, *shape_.attention, share.added / 2)});
      blocks.push_back({next_name("block"), swiglu_block(channels, share.added / 2)});
    } else {
      blocks.push_back({next_name("block"), convolution_block(channels, share, pools)});
    }
  }

  NestedBlock nested_block(Share outer, bool pools) {
    const int inner = shape_.inner_channels;
    NestedBlock block{batch_norm(shape_.channels, outer.before),
                      linear(1, shape_.channels, inner, kActivated)};
    for (int i = 0; i < shape_.inner_units; ++i)
      append_unit(block.blocks, inner, share(i, shape_.inner_units), pools && i == 0);
    block.up_norm = batch_norm(inner, 2);
    block.up = linear(1, inner, shape_.channels, kActivated, outer.added);
    return block;
  }

  Trunk trunk() {
    const int channels = shape_.channels;
    const int middle = shape_.inner_channels > 0 ? shape_.inner_channels : channels;
    const int pooled = shape_.pooled_channels;
    Trunk trunk{{middle, std::max(middle - pooled, 1), pooled, pooled},
                linear(shape_.stem_size, kPlanes, channels, kPlanesSquare, 1 - kBoardBias),
                linear(1, kGlobals, channels, kGlobalsSquare, kBoardBias)};
    for (int i = 0; i < shape_.blocks; ++i) {
      const bool pools = std::ranges::count(shape_.pooling_blocks, i + 1) > 0;
      if (shape_.inner_channels > 0) {
        trunk.blocks.push_back({next_name("block"), nested_block(share(i, shape_.blocks), pools)});
      } else {
        append_unit(trunk.blocks, channels, share(i, shape_.blocks), pools);
      }
    }
    if (shape_.tip == Tip::kBatchNorm) {
      trunk.tip = batch_norm(channels, 2);
    } else {
      trunk.tip = RmsTip{rms_norm(channels), shape_.tip == Tip::kBoardRms, random(channels, 0, 0.1F),
                         shape_.activation};
    }
    return trunk;
  }

  PolicyHead policy_head() {
    constexpr float kLogitSquare = 4;
    const int channels = shape_.policy_channels;
    const int pooled = 3 * shape_.policy_pooled_channels;
    const int policies = usual_policy_channels(shape_.version);
    PolicyHead head{linear(1, shape_.channels, channels, kActivated),
                    pooling(1, shape_.channels, shape_.policy_pooled_channels, channels),
                    batch_norm(channels), linear(1, channels, policies, kActivated, kLogitSquare)};
    if (shape_.version >= kPassHiddenVersion)
      head.pass_hidden = biased(linear(1, pooled, channels, kPooled), shape_.activation);
    head.to_pass =
        head.pass_hidden ? linear(1, channels, policies, kActivated) : linear(1, pooled, policies, kPooled);
    return head;
  }

  ValueHead value_head() {
    // Means alone are smaller than what they are the means of.
    constexpr float kMeans = 0.2F;
    constexpr float kScoreSquare = 0.25F;
    const int channels = shape_.value_channels;
    const int hidden = shape_.value_hidden_channels;
    return {
        linear(1, shape_.channels, channels, kActivated),
        batch_norm(channels),
        biased(linear(1, 3 * channels, hidden, kMeans), shape_.activation),
        biased(linear(1, hidden, kOutcomes, kActivated), Activation::kNone),
        biased(linear(1, hidden, score_outputs(shape_.version), kActivated, kScoreSquare), Activation::kNone),
        linear(1, channels, 1, kActivated)};
  }

  const ModelShape& shape_;
  uint64_t seed_;
  int64_t drawn_ = 0;
  int names_ = 0;
};

std::vector<ModelShape> named_shapes() {
  return {{.name = "b6c96",
           .version = 8,
           .stem_size = 5,
           .channels = 96,
           .blocks = 6,
           .pooling_blocks = {3, 5},
           .pooled_channels = 32,
           .policy_channels = 32,
           .policy_pooled_channels = 32,
           .value_channels = 32,
           .value_hidden_channels = 64},
          {.name = "b20c256",
           .version = 8,
           .stem_size = 5,
           .channels = 256,
           .blocks = 20,
           .pooling_blocks = {7, 12, 17},
           .pooled_channels = 64,
           .policy_channels = 48,
           .policy_pooled_channels = 48,
           .value_channels = 48,
           .value_hidden_channels = 112},
          {.name = "b18c384nbt",
           .version = 14,
           .activation = Activation::kMish,
           .channels = 384,
           .blocks = 18,
           .inner_channels = 192,
           .inner_units = 2,
           .pooling_blocks = {3, 6, 9, 12, 15},
           .pooled_channels = 64,
           .policy_channels = 48,
           .policy_pooled_channels = 48,
           .value_channels = 96,
           .value_hidden_channels = 128},
          {.name = "b11c768",
           .version = 17,
           .activation = Activation::kSiLU,
           .channels = 768,
           .blocks = 11,
           .inner_channels = 384,
           .inner_units = 3,
           .attention = AttentionShape{12, 12, 32, 32, Rotary::kLearned},
           .swiglu_channels = 1152,
           .policy_channels = 96,
           .policy_pooled_channels = 96,
           .value_channels = 192,
           .value_hidden_channels = 192}};
}

}  // namespace

std::vector<std::string> synthetic_names() {
  std::vector<std::string> names;
  for (const ModelShape& shape : named_shapes()) names.push_back(shape.name);
  return names;
}

ModelShape synthetic_shape(std::string_view name) {
  for (const ModelShape& shape : named_shapes()) {
    if (shape.name == name) return shape;
  }
  throw ConfigError(fmt::format("there is no synthetic network '{}'; choose one of {}", name,
                                fmt::join(synthetic_names(), ", ")));
}

Model synthetic_model(const ModelShape& shape, uint64_t seed) {
  Model model = Generator(shape, seed).model();
  check(model);
  return model;
}

}  // namespace warpfuse::go
