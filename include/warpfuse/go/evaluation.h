// From a network's logits to probabilities and points: the numbers of KataGo's `kata-raw-nn`.
#pragma once

#include <array>

#include "warpfuse/go/model_header.h"
#include "warpfuse/go/position.h"
#include "warpfuse/go/records.h"

namespace warpfuse::go {

/// For an illegal move, and for an output that the network's version lacks.
inline constexpr float kAbsent = -1;

/// The symmetry that `kata-raw-nn` applies when asked for this one: it never transposes a rectangle.
constexpr int raw_nn_symmetry(int symmetry, int width, int height) {
  return width == height ? symmetry : symmetry % 4;
}

struct EvaluationOptions {
  /// The one that the features were `transformed` by, from 0 to 7.
  int symmetry = 0;
  /// From 0 for the usual policy to 1 for the optimistic one. Networks before version 12 have only the first.
  float optimism = 0;
  /// Divides the policy's logits. It is positive.
  float temperature = 1;
  /// Without it, Evaluation::white_ownership is all 0.
  bool wants_ownership = true;
};

/// Arrays are by the points of the position itself, whatever the symmetry, and are 0 past its last.
struct Evaluation {
  /// These three sum to 1.
  double white_win = 0;
  double white_loss = 0;
  double no_result = 0;
  /// The points by which komi would have to fall for an even game.
  double white_lead = 0;
  /// The means of the final score and of its square, where no result counts as 0.
  double white_score = 0;
  double white_score_square = 0;

  /// How long until the winner is clear, in no particular unit. This and the next two need version 9.
  double variance_time = kAbsent;
  /// How far a short search is expected to move win minus loss, and the score.
  double short_term_value_error = kAbsent;
  double short_term_score_error = kAbsent;

  /// For the player to move. The legal points and the pass sum to 1.
  std::array<float, kMaxPoints> policy{};
  float pass_policy = 0;
  /// From -1 for Black's to 1 for White's.
  std::array<float, kMaxPoints> white_ownership{};
};

/// Throws ConfigError for an option out of range. Threads may call it at once.
Evaluation evaluation_of(const Logits& logits, const Position& position, const ModelHeader& model,
                         const EvaluationOptions& options = {});

}  // namespace warpfuse::go
