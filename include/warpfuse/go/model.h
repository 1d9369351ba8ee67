// A KataGo network as its file describes it, with nothing folded. These are plain values; docs/go.md gives
// the formats and the limits.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "warpfuse/base/error.h"
#include "warpfuse/go/model_header.h"
#include "warpfuse/linalg/kinds.h"

namespace warpfuse::go {

/// Files have kNone, kReLU, kMish and kSiLU, and before version 11 only kReLU.
using linalg::Activation;

inline constexpr int kMaxChannels = 16384;
inline constexpr int kMaxKernelSize = 5;
inline constexpr int kMaxHeadSize = 128;
/// Nested ones included.
inline constexpr int kMaxBlocks = 4096;
inline constexpr int kMaxNesting = 4;
inline constexpr int64_t kMaxWeights = int64_t{1} << 30;

/// A convolution with zeros beyond the board's edge, or a matrix, whose size is 1.
struct Linear {
  std::string name;
  int size = 1;
  int inputs = 0;
  int outputs = 0;
  /// [y][x][input][output]
  std::vector<float> weights;

  bool operator==(const Linear&) const = default;
};

/// A matrix, then a bias, then an activation.
struct BiasedLinear {
  Linear matrix;
  std::vector<float> bias;
  Activation activation = Activation::kNone;

  bool operator==(const BiasedLinear&) const = default;
};

/// activation((x - mean) / sqrt(variance + epsilon) * scale + bias), channel by channel.
struct BatchNorm {
  std::string name;
  float epsilon = 0;
  std::vector<float> mean;
  std::vector<float> variance;
  std::vector<float> scale;
  std::vector<float> bias;
  Activation activation = Activation::kReLU;

  bool operator==(const BatchNorm&) const = default;
};

/// x / sqrt(mean(x^2) + epsilon) * scale, where the mean is over a point's channels.
struct RmsNorm {
  std::string name;
  float epsilon = 0;
  std::vector<float> scale;

  bool operator==(const RmsNorm&) const = default;
};

/// An RMS norm, then a bias and an activation.
struct RmsTip {
  RmsNorm norm;
  /// The mean is over the board's points as well.
  bool spans_board = false;
  std::vector<float> bias;
  Activation activation = Activation::kReLU;

  bool operator==(const RmsTip&) const = default;
};

/// A branch whose channels are pooled over the board, to give another branch a bias.
struct Pooling {
  Linear convolution;
  BatchNorm norm;
  /// From the channels' means, those times (sqrt(points) - 14) / 10, and their maxima.
  Linear to_bias;

  bool operator==(const Pooling&) const = default;
};

/// x + second(second_norm(first(y) + pooling(y))), where y = first_norm(x).
struct ConvolutionBlock {
  BatchNorm first_norm;
  Linear first;
  std::optional<Pooling> pooling;
  BatchNorm second_norm;
  Linear second;

  bool operator==(const ConvolutionBlock&) const = default;
};

/// How each pair of a query's or a key's channels turns with the point's place.
enum class Rotary { kNone, kFixed, kLearned };

struct AttentionShape {
  int query_heads = 0;
  /// Query head h uses key and value head h / (query_heads / key_heads).
  int key_heads = 0;
  int key_size = 0;
  int value_size = 0;
  Rotary rotary = Rotary::kNone;

  bool operator==(const AttentionShape&) const = default;
};

/// x + output(attention(query(y), key(y), value(y))), where y = norm(x).
struct AttentionBlock {
  AttentionShape shape;
  RmsNorm norm;
  Linear query;
  Linear key;
  Linear value;
  Linear output;
  /// With kFixed, the first half of the pairs turn with y and the rest with x. Within its half, pair p turns
  /// by theta^(-4p / key_size) radians a line.
  float theta = 0;
  /// With kLearned: [key head][pair][x, y], in radians a line.
  std::vector<float> frequencies;

  bool operator==(const AttentionBlock&) const = default;
};

/// x + output(silu(gate(y)) * value(y)), where y = norm(x).
struct SwiGluBlock {
  RmsNorm norm;
  Linear gate;
  Linear value;
  Linear output;

  bool operator==(const SwiGluBlock&) const = default;
};

struct Block;

/// x + up(up_norm(blocks(down(down_norm(x))))).
struct NestedBlock {
  BatchNorm down_norm;
  Linear down;
  std::vector<Block> blocks;
  BatchNorm up_norm;
  Linear up;

  bool operator==(const NestedBlock&) const = default;
};

struct Block {
  std::string name;
  std::variant<ConvolutionBlock, NestedBlock, AttentionBlock, SwiGluBlock> layers;

  bool operator==(const Block&) const = default;
};

struct Trunk {
  /// The middle, regular, dilated and pooled channels that the file lists. No layer depends on them.
  std::array<int, 4> listed_channels = {1, 1, 1, 1};
  /// Of the planes.
  Linear stem;
  /// Gives the stem a bias.
  Linear from_globals;
  std::vector<Block> blocks;
  /// An RmsTip needs version 15.
  std::variant<BatchNorm, RmsTip> tip;

  bool operator==(const Trunk&) const = default;
};

/// to_points(norm(convolution(x) + pooling(x))). Its channels are the policy; from version 12 the optimistic
/// policy; and in version 16 and some of 17, two more that only training uses.
struct PolicyHead {
  Linear convolution;
  Pooling pooling;
  BatchNorm norm;
  Linear to_points;
  /// From version 15, between the pooled numbers and `to_pass`.
  std::optional<BiasedLinear> pass_hidden;
  Linear to_pass;

  bool operator==(const PolicyHead&) const = default;
};

struct ValueHead {
  Linear convolution;
  BatchNorm norm;
  /// From the channels' means, and those times s / 10 and times s^2 / 100 - 0.1, where s = sqrt(points) - 14.
  BiasedLinear hidden;
  /// These two have no activation. Version 8 has only the first four score outputs.
  BiasedLinear to_outcomes;
  BiasedLinear to_score;
  Linear to_ownership;

  bool operator==(const ValueHead&) const = default;
};

struct Model {
  ModelHeader header;
  Trunk trunk;
  PolicyHead policy;
  ValueHead value;

  bool operator==(const Model&) const = default;
};

/// Reads binary or text weights, gzipped or not, whatever the file is called. Throws FileError, with the
/// names of the file and the layer, if it is damaged, inconsistent, past a limit or of a kind that is not
/// supported.
Model load_model(const std::filesystem::path& path);

/// Throws Error for any model that load_model would refuse, or that its version's files cannot hold.
void check(const Model& model);

struct ModelFormat {
  bool is_text = false;
  bool is_gzipped = true;
};

/// As KataGo tells them: by the endings .bin, .txt, .bin.gz and .txt.gz. Any other name gets the default.
ModelFormat format_for(const std::filesystem::path& path);

/// Checks the model, and writes the file whole or not at all.
void save_model(const std::filesystem::path& path, const Model& model, ModelFormat format = {});

struct ModelSummary {
  /// "convolutional", "nested bottleneck", "transformer" or "nested transformer".
  std::string family;
  /// Those in convolutions and matrices.
  int64_t weights = 0;
  /// Of one evaluation, with a multiply-add as two. Only convolutions, matrices and attention count.
  int64_t flops = 0;
};

ModelSummary summarize(const Model& model, int points = 19 * 19);

}  // namespace warpfuse::go
