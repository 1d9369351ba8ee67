// The calls that the field benchmarks time, and their checks against the float64 model.
#pragma once

#include <memory>

#include "field/bench/benchmarks.h"

namespace warpfuse::field {

/// Model::infer.
std::unique_ptr<measure::Workload> make_inference_workload(const Stream& stream, const NamedModel& model,
                                                           int64_t batch, uint32_t seed);
/// Trainer::train_step. The optimizer must be a plain Adam.
std::unique_ptr<measure::Workload> make_training_workload(const Stream& stream, const NamedModel& model,
                                                          int64_t batch, uint32_t seed);

}  // namespace warpfuse::field
