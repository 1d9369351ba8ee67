#include "field/optimizer_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace warpfuse::field::optim {
namespace {

constexpr int64_t kParamsPerSquareSum = 1 << 13;

bool averages(const OptimizerWrapper& wrapper) {
  return !std::holds_alternative<BatchedConfig>(wrapper) &&
         !std::holds_alternative<ExponentialDecayConfig>(wrapper);
}

/// An array with an element for each parameter of `range`.
struct Run {
  Range range;
  float* data;

  float* at(int64_t param) const { return data + (param - range.first); }
};

/// An optimizer's place in the tree.
struct Node {
  std::string path;
  Range range;
  Run gradient;
  Schedule schedule;
  /// Its average, or else its parameters, are what inference uses.
  bool serves_inference;

  /// The place of what a wrapper wraps.
  Node nested() const {
    Node node = *this;
    node.path += ".nested";
    return node;
  }
  Node over(Range part) const {
    Node node = *this;
    node.range = part;
    return node;
  }
};

/// What an optimizer offers for inference, in runs that cover its range.
using Offer = std::vector<Run>;

/// All that is nested in a wrapper.
struct Wrapped {
  std::span<const OptimizerWrapper> wrappers;
  const OptimizerCore& core;
};

AdamRule adam_rule(const AdamConfig& adam, bool for_matrices) {
  return {.rate_factor = for_matrices ? 1 : adam.non_matrix_learning_rate_factor,
          .beta1 = adam.beta1,
          .beta2 = adam.beta2,
          .log_beta1 = std::log(adam.beta1),
          .log_beta2 = std::log(adam.beta2),
          .epsilon = adam.epsilon,
          .l2_reg = for_matrices ? adam.l2_reg : adam.non_matrix_l2_reg,
          .decay = {adam.relative_decay, adam.absolute_decay},
          .max_magnitude = adam.clipping_magnitude,
          .max_gradient = adam.gradient_clipping_magnitude,
          .skip_zero_gradient = !for_matrices && adam.skip_zero_grad_non_matrix_params,
          .frozen = !(for_matrices ? adam.optimize_matrix_params : adam.optimize_non_matrix_params)};
}

class Planner {
 public:
  Planner(OptimizerPlan& plan, const Stream& stream, const Model& model, int64_t n_matrix_params,
          const OptimizedArrays& arrays)
      : plan_(plan), stream_(stream), model_(model), n_matrix_params_(n_matrix_params), arrays_(arrays) {}

  Offer add(const Wrapped& optimizer, const Node& node) {
    if (optimizer.wrappers.empty()) {
      return std::visit([&](const auto& core) { return this->add(core, node); }, optimizer.core);
    }
    const OptimizerWrapper& outermost = optimizer.wrappers.front();
    Node nested = node.nested();
    nested.serves_inference &= !averages(outermost);
    const Wrapped rest{optimizer.wrappers.subspan(1), optimizer.core};
    return std::visit([&](const auto& wrapper) { return this->add(wrapper, node, rest, nested); }, outermost);
  }

 private:
  Offer add(const AdamConfig& adam, const Node& node) {
    const int64_t n_matrix = std::clamp<int64_t>(n_matrix_params_ - node.range.first, 0, node.range.count);
    step(Adam{adam_rule(adam, true), adam_rule(adam, false), static_cast<uint32_t>(n_matrix), adam.adabound,
              params(node), gradient(node), state(node, "first_moments").data,
              state(node, "second_moments").data,
              allocate(plan_.counts, node, "param_steps", node.range.count).data()},
         node);
    return offer_params(node);
  }

  Offer add(const SgdConfig& sgd, const Node& node) {
    step(Sgd{params(node), gradient(node), sgd.l2_reg}, node);
    return offer_params(node);
  }

