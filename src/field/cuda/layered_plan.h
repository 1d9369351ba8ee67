// The kernels and the workspace of a trip through a model one layer at a time, in fp32.
#pragma once

#include <vector>

#include "field/cuda/encoder_plan.h"
#include "field/cuda/pass_kind.h"
#include "field/layout.h"

namespace warpfuse::field {

struct LayeredPlan {
  LayeredPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind);

  std::vector<cuda::Program> all_programs() const;

  // The workspace is a matrix with a row for each feature and neuron, and the features come first. These give
  // a layer's first row. In inference, hidden layers keep no sums, and take turns at two places.
  int64_t sums_row(int layer) const;
  int64_t activations_row(int layer) const;
  int64_t n_rows() const;

  int floats_per_number() const { return kind.is_second_order ? 2 : 1; }
  int64_t chunk_samples() const;

  PassKind kind;
  EncodingFormat format;
  EncoderPlan encoder;
  int feature_rows;
  /// The last has no rows of padding.
  std::vector<Layer> layers;
  bool has_biases = false;
  std::vector<cuda::Program> programs;
};

}  // namespace warpfuse::field
