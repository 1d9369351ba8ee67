#include "go/search/report.h"

#include <functional>
#include <numeric>

#include "go/search/play_weights.h"

namespace warpfuse::go {
namespace {

SearchValues values_of(const Tally& tally) {
  const Outcome& outcome = tally.outcome;
  // Rounding can take a mean of certainties past 1.
  return {std::clamp(outcome.win_minus_loss, -1.0, 1.0),
          std::min(outcome.no_result, 1.0),
          outcome.lead,
          outcome.score,
          outcome.score_deviation(),
          tally.utility};
}

/// The mean over the lines that were searched, and its deviation. They are followed for as long as they
/// matter. `fallback` stands in at the end of a game.
void find_ownership(const Node& top, const NetOutput& fallback, std::vector<float>& mean,
                    std::vector<float>& deviation) {
  constexpr int kMostDepth = 200;
  struct Part {
    const Node* node;
    const NetOutput* output;
    double share;
    int depth;
  };
  const double least_share = std::max(1e-3, 0.5 / std::pow(top.all.visits, 0.75));
  const int points = fallback.points();
  mean.assign(points, 0);
  deviation.assign(points, 0);
  for (std::vector<Part> parts = {{&top, &fallback, 1, 0}}; !parts.empty();) {
    auto [node, output, share, depth] = parts.back();
    parts.pop_back();
    if (node->output) output = node->output.get();
    // Squared weights favour the main lines.
    double weight = 0, squares = 0, own_share = share;
    for (const Edge& edge : node->edges) weight += weight_of(edge), squares += std::pow(weight_of(edge), 2);
    for (size_t i = 0; weight > 0 && share >= least_share && depth < kMostDepth && i < node->edges.size();
         ++i) {
      const double child_share =
          share * weight / (weight + node->own.weight) * std::pow(weight_of(node->edges[i]), 2) / squares;
      if (child_share < least_share / 100) continue;
      parts.push_back({node->edges[i].child, output, child_share, depth + 1});
      own_share -= child_share;
    }
    for (int point = 0; point < points; ++point) {
      const float owned = output->white_ownership(point);
      mean[point] += static_cast<float>(own_share) * owned;
      deviation[point] += static_cast<float>(own_share) * owned * owned;
    }
  }
  for (int point = 0; point < points; ++point)
    deviation[point] = std::sqrt(std::max(0.0F, deviation[point] - mean[point] * mean[point]));
}

std::vector<VariationStep> variation_from(const Explorer& explorer, const Node* node, size_t index,
                                          int moves) {
  std::vector<VariationStep> steps;
  while (true) {
    const Edge edge = index < node->edges.size() ? node->edges[index] : Edge{};
    steps.push_back({node->moves[index].point(), edge.visits > 0 ? edge.child->all.visits : 0, edge.visits});
    if (edge.visits == 0 || std::ssize(steps) >= moves) return steps;
    node = edge.child;
    const std::vector<PlayWeight> weights = play_weights(explorer, *node);
    const auto best = std::ranges::max_element(weights, {}, &PlayWeight::weight);
    if (best == weights.end() || best->weight == 0) return steps;
    index = best - weights.begin();
  }
}

MoveReport report_move(const Explorer& explorer, size_t index, const PlayWeight& play,
                       const ReportOptions& options) {
  const Node& root = explorer.root()->node;
  const double win_utility = explorer.request().params.win_utility;
  MoveReport move{
      .point = root.moves[index].point(),
      .prior = root.moves[index].prior(),
      .values = values_of(root.all),
      .utility_radius = 2 * explorer.utility().radius() * explorer.request().params.lcb_deviations,
      .play_weight = play.weight,
      .variation = variation_from(explorer, &root, index, options.variation_moves)};
  const Node* child = &root;
  if (index < root.edges.size() && root.edges[index].visits > 0) {
    const Edge& edge = root.edges[index];
    child = edge.child;
    move.visits = child->all.visits;
    move.edge_visits = edge.visits;
    move.weight = child->all.weight;
    move.edge_weight = weight_of(edge);
    move.values = values_of(child->all);
    move.utility_radius = play.radius;
  }
  move.winrate_radius = move.utility_radius * win_utility / std::max(1e-9, explorer.utility().radius()) / 2;
  if (options.wants_moves_ownership)
    find_ownership(*child, *root.output, move.white_ownership, move.ownership_deviation);
  return move;
}

MoveReport image_of(const MoveReport& move, const Board& board, int symmetry) {
  const auto moved = [&](int point) {
    return transformed_point(point, board.width(), board.height(), symmetry);
  };
  MoveReport image = move;
  image.point = moved(move.point);
  image.symmetry_of = move.point;
  for (VariationStep& step : image.variation) step.point = moved(step.point);
  for (int point = 0; point < std::ssize(move.white_ownership); ++point) {
    image.white_ownership[moved(point)] = move.white_ownership[point];
    image.ownership_deviation[moved(point)] = move.ownership_deviation[point];
  }
  return image;
}

std::vector<MoveReport> report_moves(const Explorer& explorer, const ReportOptions& options) {
  const Root& root = *explorer.root();
  const std::span candidates = root.node.moves;
  std::vector<PlayWeight> weights = play_weights(explorer, root.node);
  weights.resize(candidates.size());
  const auto visits = [&](size_t i) { return i < root.node.edges.size() ? root.node.edges[i].visits : 0; };
  std::vector<size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return std::tuple(weights[i].weight, visits(i), candidates[i].prior());
  });

