// The order of everything in a model's file, and what each field must satisfy. Loading, saving and checking
// all follow this one description, so they cannot disagree.
//
// A file is a sequence of words, numbers and arrays of floats, with white space between them. A Tape handles
// each in turn with `field(value)` or `array(values, count)`, and then the file's `end()`. If its kFills is
// true it fills them in, and otherwise it only looks, so that a field may be a constant of the model. A field
// that the model does not keep is a local variable, which starts as the value to be written.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <type_traits>
#include <utility>

#include "go/model/finite.h"
#include "go/model/merged_norm.h"
#include "warpfuse/go/model.h"
#include "warpfuse/go/records.h"

namespace warpfuse::go {

inline constexpr size_t kMaxWordBytes = 256;
/// Opens an array of little-endian floats. An array without it is text.
inline constexpr std::string_view kBinaryMark = "@BIN@";

/// The first version that has each of these.
inline constexpr int kErrorOutputsVersion = 9;
inline constexpr int kActivationKindsVersion = 11;
inline constexpr int kOptimismVersion = 12;
inline constexpr int kScalesVersion = 13;
inline constexpr int kOptionsVersion = 15;
inline constexpr int kPassHiddenVersion = 15;
inline constexpr int kHeadOptionsVersion = 17;

constexpr int usual_policy_channels(int version) {
  return version == 16 ? 4 : version >= kOptimismVersion ? 2 : 1;
}
constexpr int score_outputs(int version) { return version >= kErrorOutputsVersion ? kScoreOutputs : 4; }

constexpr bool is_word_byte(char byte) { return byte > ' ' && byte <= '~'; }

template <class Tape>
class FileLayout {
  template <class T>
  using Ref = std::conditional_t<Tape::kFills, T&, const T&>;

 public:
  explicit FileLayout(Tape& tape) : tape_(tape) {}

  /// Throws Error, naming the layer.
  void model(Ref<Model> model) {
    try {
      header(model.header);
      trunk(model.trunk);
      policy_head(model.policy, model.trunk.stem.outputs);
      value_head(model.value, model.trunk.stem.outputs);
      tape_.end();
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", place_, error.what()));
    }
  }

 private:
  static constexpr int kAny = -1;

  template <class... Arguments>
  static void require(bool holds, fmt::format_string<Arguments...> problem, Arguments&&... arguments) {
    if (!holds) throw Error(fmt::format(problem, std::forward<Arguments>(arguments)...));
  }

  // The parts of a model that the file chooses among: made when filling, and otherwise already there.

  template <class T, class Variant>
  static Ref<T> chosen(Variant& variant) {
    if constexpr (Tape::kFills) variant.template emplace<T>();
    return std::get<T>(variant);
  }

  static void choose(auto& optional, bool is_present, std::string_view what) {
    if constexpr (Tape::kFills) {
      if (is_present) optional.emplace();
    }
    require(optional.has_value() == is_present, "this version {} {}", is_present ? "needs" : "cannot hold",
            what);
  }

  /// For a member whose value follows from other fields.
  template <class T>
  static void settle(Ref<T> member, const T& value, std::string_view what) {
    if constexpr (Tape::kFills) member = value;
    require(member == value, "a file of this version cannot hold its {}", what);
  }

  // Fields.

  void name(Ref<std::string> name) {
    place_ = "after " + layer_;
    tape_.field(name);
    place_ = layer_ = fmt::format("layer '{}'", name);
  }

  /// Most are made from a neighbour's, which may be as long as a name can be.
  void unkept_name(std::string written) {
    written.resize(std::min(written.size(), kMaxWordBytes));
    name(written);
  }

  void count(Ref<int> value, std::string_view what, int most, int expected = kAny) {
    tape_.field(value);
    require(value >= 1 && value <= most, "it has {} {}, but the limits are 1 and {}", value, what, most);
    require(expected == kAny || value == expected, "it has {} {}, but needs {} to fit the rest", value, what,
            expected);
  }

