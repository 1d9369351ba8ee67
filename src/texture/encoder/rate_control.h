// Steers training to its size, by revising the quantisers and the price of a bit between rounds of steps.
#pragma once

#include <memory>

#include "texture/encoder/design.h"
#include "texture/encoder/trainer_backend.h"
#include "texture/format/latents.h"

namespace warpfuse::texture {

/// What was seen in a round.
struct Round {
  /// How far the first phase and the second have come, from 0 to 1.
  double settling;
  double hardness;

  /// As in Tallies, for one pass over all latents.
  std::array<double, kMaxInputs> coarseness;
  std::array<double, kMaxInputs> fineness;
  /// The share of the latents that had a turn.
  double pace;
};

class RateControl {
 public:
  virtual ~RateControl() = default;

  virtual void revise(const Round& round) = 0;
  /// Freezes the back end's latents so that they fit the design's bits.
  virtual PackedLatents finish() = 0;

  /// What the latents would take now.
  virtual double bits() const = 0;
  /// As in Step.
  virtual float price() const = 0;
  const Quantiser& quantiser(int feature) const { return controls_->quantisers[feature]; }

 protected:
  void scale_gain(int feature, double factor);
  /// Moves a feature's gain toward where its coarseness and fineness balance.
  void balance_gain(int feature, const Round& round, double fineness);

  std::unique_ptr<Controls> controls_ = std::make_unique<Controls>();
};

struct RateProblem {
  TrainerBackend& backend;
  const Geometry& geometry;
  const Design& design;
  const Start& start;
  /// The size of the quantisers' steps that the schedule scales by.
  double step_size;
  int threads;
};

// Both give the back end its first controls.
std::unique_ptr<RateControl> make_fixed_rate(const RateProblem& problem);
std::unique_ptr<RateControl> make_variable_rate(const RateProblem& problem);

}  // namespace warpfuse::texture