  std::vector<MoveReport> moves;
  for (const size_t index : order) {
    if (std::ssize(moves) >= (visits(index) > 0 ? options.most_moves : options.least_moves)) break;
    const size_t original = moves.size();
    moves.push_back(report_move(explorer, index, weights[index], options));
    for (const int symmetry : root.symmetries) {
      MoveReport image = image_of(moves[original], explorer.request().position.board(), symmetry);
      if (std::ranges::count(std::span(moves).subspan(original), image.point, &MoveReport::point) == 0)
        moves.push_back(std::move(image));
    }
  }
  moves.resize(std::min<size_t>(moves.size(), std::max(0, options.most_moves)));
  return moves;
}

/// Only one of each set of equal moves was searched.
std::vector<float> symmetrized(const std::vector<float>& values, const Board& board,
                               std::span<const int> symmetries) {
  std::vector<float> mean(values.size());
  for (const int symmetry : symmetries) {
    for (int point = 0; point < board.points(); ++point)
      mean[point] += values[transformed_point(point, board.width(), board.height(), symmetry)] /
                     static_cast<float>(symmetries.size());
  }
  return mean;
}

}  // namespace

SearchReport report_of(const Explorer& explorer, const ReportOptions& options) {
  const Root& root = *explorer.root();
  const NetOutput& raw = *root.raw;
  const Board& board = explorer.request().position.board();
  SearchReport report{.visits = explorer.visits(),
                      .playouts = explorer.playouts(),
                      .weight = root.node.all.weight,
                      .values = values_of(root.node.all),
                      .moves = report_moves(explorer, options),
                      .raw = values_of(root.node.own),
                      .raw_value_error = raw.value_error,
                      .raw_score_error = raw.score_error,
                      .raw_variance_time = raw.variance_time,
                      .policy = std::vector<float>(board.points() + 1, kAbsent)};
  for (const Candidate move : raw.moves)
    report.policy[move.point() == kPass ? board.points() : move.point()] = move.prior();
  if (options.wants_ownership) {
    find_ownership(root.node, raw, report.white_ownership, report.ownership_deviation);
    // The root's own evaluation is reported as it is.
    if (report.visits == 1) return report;
    report.white_ownership = symmetrized(report.white_ownership, board, root.symmetries);
    report.ownership_deviation = symmetrized(report.ownership_deviation, board, root.symmetries);
  }
  return report;
}

}  // namespace warpfuse::go