  void channels(int expected) {
    int value = expected;
    count(value, "channels", kMaxChannels, expected);
  }

  bool flag(bool written) {
    int value = written ? 1 : 0;
    tape_.field(value);
    require(value == 0 || value == 1, "it has {} for an option that must be 0 or 1", value);
    return value == 1;
  }

  void positive(Ref<float> value, std::string_view what) {
    tape_.field(value);
    require(std::isnormal(value) && value > 0, "its {} is {}, but must be positive and finite", what, value);
  }

  void reserved_options(int options) {
    for (int i = 0; i < options; ++i) {
      int value = 0;
      tape_.field(value);
      require(value == 0, "a reserved option is {}, which is not supported; use an older network", value);
    }
  }

  void array(Ref<std::vector<float>> values, int64_t size) {
    weights_ += size;
    require(weights_ <= kMaxWeights, "the model has more than the limit of {} weights", kMaxWeights);
    tape_.array(values, size);
    require(std::ssize(values) == size, "it has {} weights, but needs {}", values.size(), size);
    require(all_finite(values), "a weight is not finite");
  }

  void optional_array(Ref<std::vector<float>> values, int size, bool is_present, float otherwise) {
    if (is_present) return array(values, size);
    if constexpr (Tape::kFills) values.assign(size, otherwise);
  }

  // Layers.

  void activation(Ref<Activation> activation, const std::string& owner) {
    static constexpr std::pair<Activation, std::string_view> kKinds[] = {
        {Activation::kNone, "ACTIVATION_IDENTITY"},
        {Activation::kReLU, "ACTIVATION_RELU"},
        {Activation::kMish, "ACTIVATION_MISH"},
        {Activation::kSiLU, "ACTIVATION_SILU"}};
    unkept_name(owner + ".activation");
    if (version_ < kActivationKindsVersion) return settle(activation, Activation::kReLU, "activation");

    std::string word = "OTHER";
    for (const auto& kind : kKinds) {
      if (kind.first == activation) word = kind.second;
    }
    tape_.field(word);
    for (const auto& kind : kKinds) {
      if (kind.second == word) return settle(activation, kind.first, "activation");
    }
    throw Error(fmt::format("the activation '{}' is not supported", word));
  }

  void convolution(Ref<Linear> layer, int inputs, int outputs = kAny, int max_size = kMaxKernelSize) {
    name(layer.name);
    int width = layer.size;
    tape_.field(layer.size);
    tape_.field(width);
    require(width == layer.size && width >= 1 && width % 2 == 1 && width <= max_size,
            "a {}x{} kernel is not supported; here it must be square, odd and at most {}x{}", width,
            layer.size, max_size, max_size);
    count(layer.inputs, "inputs", kMaxChannels, inputs);
    count(layer.outputs, "outputs", kMaxChannels, outputs);
    for (int axis = 0; axis < 2; ++axis) {
      int dilation = 1;
      tape_.field(dilation);
      require(dilation == 1, "a dilation of {} is not supported", dilation);
    }
    array(layer.weights, int64_t{width} * width * layer.inputs * layer.outputs);
  }

  void matrix(Ref<Linear> layer, int inputs, int outputs = kAny) {
    name(layer.name);
    settle(layer.size, 1, "kernel size");
    count(layer.inputs, "inputs", kMaxChannels, inputs);
    count(layer.outputs, "outputs", kMaxChannels, outputs);
    array(layer.weights, int64_t{layer.inputs} * layer.outputs);
  }

  void biased_matrix(Ref<BiasedLinear> layer, int inputs, int outputs, bool has_activation) {
    matrix(layer.matrix, inputs, outputs);
    unkept_name(layer.matrix.name + ".bias");
    channels(layer.matrix.outputs);
    array(layer.bias, layer.matrix.outputs);
    if (has_activation) return activation(layer.activation, layer.matrix.name);
    settle(layer.activation, Activation::kNone, "activation");
  }

