// What may be tuned in a model. Each back end declares its own parameters.
#pragma once

#include <optional>
#include <string>

#include "field/layout.h"
#include "measure/search_space.h"

namespace warpfuse::field {

/// Names the kernels of Model::infer or Trainer::train_step, for stored tunings. The loss and the optimizer
/// are left out, since they do not change which settings are best.
std::string tuning_problem(const ModelLayout& layout, bool is_training);

/// Of training by `loss`, or with none of inference. Nothing for a network that runs layer by layer on a GPU.
/// Nothing either for a deterministic model, whose bits would depend on its settings.
std::optional<measure::SearchSpace> search_space(const Device& device, const ModelLayout& layout,
                                                 Method method, std::optional<Loss> loss, int64_t batch);

// The back ends' own.
measure::SearchSpace cpu_search_space(const Device& device, const ModelLayout& layout, bool is_training,
                                      int64_t batch);
std::optional<measure::SearchSpace> cuda_search_space(const Device& device, const ModelLayout& layout,
                                                      std::optional<Loss> loss, int64_t batch);

}  // namespace warpfuse::field
