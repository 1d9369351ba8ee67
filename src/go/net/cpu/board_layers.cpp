// The layers that take a board as a whole, with a task for each: the input, pooling and the heads.
#include <algorithm>
#include <cmath>

#include "go/net/cpu/layer.h"
#include "linalg/cpu/packed_matrices.h"

namespace warpfuse::go {
namespace {

using linalg::kLineFloats, linalg::PackedMatrices;

constexpr int kPooledPerChannel = 3;

class PackedDense {
 public:
  PackedDense(const Device& device, const Dense& dense)
      : weights_(device, row_major(dense.weights.data(), dense.inputs, dense.outputs)),
        affine_({.shift = dense.bias, .activation = dense.activation}, dense.outputs) {}

  int64_t inputs() const { return weights_.rows(); }
  int64_t padded_outputs() const { return weights_.padded_cols(); }

  void apply(const float* input, float* output) const {
    const Rows row = row_major(output, 1, padded_outputs());
    weights_.multiply(row_major(input, 1, inputs()), row);
    apply_affine(affine_, 0, row, row);
  }

 private:
  PackedMatrices weights_;
  PaddedAffine affine_;
};

float size_offset(ConstRows board) { return std::sqrt(static_cast<float>(board.rows())) - 14; }

/// As Pool describes it.
void pool_with_maxima(ConstRows board, float* pooled) {
  const int64_t channels = board.cols();
  pool_rows(board, pooled, pooled + 2 * channels);
  const float factor = size_offset(board) / 10;
  for (int64_t c = 0; c < channels; ++c) pooled[channels + c] = pooled[c] * factor;
}

/// As Heads::to_hidden describes it.
void pool_for_value(ConstRows board, float* pooled) {
  pool_with_maxima(board, pooled);
  const float offset = size_offset(board);
  const float factor = offset * offset / 100 - 0.1F;
  for (int64_t c = 0; c < board.cols(); ++c) pooled[2 * board.cols() + c] = pooled[c] * factor;
}

class InputLayer final : public Layer {
 public:
  InputLayer(const Device& device, const Dataflow& dataflow)
      : planes_(dataflow.planes), to_bias_(device, dataflow.global_bias) {}

  Needs needs(int64_t /*tiles*/) const override { return {.bias_floats = to_bias_.padded_outputs()}; }

  void run(Pass& pass) const override {
    pass.share_boards([&](int64_t board) {
      const Features& features = pass.group.boards[board];
      to_bias_.apply(features.globals, pass.board_bias(board));
      const Rows planes = pass.board_rows(planes_, board);
      for (int64_t point = 0; point < planes.rows(); ++point) {
        float* row = &planes(point, 0);
        for (int plane = 0; plane < kPlanes; ++plane)
          row[plane] = static_cast<float>(features.points[point] >> plane & 1);
      }
    });
  }

 private:
  Tensor planes_;
  PackedDense to_bias_;
};

class PoolLayer final : public Layer {
 public:
  PoolLayer(const Device& device, const Pool& step) : input_(step.input), to_bias_(device, step.to_bias) {}

  Needs needs(int64_t /*tiles*/) const override {
    return {.scratch_floats = to_bias_.inputs(), .bias_floats = to_bias_.padded_outputs()};
  }

  void run(Pass& pass) const override {
    pass.share_boards([&](int64_t board) {
      pool_with_maxima(pass.board_rows(input_, board), pass.scratch);
      to_bias_.apply(pass.scratch, pass.board_bias(board));
    });
  }

 private:
  Tensor input_;
  PackedDense to_bias_;
};

class HeadsLayer final : public Layer {
 public:
  HeadsLayer(const Device& device, const Heads& heads)
      : input_(heads.input),
        policy_channels_(std::ssize(heads.policy_affine.scale)),
        pooled_channels_(std::ssize(heads.pooled_affine.scale)),
        value_channels_(std::ssize(heads.value_affine.scale)),
        pooled_affine_(heads.pooled_affine, pooled_channels_),
        to_policy_bias_(device, heads.to_policy_bias),
        policy_affine_(heads.policy_affine, policy_channels_),
        to_policy_(device, row_major(heads.to_policy.data(), policy_channels_, kPolicies)),
        value_affine_(heads.value_affine, value_channels_),
        to_hidden_(device, heads.to_hidden),
        to_values_(device, heads.to_values),
        to_ownership_(device, row_major(heads.to_ownership.data(), value_channels_, 1)),
        widest_head_(padded(std::max({policy_channels_, pooled_channels_, value_channels_}))),
        longest_vector_(std::max(kPooledPerChannel * widest_head_, to_hidden_.padded_outputs())) {
    for (const Dense& dense : heads.to_pass) {
      longest_vector_ = std::max(longest_vector_, to_pass_.emplace_back(device, dense).padded_outputs());
    }
  }