  void batch_norm(Ref<BatchNorm> norm, int size) {
    name(norm.name);
    channels(size);
    positive(norm.epsilon, "epsilon");
    const bool has_scale = flag(true);
    const bool has_bias = flag(true);
    array(norm.mean, size);
    array(norm.variance, size);
    optional_array(norm.scale, size, has_scale, 1);
    optional_array(norm.bias, size, has_bias, 0);
    const MergedNorm merged(norm);
    require(all_finite(merged.scale) && all_finite(merged.shift),
            "its scale or shift is not finite once the mean and the variance are merged in");
    activation(norm.activation, norm.name);
  }

  void rms_norm_settings(Ref<RmsNorm> norm, int size) {
    name(norm.name);
    channels(size);
    positive(norm.epsilon, "epsilon");
  }

  void rms_norm(Ref<RmsNorm> norm, int size) {
    rms_norm_settings(norm, size);
    array(norm.scale, size);
  }

  void rms_tip(Ref<RmsTip> tip, int size) {
    rms_norm_settings(tip.norm, size);
    settle(tip.spans_board, flag(tip.spans_board), "norm");
    int group_size = 0;
    tape_.field(group_size);
    require(group_size == 0, "a norm over groups of {} channels is not supported", group_size);
    array(tip.norm.scale, size);
    array(tip.bias, size);
    activation(tip.activation, tip.norm.name);
  }

  void matrix_after(const RmsNorm& norm, Ref<Linear> layer, int outputs) {
    matrix(layer, static_cast<int>(norm.scale.size()), outputs);
    std::vector<float> merged(outputs);
    for (int input = 0; input < layer.inputs; ++input) {
      const float scale = norm.scale[input];
      for (int i = 0; i < outputs; ++i) merged[i] = scale * layer.weights[input * outputs + i];
      require(all_finite(merged), "a weight is not finite once the norm '{}' is merged in", norm.name);
    }
  }

  void pooling(Ref<Pooling> branch, int inputs, int biases) {
    convolution(branch.convolution, inputs);
    batch_norm(branch.norm, branch.convolution.outputs);
    matrix(branch.to_bias, 3 * branch.convolution.outputs, biases);
  }

  // Blocks, each of which keeps the number of channels.

  void convolution_block(Ref<ConvolutionBlock> block, int size, bool pools) {
    choose(block.pooling, pools, "pooling");
    batch_norm(block.first_norm, size);
    convolution(block.first, size);
    if (block.pooling) pooling(*block.pooling, size, block.first.outputs);
    batch_norm(block.second_norm, block.first.outputs);
    convolution(block.second, block.first.outputs, size);
  }

  void nested_block(Ref<NestedBlock> block, int size, int depth) {
    require(depth <= kMaxNesting, "blocks are nested deeper than the limit of {}", kMaxNesting);
    const int inner_blocks = block_count(block.blocks);
    batch_norm(block.down_norm, size);
    convolution(block.down, size);
    blocks(block.blocks, inner_blocks, block.down.outputs, depth);
    batch_norm(block.up_norm, block.down.outputs);
    convolution(block.up, block.down.outputs, size);
  }

  void attention_shape(Ref<AttentionShape> shape) {
    count(shape.query_heads, "query heads", kMaxChannels);
    count(shape.key_heads, "key heads", kMaxChannels);
    require(shape.query_heads % shape.key_heads == 0, "{} query heads cannot share {} key heads equally",
            shape.query_heads, shape.key_heads);
    count(shape.key_size, "key channels in each attention head", kMaxHeadSize);
    count(shape.value_size, "value channels in each attention head", kMaxHeadSize);
    const bool turns = flag(shape.rotary != Rotary::kNone);
    const bool is_learned = flag(shape.rotary == Rotary::kLearned);
    settle(shape.rotary, !turns ? Rotary::kNone : is_learned ? Rotary::kLearned : Rotary::kFixed, "rotation");
    require(!turns || shape.key_size % 2 == 0,
            "rotary positions need pairs of key channels, but a head has {}", shape.key_size);
  }

