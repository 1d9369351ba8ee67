// What goes into a network and what comes out, for one position. NVRTC reads this header too.
//
// Points run row by row from the top left, so (x, y) has the index y * width + x on a board of any size.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::go {

inline constexpr int kMinSide = 2;
inline constexpr int kMaxSide = 19;
inline constexpr int kMaxPoints = kMaxSide * kMaxSide;

inline constexpr int kPlanes = 22;
inline constexpr int kGlobals = 19;

/// As the player to move sees it.
struct Features {
  int32_t width;
  int32_t height;
  float globals[kGlobals];
  /// Bit p is plane p.
  uint32_t points[kMaxPoints];
};

/// The usual policy, and the optimistic one.
inline constexpr int kPolicies = 2;
/// Win, loss and no result.
inline constexpr int kOutcomes = 3;
/// Mean score, its deviation, lead, time left for variance, and short-term errors of the value and the score.
inline constexpr int kScoreOutputs = 6;

/// The heads' outputs before any softmax or scaling, for the player to move. Entries past the board's last
/// point mean nothing. A network with one policy gives it twice, and 0 for the score outputs that it lacks.
struct Logits {
  float outcomes[kOutcomes];
  float score[kScoreOutputs];
  float pass[kPolicies];
  float policy[kPolicies][kMaxPoints];
  float ownership[kMaxPoints];
};

}  // namespace warpfuse::go
