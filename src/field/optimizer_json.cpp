// A config's "optimizer" to and from JSON.
#include "field/config_json.h"

namespace warpfuse::field::config_json {
namespace {

// The alternatives of OptimizerCore, and then those of OptimizerWrapper.
constexpr Name kOptimizers[] = {"Adam",    "SGD",     "Novograd",  "Composite",       "EMA",
                                "Average", "Batched", "Lookahead", "ExponentialDecay"};
constexpr size_t kCores = std::variant_size_v<OptimizerCore>;
constexpr Name kOtherOptimizers[] = {"Shampoo"};

// Each of these calls `visit(key, value)` for the settings of one kind of optimizer.

void settings(AdamConfig& adam, const auto& visit) {
  visit("learning_rate", adam.learning_rate);
  visit("beta1", adam.beta1);
  visit("beta2", adam.beta2);
  visit("epsilon", adam.epsilon);
  visit("l2_reg", adam.l2_reg);
  visit("non_matrix_l2_reg", adam.non_matrix_l2_reg);
  visit("non_matrix_learning_rate_factor", adam.non_matrix_learning_rate_factor);
  visit("relative_decay", adam.relative_decay);
  visit("absolute_decay", adam.absolute_decay);
  visit("clipping_magnitude", adam.clipping_magnitude);
  visit("gradient_clipping_magnitude", adam.gradient_clipping_magnitude);
  visit("skip_zero_grad_non_matrix_params", adam.skip_zero_grad_non_matrix_params);
  visit("optimize_matrix_params", adam.optimize_matrix_params);
  visit("optimize_non_matrix_params", adam.optimize_non_matrix_params);
  visit("adabound", adam.adabound);
}

void settings(SgdConfig& sgd, const auto& visit) {
  visit("learning_rate", sgd.learning_rate);
  visit("l2_reg", sgd.l2_reg);
}

void settings(NovogradConfig& novograd, const auto& visit) {
  visit("learning_rate", novograd.learning_rate);
  visit("beta1", novograd.beta1);
  visit("beta2", novograd.beta2);
  visit("epsilon", novograd.epsilon);
  visit("relative_decay", novograd.relative_decay);
  visit("absolute_decay", novograd.absolute_decay);
  visit("cumulative_norms", novograd.cumulative_norms);
}

void settings(CompositeOptimizerConfig& composite, const auto& visit) {
  visit("learning_rate_factor", composite.learning_rate_factor);
}

void settings(EmaConfig& ema, const auto& visit) {
  visit("decay", ema.decay);
  bool full_precision = true;  // here it always is
  visit("full_precision", full_precision);
}

void settings(AverageConfig& average, const auto& visit) { visit("n_samples", average.n_samples); }

void settings(BatchedConfig& batched, const auto& visit) {
  visit("batch_size_multiplier", batched.batch_size_multiplier);
}

void settings(LookaheadConfig& lookahead, const auto& visit) {
  visit("alpha", lookahead.alpha);
  visit("n_steps", lookahead.n_steps);
}

void settings(ExponentialDecayConfig& decay, const auto& visit) {
  visit("decay_base", decay.decay_base);
  visit("decay_interval", decay.decay_interval);
  visit("decay_start", decay.decay_start);
  visit("decay_end", decay.decay_end);
}

/// Makes `kind` its alternative number `index`, with the reader's settings.
template <class... Kinds>
void read_kind(ConfigReader& reader, size_t index, std::variant<Kinds...>& kind) {
  const std::variant<Kinds...> defaults[] = {Kinds{}...};
  kind = defaults[index];
  std::visit([&](auto& config) { settings(config, [&](Name key, auto& value) { reader.read(key, value); }); },
             kind);
}

template <class Variant>
Json written_kind(Name otype, Variant kind) {
  Json object = {{"otype", otype}};
  std::visit(
      [&](auto& config) { settings(config, [&](const char* key, auto value) { object[key] = value; }); },
      kind);
  return object;
}

}  // namespace

OptimizerConfig read_optimizer(ConfigReader& reader) {
  OptimizerConfig config;
  const size_t index = reader.choose("otype", kOptimizers, 0, kOtherOptimizers);
  if (index >= kCores) {
    ConfigReader nested = reader.section("nested");
    config = read_optimizer(nested);
    nested.finish();
    read_kind(reader, index - kCores, *config.wrappers.emplace(config.wrappers.begin()));
    return config;
  }
  read_kind(reader, index, config.core);
  if (auto* composite = std::get_if<CompositeOptimizerConfig>(&config.core)) {
    for (ConfigReader& part : reader.sections("nested")) {
      composite->nested.push_back({read_optimizer(part)});
      if (part.has("n_params_to_optimize")) {
        part.read("n_params_to_optimize", composite->nested.back().n_params_to_optimize.emplace());
      }
      part.finish();
    }
  }
  return config;
}

Json written(const OptimizerConfig& config) {
  Json object = written_kind(kOptimizers[config.core.index()], config.core);
  if (const auto* composite = std::get_if<CompositeOptimizerConfig>(&config.core)) {
    for (const NestedOptimizer& nested : composite->nested) {
      Json& part = object["nested"].emplace_back(written(nested.optimizer));
      if (nested.n_params_to_optimize) part["n_params_to_optimize"] = *nested.n_params_to_optimize;
    }
  }
  for (size_t i = config.wrappers.size(); i-- > 0;) {
    Json outer = written_kind(kOptimizers[kCores + config.wrappers[i].index()], config.wrappers[i]);
    outer["nested"] = std::move(object);
    object = std::move(outer);
  }
  return object;
}

}  // namespace warpfuse::field::config_json
