#include "field/bench/float64_optimizer.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <memory>

#include "field/bench/float64_adam.h"

namespace warpfuse::field {
namespace {

using Values = std::vector<double>;
using Params = std::span<double>;
using Given = std::span<const double>;

/// What is known of one parameter at the start.
struct Fact {
  double value;
  int tensor;
  bool in_network;
};
using Facts = std::vector<Fact>;

Values unchanged(Given params) { return {params.begin(), params.end()}; }

std::shared_ptr<Values> first_values(const Facts& facts) {
  auto values = std::make_shared<Values>();
  for (const Fact& fact : facts) values->push_back(fact.value);
  return values;
}

Float64Optimizer make(const OptimizerConfig& config, const Facts& facts);

Float64Optimizer make(AdamConfig adam, const Facts& facts) {
  // A network's parameters come first.
  const size_t n_network_params = std::ranges::count_if(facts, &Fact::in_network);
  return {[=, states = std::vector<Float64Adam>(facts.size()), n = 0](Params params, Given gradient,
                                                                      double rate) mutable {
            adam.learning_rate = static_cast<float>(rate);
            ++n;
            for (size_t i = 0; i < params.size(); ++i) {
              states[i].param = params[i];
              states[i].step(adam, i < n_network_params, gradient[i], n);
              params[i] = states[i].param;
            }
          },
          unchanged};
}

Float64Optimizer make(const SgdConfig& sgd, const Facts& /*facts*/) {
  return {[=](Params params, Given gradient, double rate) {
            for (size_t i = 0; i < params.size(); ++i)
              params[i] -= rate * (gradient[i] + sgd.l2_reg * params[i]);
          },
          unchanged};
}

Float64Optimizer make(const NovogradConfig& novograd, const Facts& facts) {
  return {[=, first = Values(facts.size()), second = std::map<int, double>(), total = 0.0, n = 0](
              Params params, Given gradient, double rate) mutable {
            std::map<int, double> norms;
            for (size_t i = 0; i < params.size(); ++i) norms[facts[i].tensor] += gradient[i] * gradient[i];
            for (auto [tensor, norm] : norms) {
              if (novograd.cumulative_norms) norm = total += norm;
              second[tensor] = second[tensor] == 0 ? norm : std::lerp(norm, second[tensor], novograd.beta2);
            }
            for (size_t i = 0; i < params.size(); ++i) {
              const double normalised = gradient[i] / (std::sqrt(second[facts[i].tensor]) + novograd.epsilon);
              first[i] = n == 0 ? normalised : std::lerp(normalised, first[i], novograd.beta1);
              params[i] -= rate * (first[i] + novograd.relative_decay * params[i] +
                                   std::copysign(novograd.absolute_decay, params[i]));
            }
            ++n;
          },
          unchanged};
}

Float64Optimizer make(const CompositeOptimizerConfig& composite, const Facts& facts) {
  struct Part {
    int64_t first;
    int64_t count;
    double rate;
    Float64Optimizer optimizer;
  };
  int64_t unclaimed = std::ssize(facts);
  for (const NestedOptimizer& nested : composite.nested) unclaimed -= nested.n_params_to_optimize.value_or(0);
  auto parts = std::make_shared<std::vector<Part>>();
  for (int64_t first = 0; const auto& [config, n_params] : composite.nested) {
    const int64_t count = n_params.value_or(unclaimed);
    const Facts own(facts.begin() + first, facts.begin() + first + count);
    parts->push_back({first, count, config.learning_rate(), make(config, own)});
    first += count;
  }
  return {[=](Params params, Given gradient, double factor) {
            for (const auto& [first, count, rate, optimizer] : *parts)
              optimizer.step(params.subspan(first, count), gradient.subspan(first, count), factor * rate);
          },
          [=](Given params) {
            Values all = unchanged(params);
            for (const Part& part : *parts) {
              std::ranges::copy(part.optimizer.inference_params(params.subspan(part.first, part.count)),
                                all.begin() + part.first);
            }
            return all;
          }};
}

Float64Optimizer wrap(const EmaConfig& ema, const Float64Optimizer& nested, const Facts& facts) {
  const auto average = first_values(facts);
  return {[=, biased = Values(facts.size()), n = 0](Params params, Given gradient, double rate) mutable {
            nested.step(params, gradient, rate);
            ++n;
            const Values latest = nested.inference_params(params);
            for (size_t i = 0; i < params.size(); ++i) {
              biased[i] = std::lerp(latest[i], biased[i], ema.decay);
              (*average)[i] = biased[i] / (1 - std::pow(ema.decay, n));
            }
          },
          [=](Given) { return *average; }};
}

Float64Optimizer wrap(const AverageConfig& average, const Float64Optimizer& nested, const Facts& /*facts*/) {
  const auto history = std::make_shared<std::deque<Values>>();
  return {[=](Params params, Given gradient, double rate) {
            nested.step(params, gradient, rate);
            history->push_back(unchanged(params));
            if (std::ssize(*history) > average.n_samples) history->pop_front();
          },
          [=](Given params) {
            if (history->empty()) return unchanged(params);
            Values mean(params.size());
            for (const Values& sample : *history) {
              for (size_t i = 0; i < mean.size(); ++i)
                mean[i] += sample[i] / static_cast<double>(history->size());
            }
            return mean;
          }};
}

Float64Optimizer wrap(const BatchedConfig& batched, const Float64Optimizer& nested, const Facts& facts) {
  return {[=, mean = Values(facts.size()), n = 0](Params params, Given gradient, double rate) mutable {
            for (size_t i = 0; i < mean.size(); ++i) mean[i] += gradient[i] / batched.batch_size_multiplier;
            if (++n % batched.batch_size_multiplier != 0) return;
            nested.step(params, mean, rate);
            std::ranges::fill(mean, 0);
          },
          nested.inference_params};
}

Float64Optimizer wrap(const LookaheadConfig& lookahead, const Float64Optimizer& nested, const Facts& facts) {
  const auto slow = first_values(facts);
  return {[=, n = 0](Params params, Given gradient, double rate) mutable {
            if (n == 0) *slow = unchanged(params);
            if (n++ % lookahead.n_steps == 0) {
              for (size_t i = 0; i < params.size(); ++i)
                params[i] = (*slow)[i] = std::lerp((*slow)[i], params[i], lookahead.alpha);
            }
            nested.step(params, gradient, rate);
          },
          [=](Given) { return *slow; }};
}

Float64Optimizer wrap(const ExponentialDecayConfig& decay, const Float64Optimizer& nested,
                      const Facts& /*facts*/) {
  return {[=, factor = 1.0, n = 0](Params params, Given gradient, double rate) mutable {
            if (n >= decay.decay_start && n <= decay.decay_end &&
                (n - decay.decay_start) % decay.decay_interval == 0)
              factor *= decay.decay_base;
            ++n;
            nested.step(params, gradient, rate * factor);
          },
          nested.inference_params};
}

Float64Optimizer make(const OptimizerConfig& config, const Facts& facts) {
  Float64Optimizer optimizer = std::visit([&](const auto& core) { return make(core, facts); }, config.core);
  for (size_t i = config.wrappers.size(); i-- > 0;)
    optimizer =
        std::visit([&](const auto& kind) { return wrap(kind, optimizer, facts); }, config.wrappers[i]);
  return optimizer;
}

}  // namespace

Float64Optimizer Float64Optimizer::of(const Model& model, std::span<const double> params) {
  Facts facts;
  for (int tensor = 0; const NamedParams& named : model.named_params()) {
    for (int64_t i = 0; i < named.rows * named.cols; ++i)
      facts.push_back({params[named.first + i], tensor, named.name.starts_with("layers.")});
    ++tensor;
  }
  return make(model.config().optimizer, facts);
}

}  // namespace warpfuse::field
