#include "go/search/selection.h"

#include <limits>

namespace warpfuse::go {
namespace {

/// What a move with no visits is taken to be worth to its player. The more of the policy has been tried, the
/// less is expected of the rest, and the more the node's values count beside its evaluation.
double first_play_utility(const SearchParams& params, const Node& node, double tried_prior, bool is_root) {
  const double trust = std::min(1.0, std::pow(tried_prior, params.first_play_policy_power));
  const double reduction = is_root ? params.root_first_play_reduction : params.first_play_reduction;
  return node.sign() * std::lerp(node.own.utility, node.all.utility, trust) -
         reduction * std::sqrt(tried_prior);
}

}  // namespace

double exploration_scale(const SearchParams& params, const Node& node, double children_weight) {
  // Where utilities vary a lot, it takes more visits to tell moves apart.
  const Tally& all = node.all;
  const double prior = std::max(params.deviation_prior, 1e-6);
  double deviation = prior;
  if (all.weight > 1) {
    const double spread = params.deviation_prior_weight * deviation * deviation +
                          all.weight * all.utility_variance + all.utility * all.utility;
    deviation = std::sqrt(spread / (params.deviation_prior_weight + all.weight - 1));
  }
  return (params.exploration +
          params.exploration_log * std::log1p(children_weight / params.exploration_base)) *
         std::sqrt(children_weight + 0.01) * std::lerp(1.0, deviation / prior, params.deviation_scale);
}

int Selector::choose(const Node& node, int depth) const {
  const std::vector<Candidate>& moves = node.output->moves;
  const int tried = static_cast<int>(node.edges.size());
  const bool is_root = depth == 0;
  double children_weight = 0, tried_prior = 0;
  for (int i = 0; i < tried; ++i) {
    children_weight += weight_of(node.edges[i]);
    if (node.edges[i].child != nullptr) tried_prior += moves[i].prior();
  }
  const double scale = exploration_scale(params, node, children_weight);
  const double untried_utility = first_play_utility(params, node, tried_prior, is_root);

  int best = -1;
  double best_value = -std::numeric_limits<double>::infinity();
  // Of the untried moves only the likeliest can be the best.
  for (int i = 0; i < std::ssize(moves); ++i) {
    if (avoided.forbids(node.to_move, moves[i].point(), depth)) continue;
    const Edge edge = i < tried ? node.edges[i] : Edge{};
    double weight = weight_of(edge), value = untried_utility, prior = moves[i].prior();
    if (edge.visits > 0) {
      const Tally& child = edge.child->all;
      value =
          node.sign() * (child.utility + (is_root ? utility.gain(child.outcome, root.ending_bonuses[i]) : 0));
    }
    if (edge.child != nullptr && edge.child->virtual_losses > 0) {
      const double losses = params.virtual_loss * edge.child->virtual_losses;
      value += (-utility.radius() - value) * losses / (losses + std::max(0.25, weight));
      weight += losses;
    }
    if (is_root && params.wide_root_noise > 0) {
      prior = std::pow(prior, 1 / (4 * params.wide_root_noise + 1));
      value += params.wide_root_noise * std::max(0.0, std::normal_distribution()(random));
    }
    value += scale * prior / (1 + weight);
    if (value > best_value) best = i, best_value = value;
    if (i >= tried) break;
  }
  return best;
}

}  // namespace warpfuse::go
