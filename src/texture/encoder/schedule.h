// What changes from step to step. Training has three phases. With noise in the place of rounding, the
// quantisers find their sizes. Then they are fixed, and the rounding hardens. Last, the latents are rounded
// and only the network moves.
#pragma once

#include "texture/formulas/training.h"
#include "warpfuse/texture/compress.h"

namespace warpfuse::texture {

struct Recipe;

class Schedule {
 public:
  /// `step_size` is the quantisers' first, in the network's outputs.
  Schedule(const Options& options, int64_t steps, int patches, int batch, bool is_fixed_rate,
           double step_size);

  int64_t steps() const { return steps_; }
  /// The first steps of the second and third phases.
  int64_t hardening() const { return hardening_; }
  int64_t freezing() const { return freezing_; }
  /// Between revisions of the controls.
  int64_t round() const { return round_; }
  /// How far the second phase has come, from 0 to 1.
  double hardness(int64_t step) const;

  /// `price` is as in Step.
  Step at(int64_t step, float price) const;

 private:
  const Recipe& recipe_;
  uint64_t seed_;
  int64_t steps_;
  int64_t hardening_;
  int64_t freezing_;
  int64_t round_;
  int patches_;
  /// With the learning rates at their highest.
  Step peak_;
};

}  // namespace warpfuse::texture
