// What an engine must know of a model besides its weights.
#pragma once

#include <string>

namespace warpfuse::go {

inline constexpr int kMinModelVersion = 8;
inline constexpr int kMaxModelVersion = 17;

/// What the score outputs are multiplied by. Files before version 13 have the values given here.
struct OutputScales {
  /// Of an output that only training uses.
  float short_term_score = 20;
  float score_mean = 20;
  float score_deviation = 20;
  float lead = 20;
  float variance_time = 40;
  float short_term_value_error = 0.25F;
  float short_term_score_error = 30;

  bool operator==(const OutputScales&) const = default;
};

struct ModelHeader {
  std::string name;
  int version = kMaxModelVersion;
  OutputScales scales;
  /// The pass-alive planes of the features are to be found as if suicide were legal. From version 15.
  bool pass_alive_assumes_suicide = false;

  bool operator==(const ModelHeader&) const = default;
};

}  // namespace warpfuse::go
