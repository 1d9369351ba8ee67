#include "field/bench/spread.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace warpfuse::field {
namespace {

/// Named INPUTS-WIDTHxDEPTH.
NamedModel bare(int n_inputs, int width, int depth) {
  return {fmt::format("{}-{}x{}", n_inputs, width, depth),
          {IdentityConfig{}, {width, depth}, Loss::kL2},
          n_inputs,
          3};
}

/// Of four hidden layers of 64.
Config& add_variant(std::vector<NamedModel>& models, std::string_view name, int n_inputs = 3) {
  NamedModel& model = models.emplace_back(bare(n_inputs, 64, 4));
  model.name += fmt::format("-{}", name);
  return model.config;
}

}  // namespace

std::vector<NamedModel> spread_models() {
  std::vector<NamedModel> models;
  for (const int width : {16, 32, 64, 128}) {
    for (const int depth : {1, 2, 4, 8}) models.push_back(bare(3, width, depth));
  }
  for (const int width : {24, 48, 80, 100}) models.push_back(bare(3, width, 4));
  for (const int n_inputs : {20, 100}) {
    for (const auto& [width, depth] : {std::pair{16, 1}, {64, 4}, {128, 2}}) {
      models.push_back(bare(n_inputs, width, depth));
    }
  }

  using enum Activation;
  for (const auto& [name, activation] : {std::pair{"leakyrelu", kLeakyReLU},
                                         {"sigmoid", kSigmoid},
                                         {"tanh", kTanh},
                                         {"silu", kSiLU},
                                         {"sine", kSine},
                                         {"softplus", kSoftplus},
                                         {"squareplus", kSquareplus}}) {
    add_variant(models, name).network.activation = activation;
  }
  add_variant(models, "bias").network.bias = true;
  add_variant(models, "bf16").precision = Precision::kBf16;
  add_variant(models, "deterministic").deterministic = true;
  add_variant(models, "frequency").encoding = FrequencyConfig{10};
  add_variant(models, "harmonics").encoding = SphericalHarmonicsConfig{4};
  add_variant(models, "oneblob", 5).encoding = OneBlobConfig{64};
  add_variant(models, "nrc", 14).encoding = nrc_encoding();
  for (NamedModel model : standard_models()) {
    if (!std::holds_alternative<GridConfig>(model.config.encoding)) continue;
    model.name += "-deterministic";
    model.config.deterministic = true;
    models.push_back(model);
  }
  return models;
}

void register_spread(measure::Registry& registry, const std::vector<NamedModel>& models) {
  for (const NamedModel& model : models) {
    // Long enough to hide the launch, with no more than 128 MiB of inputs.
    const int log2_batch = std::min(20, 25 - static_cast<int>(std::bit_width<unsigned>(model.n_inputs)));
    for (const bool is_training : {true, false})
      registry.add(field_benchmark("spread", model, is_training, int64_t{1} << log2_batch));
  }
}

}  // namespace warpfuse::field
