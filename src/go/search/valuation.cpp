#include "go/search/valuation.h"

#include <numbers>

namespace warpfuse::go {
namespace {

/// Student's, with three degrees of freedom.
double t_distribution(double t) {
  const double x = t / std::numbers::sqrt3;
  return 0.5 + (x / (1 + x * x) + std::atan(x)) / std::numbers::pi;
}

}  // namespace

Valuation::Valuation(const SearchParams& params, const Utility& utility)
    : params_(params), utility_(utility) {
  for (size_t i = 0; i < favours_.size(); ++i) {
    const double deviations = static_cast<double>(i) / kStepsPerDeviation - kMostDeviations;
    favours_[i] =
        static_cast<float>(std::pow(t_distribution(deviations) + 1e-4, params.value_weight_exponent));
  }
}

void Valuation::set_own(Node& node, const Outcome& outcome, double weight) const {
  node.own = {outcome, utility_.of(outcome), 0, weight, weight * weight, 1};
}

void Valuation::repeat_own(Node& node) {
  Tally& own = node.own;
  const double growth = 1 + 1 / static_cast<double>(own.visits++);
  own.weight *= growth;
  own.weight_squares *= growth;
}

// Exploration and descents in flight give bad moves more visits than their priors earn. A child that is worse
// than the likelier ones loses the weight beyond twice its share, the more so the worse it is.
void Valuation::prune_noise() {
  double weight = 0, weighted_utility = 0, prior = 0;
  for (Child& child : children_) {
    if (weight > 0 && prior > 0) {
      const double gap = weighted_utility / weight - child.utility;
      const double excess = child.weight - 2 * weight * child.prior / prior;
      if (gap > 0 && excess > 0) child.weight -= excess * (1 - std::exp(-gap / params_.noise_utility_scale));
    }
    weight += child.weight;
    weighted_utility += child.weight * child.utility;
    prior += child.prior;
  }
}

// Moves the mean towards the minimax value, and keeps the total weight.
void Valuation::favour_good_children() {
  double weight = 0, weighted_utility = 0, favoured_weight = 0;
  for (const Child& child : children_) {
    weight += child.weight;
    weighted_utility += child.weight * child.utility;
  }
  for (Child& child : children_) {
    const double deviations =
        (child.utility - weighted_utility / weight) * std::sqrt(1.5 * std::sqrt(child.weight));
    const double place =
        (std::clamp<double>(deviations, -kMostDeviations, kMostDeviations) + kMostDeviations) *
        kStepsPerDeviation;
    const auto below = static_cast<size_t>(place);
    child.weight *=
        favours_[below] + (place - static_cast<double>(below)) * (favours_[below + 1] - favours_[below]);
    favoured_weight += child.weight;
  }
  for (Child& child : children_) child.weight *= weight / favoured_weight;
}

double Valuation::bias_of(Node& node, double children_utility, double children_weight) const {
  if (node.bias == nullptr) return 0;
  if (children_weight > 0) {
    const double weight = std::pow(children_weight, params_.bias_weight_exponent);
    const double weighted_error = weight * (children_utility - node.own.utility);
    node.bias->weight += weight - node.bias_share.weight;
    node.bias->weighted_error += weighted_error - node.bias_share.weighted_error;
    node.bias_share = {weighted_error, weight};
  }
  return node.bias->weight > 1e-3 ? params_.bias_factor * node.bias->weighted_error / node.bias->weight : 0;
}

void Valuation::update(Node& node) {
  Tally sum;
  node.children_weight = 0;
  children_.clear();
  for (size_t i = 0; i < node.edges.size(); ++i) {
    const Edge& edge = node.edges[i];
    if (edge.visits == 0) continue;
    const Tally& child = edge.child->all;
    children_.push_back({&child, node.sign() * child.utility, weight_of(edge), node.moves[i].prior()});
    node.children_weight += children_.back().weight;
    sum.visits += edge.visits;
  }
  if (children_.size() > 1) {
    if (params_.prunes_noise) prune_noise();
    favour_good_children();
  }

  double utility_squares = 0;
  const auto add = [&](const Tally& part, double utility, double weight) {
    sum.outcome.add(part.outcome, weight);
    sum.utility += weight * utility;
    utility_squares += weight * (utility * utility + part.utility_variance);
    sum.weight += weight;
    sum.weight_squares += part.weight_squares * (weight / part.weight) * (weight / part.weight);
  };
  for (const Child& child : children_) add(*child.tally, child.tally->utility, child.weight);
  const double bias = bias_of(node, children_.empty() ? 0 : sum.utility / sum.weight, node.children_weight);
  add(node.own, node.own.utility + bias, node.own.weight);

  const double utility = sum.utility / sum.weight;
  node.all = {{},
              utility,
              std::max(0.0, utility_squares / sum.weight - utility * utility),
              sum.weight,
              sum.weight_squares,
              sum.visits + node.own.visits};
  node.all.outcome.add(sum.outcome, 1 / sum.weight);
}

}  // namespace warpfuse::go
