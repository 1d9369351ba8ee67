// The entropy model while it is learned. A census puts each cell in its cheapest class, and the classes then
// follow their cells: expectation-maximisation for a mixture, with hard assignments.
#pragma once

#include <span>

#include "texture/format/entropy_model.h"
#include "texture/formulas/training.h"

namespace warpfuse::texture {

class Prior {
 public:
  /// The classes start as a range of multiples of each feature's root mean square, given in steps.
  Prior(Shape shape, std::array<int, kGrids> classes, std::span<const float> sizes);

  /// With `refills`, a class that has lost its cells starts again beside the costliest.
  void fit(const Census& census, bool refills);
  void write_costs(Controls& controls) const;

  // These are of the last census.
  const EntropyModel& model() const { return model_; }
  /// With the model's own, but not those of the tiles.
  double bits() const { return bits_; }
  /// How many more those are for steps smaller by a factor of e: for a feature, and for all.
  double bits_per_gain(int feature) const { return bits_per_gain_[feature]; }
  double bits_per_gain() const;

 private:
  using TokenCounts = std::array<uint32_t, kTokens>;

  void refill_a_class(const std::array<uint32_t, kMaxClasses>& cells,
                      const std::array<double, kMaxClasses>& loads);

  Shape shape_;
  EntropyModel model_;
  double bits_ = 0;
  std::array<double, kMaxInputs> bits_per_gain_ = {};

  // What the next census goes by.
  std::vector<unsigned char> choices_;
  std::array<TokenCounts, kTokenDistributions> tokens_ = {};
  std::array<std::array<std::array<uint32_t, kMaxClasses>, kClassContexts>, kGrids> successions_ = {};
  uint64_t draws_ = 0;
};

}  // namespace warpfuse::texture