  Offer add(const NovogradConfig& novograd, const Node& node) {
    std::vector<Range> tensors;
    std::vector<uint32_t> piece_bounds = {0};
    std::vector<uint32_t> tensor_bounds = {0};
    for (const NamedParams& named : model_.named_params()) {
      const int64_t first = std::max(named.first, node.range.first);
      const int64_t end = std::min(named.first + named.rows * named.cols, node.range.end());
      if (first >= end) continue;
      tensors.push_back({first, end - first});
      for_pieces(tensors.back(), kParamsPerSquareSum,
                 [&](Range piece) { piece_bounds.push_back(piece.end() - node.range.first); });
      tensor_bounds.push_back(piece_bounds.size() - 1);
    }

    const Run first_moments = state(node, "first_moments");
    float* second_moments =
        allocate(plan_.floats, node, "per_layer_second_moments", std::ssize(tensors)).data();
    float* running_total = allocate(plan_.floats, node, "total_of_norms", 1).data();
    // Sums go in two rounds, of pieces and then of tensors, so that their order is fixed.
    float* sums = scratch(std::vector<float>(tensor_bounds.back()));
    float* norms = scratch(std::vector<float>(tensors.size()));
    pass(SegmentSums{gradient(node), scratch(piece_bounds), sums, true},
         node.over({0, tensor_bounds.back()}));
    pass(SegmentSums{sums, scratch(tensor_bounds), norms, false}, node.over({0, std::ssize(tensors)}));
    pass(SecondMoments{norms, second_moments, running_total, static_cast<int>(tensors.size()), novograd.beta2,
                       novograd.cumulative_norms},
         node.over({0, 1}));
    for (const Range& range : tensors) {
      const Node tensor = node.over(range);
      step(Novograd{params(tensor),
                    gradient(tensor),
                    first_moments.at(range.first),
                    second_moments++,
                    novograd.beta1,
                    novograd.epsilon,
                    {novograd.relative_decay, novograd.absolute_decay}},
           tensor);
    }
    return offer_params(node);
  }

  Offer add(const CompositeOptimizerConfig& composite, const Node& node) {
    int64_t claimed = 0;
    for (const NestedOptimizer& part : composite.nested) claimed += part.n_params_to_optimize.value_or(0);
    if (claimed > node.range.count) {
      throw ConfigError(
          fmt::format("the parts of {} have {} parameters to optimize, but it has only {}; "
                      "lower n_params_to_optimize, or leave it out of one part, which then takes the rest",
                      node.path, claimed, node.range.count));
    }

    Offer offer;
    int64_t first = node.range.first;
    for (size_t i = 0; i < composite.nested.size(); ++i) {
      const auto& [optimizer, n_params] = composite.nested[i];
      Node part = node.over({first, n_params ? *n_params : node.range.count - claimed});
      part.path += fmt::format(".nested.{}", i);
      part.schedule.rate *= optimizer.learning_rate();
      std::ranges::copy(add({optimizer.wrappers, optimizer.core}, part), std::back_inserter(offer));
      first = part.range.end();
    }
    const Node rest = node.over({first, node.range.end() - first});
    pass(Discard{gradient(rest)}, rest);
    offer.push_back(offer_params(rest).front());
    return offer;
  }

  Offer add(const ExponentialDecayConfig& decay, const Node& node, const Wrapped& rest, Node nested) {
    nested.schedule.decays[nested.schedule.n_decays++] = decay_of(decay, node.schedule.period);
    return add(rest, nested);
  }

  Offer add(const BatchedConfig& batched, const Node& node, const Wrapped& rest, Node nested) {
    nested.gradient = state(node, "averaged_gradients");
    nested.schedule.period *= batched.batch_size_multiplier;
    pass(Pool{nested.gradient.data, gradient(node), 1 / static_cast<float>(batched.batch_size_multiplier)},
         node);
    return add(rest, nested);
  }

  Offer add(const EmaConfig& ema, const Node& node, const Wrapped& rest, const Node& nested) {
    const Run average = state_from_params(node, "weights_ema");
    for (const Run& source : add(rest, nested)) {
      publish(Ema{average.at(source.range.first), source.data, std::log(ema.decay)}, node.over(source.range));
    }
    return {average};
  }

  Offer add(const AverageConfig& average, const Node& node, const Wrapped& rest, const Node& nested) {
    const Run mean = state_from_params(node, "weights_average");
    float* ring =
        allocate(plan_.floats, node, "weights_samples", average.n_samples * node.range.count).data();
    add(rest, nested);
    publish(
        Average{mean.data, ring, params(node), static_cast<uint32_t>(average.n_samples), node.range.count},
        node);
    return {mean};
  }

