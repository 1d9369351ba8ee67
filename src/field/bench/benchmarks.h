#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "measure/registry.h"
#include "warpfuse/field/model.h"

namespace warpfuse::field {

struct NamedModel {
  std::string name;
  Config config;
  int n_inputs;
  int n_outputs;
  Method method = Method::kAuto;
};

/// oneblob64, oneblob128, hash and nerf.
std::vector<NamedModel> standard_models();

/// GROUP/NAME/train/BATCH or GROUP/NAME/infer/BATCH, in which a power of two reads 2^N.
measure::Benchmark field_benchmark(std::string_view group, const NamedModel& model, bool is_training,
                                   int64_t batch);

/// Adds field/NAME/train and field/NAME/infer, at each batch size and on each code path.
void register_benchmarks(measure::Registry& registry, const NamedModel& model);
/// The same at one batch size, for the GPU's own path and the CPU.
void register_benchmarks(measure::Registry& registry, const NamedModel& model, int64_t batch);

}  // namespace warpfuse::field
