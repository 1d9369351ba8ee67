// What the reader and the writer of model files share.
#pragma once

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

inline constexpr int kModelFormatVersion = 1;

/// Calls `visit(key, member)` for each member that the pattern's kind reads.
template <class Pattern, class Visit>
void visit_pattern_keys(Pattern& pattern, Visit visit) {
  using Kind = ConnectionPattern::Kind;
  switch (pattern.kind) {
    case Kind::kFull: visit("SelfCon", pattern.connects_self); break;
    case Kind::kOneToOne:
    case Kind::kPoolOneToOne:
      visit(pattern.kind == Kind::kOneToOne ? "NCons" : "NPools", pattern.count);
      visit("SendStart", pattern.first_sender);
      visit("RecvStart", pattern.first_receiver);
      break;
    case Kind::kPoolTile:
      visit("Size.Y", pattern.size[0]);
      visit("Size.X", pattern.size[1]);
      visit("Skip.Y", pattern.skip[0]);
      visit("Skip.X", pattern.skip[1]);
      visit("Start.Y", pattern.start[0]);
      visit("Start.X", pattern.start[1]);
      visit("Wrap", pattern.wraps);
      visit("Recip", pattern.is_reciprocal);
      break;
    case Kind::kUniformRandom:
      visit("PCon", pattern.share);
      visit("SelfCon", pattern.connects_self);
      visit("Recip", pattern.is_reciprocal);
      visit("RandSeed", pattern.seed);
      break;
    case Kind::kBlaNovel:
    case Kind::kListed: break;
  }
}

}  // namespace warpfuse::spike
