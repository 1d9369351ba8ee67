#include "go/search/selection.h"

#include <limits>

#include "go/search/prefetch.h"

namespace warpfuse::go {
namespace {

constexpr double kForbidden = -std::numeric_limits<double>::infinity();
/// A descent in flight counts as a whole visit of its moves, but as only this much of a lost one. Whole
/// losses would drive a wave off the best line, to moves that one descent at a time would hardly try.
constexpr double kLostShare = 0.1;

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

double Selector::merit(const Ranking& ranking, int move, int depth) {
  const Node& node = *ranking.node;
  const Candidate candidate = node.moves[move];
  if (avoided_.forbids(node.to_move, candidate.point(), depth)) return kForbidden;
  const bool is_root = depth == 0;
  const Edge edge = move < ranking.tried ? node.edges[move] : Edge{};
  double weight = weight_of(edge), value = ranking.untried_utility, prior = candidate.prior();
  if (edge.visits > 0) {
    const Tally& child = edge.child->all;
    value = node.sign() *
            (child.utility + (is_root ? utility_.gain(child.outcome, root_.ending_bonuses[move]) : 0));
  }
  if (edge.child != nullptr && edge.child->virtual_losses > 0) {
    const double in_flight = params_.virtual_loss * edge.child->virtual_losses,
                 losses = kLostShare * in_flight;
    value += (-utility_.radius() - value) * losses / (losses + std::max(0.25, weight));
    weight += in_flight;
  }
  if (is_root && params_.wide_root_noise > 0) {
    prior = std::pow(prior, 1 / (4 * params_.wide_root_noise + 1));
    value += params_.wide_root_noise * std::max(0.0, std::normal_distribution()(random_));
  }
  return value + ranking.exploration_scale * prior / (1 + weight);
}

int Selector::choose(const Node& node, int depth) {
  if (depth >= std::ssize(rankings_)) rankings_.resize(depth + 1);
  Ranking& ranking = rankings_[depth];
  std::vector<double>& merits = ranking.merits;
  const std::span moves = node.moves;
  if (ranking.node != &node) {
    prefetch_children(node);
    ranking.node = &node;
    ranking.exploration_scale = exploration_scale(params_, node, node.children_weight);
    ranking.tried_prior = 0;
    ranking.tried = 0;
  }
  merits.resize(ranking.tried);
  for (; ranking.tried < std::ssize(node.edges); ++ranking.tried) {
    if (node.edges[ranking.tried].child != nullptr) ranking.tried_prior += moves[ranking.tried].prior();
  }
  ranking.untried_utility = first_play_utility(params_, node, ranking.tried_prior, depth == 0);

  if (ranking.chosen >= 0 && ranking.chosen < std::ssize(merits))
    merits[ranking.chosen] = merit(ranking, ranking.chosen, depth);
  for (auto move = static_cast<int>(merits.size()); move < std::ssize(moves); ++move) {
    merits.push_back(merit(ranking, move, depth));
    if (move >= ranking.tried && merits.back() != kForbidden) break;
  }

  double best = kForbidden;
  ranking.chosen = -1;
  for (int move = 0; move < std::ssize(merits); ++move) {
    if (merits[move] > best) best = merits[move], ranking.chosen = move;
  }
  return ranking.chosen;
}

void Selector::forget() {
  for (Ranking& ranking : rankings_) ranking.node = nullptr;
}

}  // namespace warpfuse::go