  void attention_block(Ref<AttentionBlock> block, int size) {
    attention_shape(block.shape);
    const AttentionShape& shape = block.shape;
    rms_norm(block.norm, size);
    matrix_after(block.norm, block.query, shape.query_heads * shape.key_size);
    matrix_after(block.norm, block.key, shape.key_heads * shape.key_size);
    matrix_after(block.norm, block.value, shape.key_heads * shape.value_size);
    matrix(block.output, shape.query_heads * shape.value_size, size);
    if (shape.rotary == Rotary::kNone) return;

    unkept_name(block.key.name + ".rotary");
    if (shape.rotary == Rotary::kFixed) return positive(block.theta, "theta");
    for (const int extent : {shape.key_heads, shape.key_size / 2, 2}) {
      int value = extent;
      count(value, "frequencies along an axis", kMaxChannels, extent);
    }
    array(block.frequencies, shape.key_heads * shape.key_size);
  }

  void swiglu_block(Ref<SwiGluBlock> block, int size) {
    channels(size);
    int hidden = block.gate.outputs;
    count(hidden, "hidden channels", kMaxChannels);
    require(flag(true), "a feed-forward block without SwiGLU is not supported");
    rms_norm(block.norm, size);
    matrix_after(block.norm, block.gate, hidden);
    matrix_after(block.norm, block.value, hidden);
    matrix(block.output, hidden, size);
  }

  static constexpr const char* kOrdinary = "ordinary_block";
  static constexpr const char* kPooling = "gpool_block";
  static constexpr const char* kNested = "nested_bottleneck_block";
  static constexpr const char* kAttention = "transformer_attention_block";
  static constexpr const char* kSwiGlu = "transformer_ffn_block";

  static const char* kind_of(const ConvolutionBlock& block) { return block.pooling ? kPooling : kOrdinary; }
  static const char* kind_of(const NestedBlock&) { return kNested; }
  static const char* kind_of(const AttentionBlock&) { return kAttention; }
  static const char* kind_of(const SwiGluBlock&) { return kSwiGlu; }

  void block(Ref<Block> block, int size, int depth) {
    std::string kind = std::visit([](const auto& layers) { return kind_of(layers); }, block.layers);
    place_ = "after " + layer_;
    tape_.field(kind);
    name(block.name);
    if (kind == kNested) return nested_block(chosen<NestedBlock>(block.layers), size, depth + 1);
    if (kind == kAttention) return attention_block(chosen<AttentionBlock>(block.layers), size);
    if (kind == kSwiGlu) return swiglu_block(chosen<SwiGluBlock>(block.layers), size);
    require(kind == kOrdinary || kind == kPooling, "the kind of block '{}' is not supported", kind);
    convolution_block(chosen<ConvolutionBlock>(block.layers), size, kind == kPooling);
  }

  int block_count(const std::vector<Block>& list) {
    int length = static_cast<int>(list.size());
    count(length, "blocks", kMaxBlocks);
    blocks_ += length;
    require(blocks_ <= kMaxBlocks, "the model has more than the limit of {} blocks", kMaxBlocks);
    return length;
  }

  void blocks(Ref<std::vector<Block>> list, int length, int size, int depth) {
    for (int i = 0; i < length; ++i) {
      if constexpr (Tape::kFills) list.emplace_back();
      block(list[i], size, depth);
    }
  }

  // The four sections of a file.

