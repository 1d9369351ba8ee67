#include "field/tuning.h"

#include <fmt/core.h>

namespace warpfuse::field {

std::string tuning_problem(const ModelLayout& layout, bool is_training) {
  std::string problem =
      fmt::format("field {}: {} inputs", is_training ? "train" : "infer", layout.encoding.n_inputs);
  for (const EncodingPart& part : layout.encoding.parts) {
    problem +=
        fmt::format("; encoding {} of {} into {}", part.config.index(), part.n_inputs, part.n_features);
    if (const GridConfig* grid = part.grid()) {
      problem += fmt::format(", {} levels, {} parameters, interpolation {}", grid->n_levels, part.n_params,
                             static_cast<int>(grid->interpolation));
    }
  }
  const NetworkConfig& network = layout.network;
  return problem + fmt::format("; {} columns; {} layers of {}{}, activation {}; {} outputs; precision {}",
                               layout.encoding.n_cols, network.n_hidden_layers, network.n_neurons,
                               network.bias ? " with biases" : "", static_cast<int>(network.activation),
                               layout.n_outputs, static_cast<int>(layout.precision));
}

std::optional<measure::SearchSpace> search_space(const Device& device, const ModelLayout& layout,
                                                 Method method, std::optional<Loss> loss, int64_t batch) {
  if (layout.deterministic) return std::nullopt;
  if (!device.is_gpu()) return cpu_search_space(device, layout, loss.has_value(), batch);
  return method == Method::kLayered ? std::nullopt : cuda_search_space(device, layout, loss, batch);
}

}  // namespace warpfuse::field
