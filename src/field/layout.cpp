#include "field/layout.h"

#include <fmt/format.h>

#include "base/check_range.h"
#include "field/limits.h"

namespace warpfuse::field {

ModelLayout::ModelLayout(const Config& config, int n_inputs, int n_outputs)
    : encoding(config.encoding, n_inputs, kWidthMultiple),
      network(config.network),
      precision(config.precision),
      deterministic(config.deterministic),
      n_outputs(n_outputs) {
  check_limits(config);
  check_range("the number of outputs", n_outputs, 1, kMaxWidth);
  if (config.loss == Loss::kRelativeL2Luminance) {
    check_range("with the loss RelativeL2Luminance, the number of outputs", n_outputs, 3, kMaxWidth);
  }

  int cols = encoding.n_cols;
  for (int layer = 0; layer <= network.n_hidden_layers; ++layer) {
    const int rows =
        layer < network.n_hidden_layers ? network.n_neurons : round_up(n_outputs, kWidthMultiple);
    layers.push_back({rows, cols, n_weights});
    n_weights += int64_t{rows} * cols;
    cols = rows;
  }
  n_network_params = n_weights;
  for (Layer& layer : layers) {
    layer.first_bias = n_network_params;
    if (network.bias) n_network_params += layer.rows;
  }
  if (n_params() > kMaxParams) {
    throw ConfigError(fmt::format(
        "the network needs {} parameters and the encoding {}, but the limit for both is {}; lower n_neurons "
        "or n_hidden_layers, or make the grid smaller",
        n_network_params, encoding.n_params, kMaxParams));
  }
}

ModelLayout::ModelLayout(EncodingLayout alone, Precision precision, bool deterministic)
    : encoding(std::move(alone)),
      network{.n_hidden_layers = 0},
      precision(precision),
      deterministic(deterministic),
      n_outputs(encoding.n_cols) {}

double ModelLayout::product_flops(int layer) const {
  const int inputs = layer == 0 ? encoding.n_features : layers[layer].cols;
  return 2.0 * inputs * (layer + 1 == std::ssize(layers) ? n_outputs : layers[layer].rows);
}

std::vector<NamedParams> ModelLayout::named_params() const {
  std::vector<NamedParams> named;
  for (size_t i = 0; i < layers.size(); ++i) {
    named.push_back(
        {fmt::format("layers.{}.weight", i), layers[i].first_param, layers[i].rows, layers[i].cols});
  }
  for (size_t i = 0; network.bias && i < layers.size(); ++i) {
    named.push_back({fmt::format("layers.{}.bias", i), layers[i].first_bias, 1, layers[i].rows});
  }
  for (int grid = 0; const EncodingPart& part : encoding.parts) {
    if (part.grid() == nullptr) continue;
    const int64_t per_level = part.grid()->n_features_per_level;
    for (size_t i = 0; i < part.levels.size(); ++i) {
      named.push_back({fmt::format("grids.{}.levels.{}", grid, i),
                       n_network_params + part.first_param + part.levels[i].first_entry * per_level,
                       part.levels[i].n_entries, per_level});
    }
    ++grid;
  }
  return named;
}

}  // namespace warpfuse::field