  void header(Ref<ModelHeader> header) {
    tape_.field(header.name);
    tape_.field(header.version);
    version_ = header.version;
    require(version_ >= kMinModelVersion && version_ <= kMaxModelVersion,
            "version {} of '{}' is not supported; use a network of version {} to {}", version_, header.name,
            kMinModelVersion, kMaxModelVersion);
    int planes = kPlanes;
    int globals = kGlobals;
    count(planes, "input planes", kMaxChannels, kPlanes);
    count(globals, "global inputs", kMaxChannels, kGlobals);

    auto& scales = header.scales;
    if (version_ >= kScalesVersion) {
      for (auto* scale :
           {&scales.short_term_score, &scales.score_mean, &scales.score_deviation, &scales.lead,
            &scales.variance_time, &scales.short_term_value_error, &scales.short_term_score_error})
        positive(*scale, "output scale");
    } else {
      settle(scales, OutputScales{}, "output scales");
    }

    if (version_ < kOptionsVersion)
      return settle(header.pass_alive_assumes_suicide, false, "pass-alive rule");
    int metadata_encoder = 0;
    tape_.field(metadata_encoder);
    require(
        metadata_encoder == 0,
        "'{}' has a metadata encoder, as human-style networks do, which is not supported; use an ordinary "
        "network",
        header.name);
    settle(header.pass_alive_assumes_suicide, flag(header.pass_alive_assumes_suicide), "pass-alive rule");
    reserved_options(6);
  }

  void trunk(Ref<Trunk> trunk) {
    unkept_name("trunk");
    const int length = block_count(trunk.blocks);
    int size = trunk.stem.outputs;
    count(size, "channels", kMaxChannels);
    for (auto& listed : trunk.listed_channels) tape_.field(listed);
    bool has_rms_tip = std::holds_alternative<RmsTip>(trunk.tip);
    if (version_ >= kOptionsVersion) {
      has_rms_tip = flag(has_rms_tip);
      reserved_options(5);
    } else {
      require(!has_rms_tip, "version {} cannot hold a final RMS norm", version_);
    }

    convolution(trunk.stem, kPlanes, size);
    matrix(trunk.from_globals, kGlobals, size);
    blocks(trunk.blocks, length, size, 0);
    has_rms_tip ? rms_tip(chosen<RmsTip>(trunk.tip), size) : batch_norm(chosen<BatchNorm>(trunk.tip), size);
  }

  void policy_head(Ref<PolicyHead> head, int inputs) {
    unkept_name("policy_head");
    choose(head.pass_hidden, version_ >= kPassHiddenVersion, "a hidden layer for the pass");
    int policies = usual_policy_channels(version_);
    if (version_ >= kHeadOptionsVersion) {
      policies = head.to_points.outputs;
      tape_.field(policies);
      require(policies == 2 || policies == 4, "it has {} policy channels, but must have 2 or 4", policies);
      reserved_options(3);
    }

    convolution(head.convolution, inputs);
    const int size = head.convolution.outputs;
    pooling(head.pooling, inputs, size);
    batch_norm(head.norm, size);
    convolution(head.to_points, size, policies, 1);
    const int pooled = head.pooling.to_bias.inputs;
    if (head.pass_hidden) biased_matrix(*head.pass_hidden, pooled, size, true);
    matrix(head.to_pass, head.pass_hidden ? size : pooled, policies);
  }

  void value_head(Ref<ValueHead> head, int inputs) {
    unkept_name("value_head");
    if (version_ >= kHeadOptionsVersion) reserved_options(3);
    convolution(head.convolution, inputs);
    const int size = head.convolution.outputs;
    batch_norm(head.norm, size);
    biased_matrix(head.hidden, 3 * size, kAny, true);
    biased_matrix(head.to_outcomes, head.hidden.matrix.outputs, kOutcomes, false);
    biased_matrix(head.to_score, head.hidden.matrix.outputs, score_outputs(version_), false);
    convolution(head.to_ownership, size, 1, 1);
  }

  Tape& tape_;
  int version_ = 0;
  int blocks_ = 0;
  int64_t weights_ = 0;
  /// The last layer whose name is known, and where an error would be now.
  std::string layer_ = "the header";
  std::string place_ = layer_;
};

}  // namespace warpfuse::go
