#include "go/search/play_weights.h"

#include "go/search/selection.h"

namespace warpfuse::go {
namespace {

/// A move with few visits is taken to vary as widely as any could.
double confidence_radius(const Edge& edge, const SearchParams& params, double utility_radius) {
  const Tally& child = edge.child->all;
  const double weight = weight_of(edge), weight_squares = child.weight_squares * weight / child.weight;
  const double doubt = weight / std::pow(weight * weight / weight_squares, 3);
  const double variance =
      std::max(child.utility_variance, 1e-8) + utility_radius * utility_radius * doubt / (weight + doubt);
  return params.lcb_deviations * std::sqrt(variance * (weight_squares + doubt * doubt)) / (weight + doubt);
}

/// Whether a move that is about as good as a pass, and no mere throw-in, is left under territory scoring.
bool has_dame_left(const Position& position, const Root& root, size_t pass) {
  constexpr float kSure = 0.95F;
  const Node& node = root.node;
  const Board& board = position.board();
  const auto ownership = [&](int point) { return node.sign() * root.raw->white_ownership(point); };
  const Tally& passing = node.edges[pass].child->all;
  for (size_t i = 0; i < node.edges.size(); ++i) {
    if (i == pass || weight_of(node.edges[i]) <= 2 * std::sqrt(weight_of(node.edges[pass]))) continue;
    const int point = node.moves[i].point();
    bool is_near_own = ownership(point) > -kSure;
    for (const int step : kSteps) {
      const int cell = board.cell_of(point) + step;
      is_near_own |= board.cells(node.to_move).contains(cell) && ownership(board.point_of(cell)) > kSure;
    }
    const Tally& playing = node.edges[i].child->all;
    if (is_near_own && node.sign() * (playing.utility - passing.utility) > -0.1 &&
        node.sign() * (playing.outcome.lead - passing.outcome.lead) > -0.5)
      return true;
  }
  return false;
}

/// The best bound among the well visited moves wins, by more the clearer its lead is.
void favour_best_bound(std::vector<PlayWeight>& moves, double least_weight) {
  PlayWeight* best = nullptr;
  for (PlayWeight& move : moves) {
    if (move.weight > 0 && move.weight >= least_weight && (best == nullptr || move.bound > best->bound))
      best = &move;
  }
  if (best == nullptr) return;
  for (const PlayWeight& other : moves) {
    const double lead = best->bound - other.bound;
    if (lead <= 0) continue;
    best->weight =
        std::max(best->weight, other.weight * std::pow((other.radius + lead) / (other.radius + lead / 5), 2));
  }
}

}  // namespace

std::vector<PlayWeight> play_weights(const Explorer& explorer, const Node& node) {
  const SearchRequest& request = explorer.request();
  const SearchParams& params = request.params;
  const Root& root = *explorer.root();
  const bool is_root = &node == &root.node;
  const auto prior = [&](size_t i) { return node.moves[i].prior(); };
  const bool may_wait_for_dame = is_root && params.fills_dame_before_pass &&
                                 request.position.rules().scoring == Scoring::kTerritory &&
                                 request.position.phase() == Phase::kMain;

  std::vector<PlayWeight> moves(node.edges.size());
  double total = 0, top_merit = -1;
  size_t top = 0;
  for (size_t i = 0; i < moves.size(); ++i) {
    const Edge& edge = node.edges[i];
    if (edge.visits == 0) continue;
    const Tally& child = edge.child->all;
    const double bonus = is_root ? explorer.utility().gain(child.outcome, root.ending_bonuses[i]) : 0;
    const double radius = confidence_radius(edge, params, explorer.utility().radius());
    moves[i] = {weight_of(edge), node.sign() * (child.utility + bonus) - radius, radius};
    total += moves[i].weight;
    if (may_wait_for_dame && node.moves[i].point() == kPass && has_dame_left(request.position, root, i))
      moves[i].weight = 0;
    // One visit says less than the prior does.
    const double merit = moves[i].weight * (1 - 1 / static_cast<double>(edge.visits)) + 2 * prior(i);
    if (moves[i].weight > 0 && merit > top_merit) top = i, top_merit = merit;
  }
  if (top_merit < 0) return moves;

  // At the root each move keeps only the weight that it would have been given, had its utility been known.
  const auto utility = [&](size_t i) { return moves[i].bound + moves[i].radius; };
  const double scale = exploration_scale(params, node, total);
  const double top_value = utility(top) + scale * prior(top) / (1 + moves[top].weight);
  for (size_t i = 0; is_root && i < moves.size(); ++i) {
    if (i == top || utility(i) >= top_value) continue;
    moves[i].weight =
        std::ceil(std::clamp(scale * prior(i) / (top_value - utility(i)) - 1, 0.0, moves[i].weight));
  }
  if (params.chooses_by_lcb) favour_best_bound(moves, params.lcb_least_share * moves[top].weight);
  return moves;
}

int choose_move(const SearchReport& report, const SearchParams& params, int turn, int points,
                std::mt19937_64& random) {
  if (report.moves.empty()) return kPass;
  const MoveReport& best = report.moves.front();
  const double halflives = turn / params.move_temperature_halflife * kMaxSide / std::sqrt(points);
  const double temperature =
      std::lerp(params.move_temperature, params.early_move_temperature, std::exp2(-halflives));
  // With no visits to go by, the priors decide.
  const auto weight = [&](const MoveReport& move) {
    return best.play_weight > 0 ? move.play_weight : move.prior;
  };
  if (temperature <= 1e-4 || weight(best) <= 0) return best.point;
  std::vector<double> odds;
  for (const MoveReport& move : report.moves)
    odds.push_back(std::pow(weight(move) / weight(best), 1 / temperature));
  return report.moves[std::discrete_distribution<size_t>(odds.begin(), odds.end())(random)].point;
}

}  // namespace warpfuse::go
