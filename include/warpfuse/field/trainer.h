#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "warpfuse/field/model.h"

namespace warpfuse::field {

class Optimizer;

/// All that a trainer holds, on the host. docs/model-files.md lists the arrays.
struct TrainerState {
  std::map<std::string, std::vector<float>> floats;
  std::map<std::string, std::vector<uint32_t>> counts;

  bool operator==(const TrainerState&) const = default;
};

/// Trains a model, which must outlive it and stay where it is, by the loss and optimizer of the model's
/// config. Steps do not wait for the device, so they can be queued ahead or recorded in a Graph.
class Trainer {
 public:
  explicit Trainer(Model& model);
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  Model& model() const { return *model_; }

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
  /// The rate set last, or the config's. An ExponentialDecay multiplies it.
  float learning_rate() const { return learning_rate_; }

  /// In the order of the model's parameters.
  Buffer<float>& gradient() { return gradient_; }

  /// The loss behind the latest update, summed over its batches; 0 before the first.
  /// Throws DivergenceError if that loss, or any before it, was not finite.
  float loss(const Stream& stream) const;
  /// Where the device keeps that loss, for work that must not wait for it.
  const float* device_loss() const;
  /// The number of updates so far.
  int64_t steps(const Stream& stream) const;

  /// With the same model on any device, a trainer that is given this state carries on where this one is.
  TrainerState state(const Stream& stream) const;
  /// Throws ShapeError, and changes nothing, if `state` comes from another optimizer or size of model.
  void set_state(const Stream& stream, const TrainerState& state);

 private:
  void check_arrays() const;

  Model* model_;
  float learning_rate_;
  std::unique_ptr<Optimizer> optimizer_;
  Buffer<float> gradient_;
  Buffer<struct LossRecord> record_;
};

}  // namespace warpfuse::field
