#pragma once

#include <cstdint>

#include "warpfuse/field/model.h"

namespace warpfuse::field {

/// Trains a model, which must outlive it and stay where it is, by the loss and optimizer of the model's
/// config. Only loss() waits for the device, so steps can be queued ahead or recorded in a Graph.
class Trainer {
 public:
  explicit Trainer(Model& model);

  /// accumulate(), then update(). An empty batch changes nothing.
  void train_step(const Stream& stream, MatrixView<const float> input, MatrixView<const float> target,
                  MatrixView<const float> pdf = {});

  /// Adds the gradient of this batch's mean loss to gradient(). `pdf`, of the shape of `target`, divides each
  /// term of the loss; without it, that is 1.
  void accumulate(const Stream& stream, MatrixView<const float> input, MatrixView<const float> target,
                  MatrixView<const float> pdf = {});
  /// Takes one optimizer step along gradient(), and clears it.
  void update(const Stream& stream);

  /// For later updates, in place of the config's. A Graph keeps the rate that it was recorded with.
  /// Throws ConfigError unless `rate` is finite and not negative.
  void set_learning_rate(float rate);

  /// In the order of the model's parameters.
  Buffer<float>& gradient() { return gradient_; }

  /// The loss behind the latest update, summed over its batches; 0 before the first.
  /// Throws DivergenceError if that loss, or any before it, was not finite.
  float loss(const Stream& stream) const;

 private:
  Model* model_;
  AdamConfig adam_;
  Buffer<float> gradient_;
  Buffer<float> first_moments_;
  Buffer<float> second_moments_;
  Buffer<uint32_t> step_counts_;
  Buffer<struct LossRecord> record_;
};

}  // namespace warpfuse::field
