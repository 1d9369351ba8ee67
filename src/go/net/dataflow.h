// A network as its back ends run it: a list of steps, each with all that can be folded into it.
//
// A tensor has a row of channels for each point of each board in the batch. No board is padded to another's
// size, so nothing needs a mask.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "warpfuse/linalg/kinds.h"

namespace warpfuse::go {

using linalg::Activation;

struct Tensor {
  /// Where it lives. Tensors that are never needed at the same time share a buffer.
  int buffer = 0;
  int channels = 0;
};

/// activation(scale * x + shift), channel by channel.
struct Affine {
  std::vector<float> scale;
  std::vector<float> shift;
  Activation activation = Activation::kNone;
};

/// activation(x * weights + bias), once for each board.
struct Dense {
  int inputs = 0;
  int outputs = 0;
  /// [input][output]
  std::vector<float> weights;
  /// It always has `outputs` entries.
  std::vector<float> bias;
  Activation activation = Activation::kNone;
};

/// A step's input has its heads side by side: all queries, then all keys, then all values.
struct HeadLayout {
  int query_heads = 0;
  /// Query head h uses key and value head h / (query_heads / key_heads).
  int key_heads = 0;
  int key_size = 0;
  int value_size = 0;
};

/// A convolution with zeros beyond the board's edge. What follows it happens in the order of the members.
struct Convolve {
  Tensor input;
  /// 1, 3 or 5.
  int size = 1;
  int sums = 0;
  /// [y][x][input channel][sum]
  std::vector<float> weights;

  /// Divides a point's sums by sqrt(mean(input^2) + this). Only with a size of 1.
  std::optional<float> rms_epsilon;
  /// Sums 2p and 2p + 1, as a complex number, turn by x * turns[2p] + y * turns[2p + 1] radians. It is empty,
  /// or has an entry for each sum.
  std::vector<float> turns;
  /// Halves the channels: silu(sum[c]) * sum[sums / 2 + c].
  bool is_gated = false;
  /// Adds the board's bias, as the latest Pool left it or, before any, Dataflow::global_bias.
  bool adds_board_bias = false;
  std::optional<Tensor> residual;
  /// The result so far. Its buffer may be the residual's, and is never the input's.
  std::optional<Tensor> raw;
  Affine affine;
  /// The result after `affine`. Its buffer is no other tensor's of this step.
  std::optional<Tensor> activated;

  int outputs() const { return is_gated ? sums / 2 : sums; }
};

/// Sets each board's bias, from the pooled input: the channels' means, those times (sqrt(points) - 14) / 10,
/// and their maxima.
struct Pool {
  Tensor input;
  Dense to_bias;
};

/// softmax(q k^T / sqrt(key_size)) v among the points of each board. The step before it is the Convolve that
/// makes its input, and the step after it is the one that reads its output; no other uses either.
struct Attend {
  Tensor input;
  HeadLayout heads;
  Tensor output;
};

/// affine(x / sqrt(mean(x^2) + epsilon)), where the mean is over a point's channels or over a board's.
struct Normalize {
  Tensor input;
  float epsilon = 0;
  bool spans_board = false;
  Affine affine;
  /// Its buffer is not the input's.
  Tensor output;
};

/// From the last step's result to Logits. The input's channels are the policy's, the pooled and the value's,
/// in that order. Each of the three is as wide as its Affine.
struct Heads {
  Tensor input;

  Affine pooled_affine;
  /// Of the pooled channels, pooled as by Pool. The bias is added to the policy's before their Affine.
  Dense to_policy_bias;
  /// One layer or two, from the same pooled numbers to kPolicies.
  std::vector<Dense> to_pass;
  Affine policy_affine;
  /// [channel][kPolicies]
  std::vector<float> to_policy;

  Affine value_affine;
  /// The value's channels are pooled to their means, and those times s / 10 and times s^2 / 100 - 0.1, where
  /// s = sqrt(points) - 14.
  Dense to_hidden;
  /// Gives kOutcomes and then kScoreOutputs.
  Dense to_values;
  /// [channel]
  std::vector<float> to_ownership;
};

using Step = std::variant<Convolve, Pool, Attend, Normalize>;

struct Dataflow {
  /// The kPlanes of the features.
  Tensor planes;
  /// From the kGlobals to each board's first bias.
  Dense global_bias;
  std::vector<Step> steps;
  Heads heads;
  /// The most channels that each buffer holds.
  std::vector<int> buffer_channels;
};

}  // namespace warpfuse::go
