#include "warpfuse/go/evaluation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/check_range.h"
#include "warpfuse/go/symmetry.h"

namespace warpfuse::go {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

void softmax(std::span<double> values) {
  const double highest = std::ranges::max(values);
  double sum = 0;
  for (double& value : values) sum += value = std::exp(value - highest);
  for (double& value : values) value *= 1 / sum;
}

void check(const EvaluationOptions& options) {
  check_range("the symmetry", options.symmetry, 0, 7);
  check_range("the policy's optimism", options.optimism, 0, 1);
  if (!(options.temperature > 0 && std::isfinite(options.temperature)))
    throw ConfigError(
        fmt::format("the policy's temperature is {}, but must be positive", options.temperature));
}

void set_outcomes(Evaluation& result, const Logits& logits, const Position& position) {
  // Superko forbids long cycles, except in the cleanup phases of territory scoring.
  const Rules& rules = position.rules();
  const bool may_cycle = rules.ko == KoRule::kSimple || rules.scoring == Scoring::kTerritory;
  const auto [win, loss, no_result] = logits.outcomes;
  std::array<double, kOutcomes> outcomes = {win, loss, may_cycle ? no_result : kImpossible};
  softmax(outcomes);
  const bool is_white = position.to_move() == Color::kWhite;
  result.white_win = outcomes[is_white ? 0 : 1];
  result.white_loss = outcomes[is_white ? 1 : 0];
  result.no_result = outcomes[2];
}

void set_scores(Evaluation& result, const Logits& logits, const ModelHeader& model, double white_sign) {
  const auto [mean, deviation, lead, variance_time, value_error, score_error] = logits.score;
  const OutputScales& scales = model.scales;
  // The network's scores are those of games that have a result.
  const double has_result = 1 - result.no_result;
  const double mean_points = double{mean} * scales.score_mean;
  const double deviation_points = softplus(deviation) * scales.score_deviation;
  result.white_lead = white_sign * has_result * lead * scales.lead;
  result.white_score = white_sign * has_result * mean_points;
  result.white_score_square = has_result * (mean_points * mean_points + deviation_points * deviation_points);
  if (model.version < 9) return;

  const auto error = [&](double logit, double square_scale, double version_9_scale) {
    if (model.version >= 14) return softplus(logit / 2) * std::sqrt(square_scale);
    if (model.version >= 10) return std::sqrt(softplus(logit) * square_scale);
    return softplus(logit) * version_9_scale;
  };
  result.variance_time = softplus(variance_time) * scales.variance_time;
  result.short_term_value_error = error(value_error, scales.short_term_value_error, 1);
  result.short_term_score_error = error(score_error, scales.short_term_score_error, 10);
}

void set_policy(Evaluation& result, const Logits& logits, const Position& position,
                const EvaluationOptions& options) {
  const double coldness = 1.0 / options.temperature;
  const auto mixed = [&](double usual, double optimistic) {
    return (usual + (optimistic - usual) * options.optimism) * coldness;
  };
  const int points = position.board().points();
  const PointSet legal = position.legal_points();
  std::array<double, kMaxPoints + 1> moves{};
  size_t count = 0;
  moves[count++] = mixed(logits.pass[0], logits.pass[1]);
  for (int point = 0; point < points; ++point) {
    if (!legal[point]) continue;
    const int seen = transformed_point(point, position.width(), position.height(), options.symmetry);
    moves[count++] = mixed(logits.policy[0][seen], logits.policy[1][seen]);
  }
  softmax({moves.data(), count});

  const double* probability = moves.data();
  result.pass_policy = static_cast<float>(*probability++);
  for (int point = 0; point < points; ++point)
    result.policy[point] = legal[point] ? static_cast<float>(*probability++) : kAbsent;
}

}  // namespace

Evaluation evaluation_of(const Logits& logits, const Position& position, const ModelHeader& model,
                         const EvaluationOptions& options) {
  check(options);
  const float white_sign = position.to_move() == Color::kWhite ? 1 : -1;
  Evaluation result;
  set_outcomes(result, logits, position);
  set_scores(result, logits, model, white_sign);
  set_policy(result, logits, position, options);
  if (!options.wants_ownership) return result;

  for (int point = 0; point < position.board().points(); ++point) {
    const int seen = transformed_point(point, position.width(), position.height(), options.symmetry);
    result.white_ownership[point] = white_sign * std::tanh(logits.ownership[seen]);
  }
  return result;
}

}  // namespace warpfuse::go
