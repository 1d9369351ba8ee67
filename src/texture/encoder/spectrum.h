// The linear transform that training starts from. The coarse grid takes the principal components of the means
// round its cells. What is left is split by the principal axes of the channels, and each of those by the
// principal shapes of the 4 x 4 texels round a fine cell. All is in the units of the network's outputs.
#pragma once

#include <span>
#include <vector>

#include "texture/encoder/principal_axes.h"
#include "texture/encoder/targets.h"

namespace warpfuse::texture {

struct Component {
  /// Both have a length of 1.
  Axis channels;
  Axis shape;
  /// The mean square of its coefficients: in all of a sample of patches, and in each.
  float power = 0;
  std::vector<float> local_powers;
};

class Spectrum {
 public:
  /// The arguments outlive it.
  Spectrum(const Geometry& geometry, const Targets& targets, int channels, int threads);

  /// With no shapes, and with coefficients that are values at the cells.
  std::vector<Component> coarse;
  std::vector<Component> fine;
  /// Of all patches, what each of the sample stands for.
  std::vector<float> shares;

  /// The coefficients of the coarse components and the first fine ones, each times its feature's factor.
  LargeArray<float> latents(Shape shape, std::span<const float> factors) const;

 private:
  /// Returns how much each patch varies.
  std::vector<float> fit_coarse_grid();
  std::vector<int> choose_sample(const std::vector<float>& contrasts);
  void find_fine_components(const std::vector<int>& patches);
  /// A row for each of the patch's cells, with all channels of one texel after another.
  void residuals(const Patch& patch, float* rows) const;
  /// A column for each of the first fine components, padded to `cols`.
  std::vector<float> basis(int count, int cols) const;
  int dimensions() const { return kBlockTexels * channels_; }

  const Geometry& geometry_;
  const Targets& targets_;
  int channels_;
  int threads_;
  /// At each coarse cell.
  std::vector<std::array<float, kCoarseFeatures>> coarse_values_;
};

}  // namespace warpfuse::texture
