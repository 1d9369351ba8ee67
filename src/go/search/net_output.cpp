#include "go/search/net_output.h"

namespace warpfuse::go {
namespace {

constexpr float kOwnershipUnits = 4096;
/// With passing hacks, so that a search always looks at other moves too.
constexpr float kMostPassPrior = 0.95F;

}  // namespace

Key Question::key(const Position& position) const {
  const auto [low, high] = evaluation_key(position, features);
  return {mixed(low, std::bit_cast<uint32_t>(optimism)), mixed(high, std::bit_cast<uint32_t>(temperature))};
}

NetOutput::NetOutput(const Logits& logits, const Position& position, const ModelHeader& model,
                     const Question& question, int symmetry) {
  const Evaluation evaluation =
      evaluation_of(logits, position, model,
                    {symmetry, question.optimism, question.temperature, /*wants_ownership=*/false});
  outcome = {evaluation.white_win - evaluation.white_loss, evaluation.no_result, evaluation.white_score,
             evaluation.white_score_square, evaluation.white_lead};
  value_error = static_cast<float>(evaluation.short_term_value_error);
  score_error = static_cast<float>(evaluation.short_term_score_error);
  variance_time = static_cast<float>(evaluation.variance_time);

  const std::span policy = std::span(evaluation.policy).first(position.board().points());
  float others = 0;
  for (const float prior : policy) others += std::max(prior, 0.0F);
  const bool caps_pass =
      question.features.has_passing_hacks && evaluation.pass_policy > kMostPassPrior && others > 1e-30F;
  const float scale = caps_pass ? (1 - kMostPassPrior) / others : 1;
  moves.reserve(policy.size() + 1 - std::ranges::count(policy, kAbsent));
  moves.emplace_back(kPass, caps_pass ? kMostPassPrior : evaluation.pass_policy);
  ownership_logits.resize(policy.size());
  const float units = position.to_move() == Color::kWhite ? kOwnershipUnits : -kOwnershipUnits;
  for (int point = 0; point < std::ssize(policy); ++point) {
    if (policy[point] != kAbsent) moves.emplace_back(point, policy[point] * scale);
    const float logit =
        logits.ownership[transformed_point(point, position.width(), position.height(), symmetry)];
    ownership_logits[point] = static_cast<int16_t>(clamp_magnitude(logit * units, INT16_MAX));
  }
  std::sort(moves.rbegin(), moves.rend());
}

float NetOutput::white_ownership(int point) const {
  return std::tanh(static_cast<float>(ownership_logits[point]) / kOwnershipUnits);
}

int64_t NetOutput::bytes() const {
  return kMostOutputBytes - 4 * (kMaxPoints + 1 - std::ssize(moves)) -
         2 * (kMaxPoints + 1 - std::ssize(ownership_logits));
}

}  // namespace warpfuse::go