  Offer add(const LookaheadConfig& lookahead, Node node, const Wrapped& rest, const Node& nested) {
    const Run slow = state_from_params(node, "weights_lookahead");
    node.schedule.every = lookahead.n_steps;
    publish(Lookahead{slow.data, params(node), lookahead.alpha}, node);
    pass(Copy{slow.data}, node, Target::kTraining, params(node));
    add(rest, nested);
    return {slow};
  }

  Offer offer_params(const Node& node) {
    if (node.serves_inference) publish(Copy{params(node)}, node);
    return {{node.range, params(node)}};
  }

  void pass(const OptimizerPass::Rule& rule, const Node& node, Target target = Target::kNone,
            float* mirror = nullptr) {
    if (node.range.count == 0) return;
    const Sweep sweep{static_cast<uint32_t>(node.range.first), static_cast<uint32_t>(node.range.count),
                      node.schedule, mirror};
    plan_.passes.push_back({rule, sweep, target});
  }

  /// A pass whose result is the parameters.
  void step(const OptimizerPass::Rule& rule, const Node& node) { pass(rule, node, Target::kTraining); }

  /// A pass whose result is what the node offers for inference.
  void publish(const OptimizerPass::Rule& rule, const Node& node) {
    if (!node.serves_inference) return pass(rule, node);
    pass(rule, node, Target::kInference, arrays_.inference_params + node.range.first);
  }

  float* params(const Node& node) const { return arrays_.params + node.range.first; }
  static float* gradient(const Node& node) { return node.gradient.at(node.range.first); }

  template <class T>
  Buffer<T>& allocate(std::map<std::string, Buffer<T>>& arrays, const Node& node, const char* name,
                      int64_t size) {
    const std::string key = node.path + "." + name;
    Buffer<T>& buffer = arrays[key] = Buffer<T>(stream_.device(), size, key);
    buffer.zero(stream_);
    return buffer;
  }

  Run state(const Node& node, const char* name) {
    return {node.range, allocate(plan_.floats, node, name, node.range.count).data()};
  }

  /// For an average that something may read before its first step, which a Batched can put off.
  Run state_from_params(const Node& node, const char* name) {
    Buffer<float>& buffer = allocate(plan_.floats, node, name, node.range.count);
    const std::vector<float> params = model_.params(stream_);
    buffer.upload(stream_, std::span(params).subspan(node.range.first, node.range.count));
    return {node.range, buffer.data()};
  }

  template <class T>
  T* scratch(const std::vector<T>& values) {
    RawBuffer& buffer =
        plan_.scratch.emplace_back(stream_.device(), std::ssize(values), sizeof(T), "Novograd's norms");
    buffer.upload(stream_, std::as_bytes(std::span(values)));
    return static_cast<T*>(buffer.data());
  }

  OptimizerPlan& plan_;
  const Stream& stream_;
  const Model& model_;
  int64_t n_matrix_params_;
  OptimizedArrays arrays_;
};

}  // namespace

bool averages(const OptimizerConfig& config) {
  const auto* composite = std::get_if<CompositeOptimizerConfig>(&config.core);
  return std::ranges::any_of(config.wrappers, [](const auto& wrapper) { return averages(wrapper); }) ||
         (composite != nullptr &&
          std::ranges::any_of(composite->nested, [](const auto& part) { return averages(part.optimizer); }));
}

Decay decay_of(const ExponentialDecayConfig& config, uint32_t period) {
  return {period, static_cast<uint32_t>(config.decay_start), static_cast<uint32_t>(config.decay_interval),
          static_cast<uint32_t>(config.decay_end), std::log(config.decay_base)};
}

OptimizerPlan::OptimizerPlan(const Stream& stream, const Model& model, int64_t n_matrix_params,
                             const OptimizedArrays& arrays) {
  const OptimizerConfig& config = model.config().optimizer;
  const Range all{0, model.n_params()};
  Planner(*this, stream, model, n_matrix_params, arrays)
      .add({config.wrappers, config.core}, {"optimizer", all, {all, arrays.gradient}, {}, averages(config)});
}

}  // namespace warpfuse::field::optim
