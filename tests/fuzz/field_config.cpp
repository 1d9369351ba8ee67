#include <stdexcept>

#include "field/layout.h"
#include "fuzz/fields.h"
#include "fuzz/target.h"

namespace warpfuse::fuzz {
namespace {

void read_field_config(std::string_view text) {
  const field::Config config = field::parse_config(text, "config", [](const std::string& /*warning*/) {});
  const std::string written = to_json(config);
  try {
    if (field::parse_config(written) != config) throw ConfigError("it differs");
  } catch (const ConfigError& error) {
    throw std::logic_error(std::string("a config does not come back from its JSON: ") + error.what());
  }
  const int64_t n_params = field::ModelLayout(config, kFieldInputs, kFieldOutputs).n_params();
  if (n_params > 5000 || !is_cheap_to_train(config.optimizer)) return;
  field::Model model(field_stream().device(), config, kFieldInputs, kFieldOutputs);
  field::Trainer trainer(model);
  take_field_step(trainer);
}

std::vector<std::string> field_config_seeds() {
  std::vector<std::string> seeds = {
      "\xef\xbb\xbf// A comment\r\n"
      R"({"Encoding": {"otype": "densegrid", "n_features": 4, "base_resolution": 2, /* and another */
          "hash": "CoherentPrime", "fixed_point_pos": false}, "network": {"bias": true, "n_neurons": 2}})",
      R"({"encoding": {"n_bins": 4}, "network": {"n_neurons": 3, "n_layers": 1}, "loss": {"otype": "L1"}})"};
  for (const field::Config& config : tiny_field_configs()) seeds.push_back(to_json(config));
  return seeds;
}

const Target kFieldConfig("field_config", read_field_config, field_config_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
