// Rate-distortion theory for Gaussians: a component takes bits wherever its power is above a level that is
// common to all, and leaves that much error. Levels here are base-2 logarithms, and sums are for one fine
// cell.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "texture/encoder/spectrum.h"

namespace warpfuse::texture {

class WaterFilling {
 public:
  /// Of the first fine components. With `is_local`, one may take more bits in one patch than in another.
  WaterFilling(const Spectrum& spectrum, size_t components, bool is_local);

  double bits(double level) const;
  double error(double level) const;
  /// The error that coding a component saves, in bits at their price, less the bits that that takes.
  double worth(size_t component, double level) const;

  /// The lowest that takes no more bits, and leaves no less error.
  double level_for(double most_bits, double least_error, double lowest) const;

 private:
  static constexpr int kBins = 192;
  /// Of its powers, by quarters of an octave.
  using Shares = std::array<float, kBins>;

  std::vector<Shares> of_components_;
  Shares of_all_ = {};
};

}  // namespace warpfuse::texture