  Needs needs(int64_t /*tiles*/) const override {
    return {.scratch_floats = 2 * longest_vector_ + kMaxPoints * (kLineFloats + widest_head_)};
  }

  void run(Pass& pass) const override {
    pass.member.share(2 * std::ssize(pass.group.boards), [&](int64_t task) {
      const Rows input = pass.board_rows(input_, task / 2);
      float* for_points = pass.scratch + 2 * longest_vector_;
      const Scratch scratch{pass.scratch, pass.scratch + longest_vector_,
                            row_major(for_points, input.rows(), kLineFloats),
                            row_major(for_points + kMaxPoints * kLineFloats, input.rows(), widest_head_)};
      if (task % 2 == 0) {
        find_policy(input, scratch, pass.group.logits[task / 2]);
      } else {
        find_value(input, scratch, pass.group.logits[task / 2]);
      }
    });
  }

 private:
  struct Scratch {
    float* vector;
    float* other_vector;
    Rows outputs;
    Rows channels;
  };

  void find_policy(Rows input, Scratch scratch, Logits& logits) const {
    const Rows pooled = scratch.channels.slice(1, 0, pooled_channels_);
    apply_affine(pooled_affine_, 0, input.slice(1, policy_channels_, pooled_channels_), pooled);
    pool_with_maxima(pooled, scratch.vector);
    to_policy_bias_.apply(scratch.vector, scratch.other_vector);

    const Rows policy = scratch.channels.slice(1, 0, policy_channels_);
    add_rows(input, repeated(scratch.other_vector, policy), policy);
    apply_affine(policy_affine_, 0, policy, policy);
    to_policy_.multiply(policy, scratch.outputs);
    for (int kind = 0; kind < kPolicies; ++kind) copy_column(scratch.outputs, kind, logits.policy[kind]);

    for (const PackedDense& dense : to_pass_) {
      dense.apply(scratch.vector, scratch.other_vector);
      std::swap(scratch.vector, scratch.other_vector);
    }
    std::copy_n(scratch.vector, kPolicies, logits.pass);
  }

  void find_value(Rows input, const Scratch& scratch, Logits& logits) const {
    const Rows value = scratch.channels.slice(1, 0, value_channels_);
    apply_affine(value_affine_, 0, input.slice(1, policy_channels_ + pooled_channels_, value_channels_),
                 value);
    to_ownership_.multiply(value, scratch.outputs);
    copy_column(scratch.outputs, 0, logits.ownership);

    pool_for_value(value, scratch.vector);
    to_hidden_.apply(scratch.vector, scratch.other_vector);
    to_values_.apply(scratch.other_vector, scratch.vector);
    std::copy_n(scratch.vector, kOutcomes, logits.outcomes);
    std::copy_n(scratch.vector + kOutcomes, kScoreOutputs, logits.score);
  }

  static void copy_column(Rows from, int64_t col, float* to) {
    for (int64_t point = 0; point < from.rows(); ++point) to[point] = from(point, col);
  }

  Tensor input_;
  int64_t policy_channels_;
  int64_t pooled_channels_;
  int64_t value_channels_;
  PaddedAffine pooled_affine_;
  PackedDense to_policy_bias_;
  std::vector<PackedDense> to_pass_;
  PaddedAffine policy_affine_;
  PackedMatrices to_policy_;
  PaddedAffine value_affine_;
  PackedDense to_hidden_;
  PackedDense to_values_;
  PackedMatrices to_ownership_;
  int64_t widest_head_;
  int64_t longest_vector_;
};

}  // namespace

std::unique_ptr<Layer> make_input_layer(const Device& device, const Dataflow& dataflow) {
  return std::make_unique<InputLayer>(device, dataflow);
}

std::unique_ptr<Layer> make_layer(const Device& device, const Pool& step) {
  return std::make_unique<PoolLayer>(device, step);
}

std::unique_ptr<Layer> make_layer(const Device& device, const Heads& heads) {
  return std::make_unique<HeadsLayer>(device, heads);
}

}  // namespace warpfuse::go
