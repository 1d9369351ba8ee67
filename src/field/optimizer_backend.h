// What a device must provide to run an optimizer, which reaches it as a list of passes.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "field/backend.h"
#include "field/formulas/adam.h"

namespace warpfuse::field::optim {

/// The parameters that a pass's result replaces.
enum class Target { kNone, kTraining, kInference };

struct OptimizerPass {
  using Rule = std::variant<Adam, Sgd, Novograd, Pool, Ema, Lookahead, Average, Copy, Discard, SegmentSums,
                            SecondMoments>;

  Rule rule;
  Sweep sweep;
  Target target;

  /// The schedule's rate is relative to the trainer's.
  Sweep at_rate(float learning_rate) const {
    Sweep scaled = sweep;
    scaled.schedule.rate *= learning_rate;
    return scaled;
  }
};

struct UpdateCall {
  float learning_rate;
  LossRecord* record;
  ModelBackend* training;
  ModelBackend* inference;  ///< null unless the optimizer averages
};

class OptimizerBackend {
 public:
  virtual ~OptimizerBackend() = default;

  /// Runs the passes that are due, brings the models' working copies up to date, and closes the record's
  /// step.
  virtual void update(const Stream& stream, const UpdateCall& call) = 0;
  /// Follows a change from outside to the record's count of steps, which at first is 0.
  virtual void steps_changed(const Stream& /*stream*/, uint32_t /*steps*/) {}
};

// No pass is empty, and the last is not a SegmentSums.
std::unique_ptr<OptimizerBackend> make_cpu_optimizer(const Stream& stream, std::vector<OptimizerPass> passes);
std::unique_ptr<OptimizerBackend> make_cuda_optimizer(const Stream& stream,
                                                      std::vector<OptimizerPass> passes);

}  // namespace warpfuse::field::optim
