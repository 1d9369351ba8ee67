#pragma once

#include <memory>

#include "field/backend.h"
#include "field/formulas/adam.h"

namespace warpfuse::field {

class OptimizerBackend {
 public:
  virtual ~OptimizerBackend() = default;

  /// Steps the master parameters and the working copy, zeroes the gradient and closes the record's step.
  virtual void update(const Stream& stream, const ModelLayout& layout, float* params, ModelBackend& model,
                      const AdamRules& rules, const AdamState& state, LossRecord* record) = 0;
};

std::unique_ptr<OptimizerBackend> make_cpu_optimizer(const Device& device);
std::unique_ptr<OptimizerBackend> make_cuda_optimizer(const Device& device);

}  // namespace warpfuse::field
