#include "go/config/reporting.h"

#include <algorithm>

namespace warpfuse::go {

std::span<const VariationStep> shown_steps(const Position& root, Cleanup cleanup,
                                           std::span<const VariationStep> steps) {
  if (cleanup == Cleanup::kPlayed || root.is_last_phase() ||
      std::ranges::count(steps, kPass, &VariationStep::point) == 0)
    return steps;
  Position position = root;
  size_t count = 0;
  while (count < steps.size() && position.phase() == root.phase() && position.is_playable(steps[count].point))
    position.play(steps[count++].point);
  return steps.first(count);
}

}  // namespace warpfuse::go
