#include "go/search/net_output.h"

#include <numeric>

namespace warpfuse::go {
namespace {

constexpr float kOwnershipUnits = 4096;
/// With passing hacks, so that a search always looks at other moves too.
constexpr float kMostPassPrior = 0.95F;

}  // namespace

// By digits, since comparisons of priors cannot be predicted, and would take a fifth of a position's time.
void Candidate::sort(std::vector<Candidate>& moves) {
  constexpr int kDigitBits = 8, kDigits = 1 << kDigitBits;
  std::vector<Candidate> sorted = moves;
  for (int shift = kPointBits; shift < 32; shift += kDigitBits) {
    const auto digit = [&](Candidate move) { return (move.bits_ >> shift) % kDigits; };
    std::array<int, kDigits> starts{};
    for (const Candidate move : moves) ++starts[digit(move)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
    for (const Candidate move : moves) sorted[starts[digit(move)]++] = move;
    moves.swap(sorted);
  }
  std::ranges::reverse(moves);
}

Key Question::key(const Position& position) const {
  const auto [low, high] = evaluation_key(position, features);
  return {mixed(low, std::bit_cast<uint32_t>(optimism)), mixed(high, std::bit_cast<uint32_t>(temperature))};
}

NetOutput::NetOutput(const Logits& logits, const Position& position, const ModelHeader& model,
                     const Question& question, int symmetry)
    : width_(position.width()), symmetry_(symmetry) {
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
  for (int point = 0; point < std::ssize(policy); ++point) {
    if (policy[point] != kAbsent) moves.emplace_back(point, policy[point] * scale);
  }
  Candidate::sort(moves);

  ownership_logits_.resize(policy.size());
  const float units = position.to_move() == Color::kWhite ? kOwnershipUnits : -kOwnershipUnits;
  std::transform(
      logits.ownership, logits.ownership + policy.size(), ownership_logits_.begin(),
      [&](float logit) { return static_cast<int16_t>(clamp_magnitude(logit * units, INT16_MAX)); });
}

float NetOutput::white_ownership(int point) const {
  const int seen = transformed_point(point, width_, points() / width_, symmetry_);
  return std::tanh(static_cast<float>(ownership_logits_[seen]) / kOwnershipUnits);
}

int64_t NetOutput::bytes() const {
  return kMostOutputBytes - 4 * (kMaxPoints + 1 - std::ssize(moves)) - 2 * (kMaxPoints + 1 - points());
}

}  // namespace warpfuse::go
