// A network's evaluation of one position, as compactly as a search can use it.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "warpfuse/go/evaluation.h"
#include "warpfuse/go/features.h"

namespace warpfuse::go {

/// Expectations, for White.
struct Outcome {
  double win_minus_loss = 0;
  double no_result = 0;
  double score = 0;
  double score_square = 0;
  double lead = 0;

  void add(const Outcome& other, double weight) {
    win_minus_loss += weight * other.win_minus_loss;
    no_result += weight * other.no_result;
    score += weight * other.score;
    score_square += weight * other.score_square;
    lead += weight * other.lead;
  }
  double score_deviation() const { return std::sqrt(std::max(0.0, score_square - score * score)); }
};

/// A move and 16 significant bits of its prior, which order it.
class Candidate {
 public:
  Candidate(int point, float prior)
      : bits_((std::bit_cast<uint32_t>(prior) << 1 & ~kPointMask) | (point + 1)) {}

  int point() const { return static_cast<int>(bits_ & kPointMask) - 1; }
  float prior() const { return std::bit_cast<float>((bits_ & ~kPointMask) >> 1); }

  /// Likeliest first, and equals in the reverse of their order.
  static void sort(std::vector<Candidate>& moves);

 private:
  static constexpr int kPointBits = 9;
  static constexpr uint32_t kPointMask = (1 << kPointBits) - 1;
  uint32_t bits_;
};

/// All that an evaluation depends on, besides the position and the symmetry.
struct Question {
  FeatureOptions features;
  float optimism = 0;
  float temperature = 1;

  Key key(const Position& position) const;
};

struct NetOutput {
  NetOutput(const Logits& logits, const Position& position, const ModelHeader& model,
            const Question& question, int symmetry);

  int points() const { return static_cast<int>(ownership_logits_.size()); }
  float white_ownership(int point) const;
  int64_t bytes() const;

  Outcome outcome;
  /// kAbsent if the network lacks them.
  float value_error;
  float score_error;
  float variance_time;
  /// The legal ones, likeliest first.
  std::vector<Candidate> moves;

 private:
  /// In fixed point, and as the network saw the board. Few are ever reported, so the rest waits until then.
  std::vector<int16_t> ownership_logits_;
  int width_;
  int symmetry_;
};

/// What a NetOutput takes on the largest board.
inline constexpr int64_t kMostOutputBytes = sizeof(NetOutput) + 64 + (kMaxPoints + 1) * 6;

/// Mixes all bits of `value` into a hash.
constexpr uint64_t mixed(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  return hash ^ hash >> 32;
}

}  // namespace warpfuse::go
