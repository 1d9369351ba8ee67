// What a model asks of each unit of a device, for the benchmarks to hold against that unit's ceiling.
#pragma once

#include "field/layout.h"
#include "measure/benchmark.h"

namespace warpfuse::field {

/// The network's multiplications and additions for one sample, without padding. Training adds each layer's
/// weight gradient and, except in the first layer, its input gradient.
double dense_flops(const ModelLayout& layout, bool is_training);

/// A model's memory traffic is at least its inputs, its outputs or targets, and the parameters that they
/// touch.
void declare_demands(measure::Benchmark& benchmark, const ModelLayout& layout,
                     const OptimizerConfig& optimizer, bool is_training, int64_t batch);

}  // namespace warpfuse::field
