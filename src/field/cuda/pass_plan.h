// Everything about one trip through a model that can be settled with no GPU: its kernels and its workspace.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "field/cuda/encoder.h"

namespace warpfuse::field {

struct PassKind {
  bool is_training = false;
  /// In training, nothing means that the caller gives the outputs' gradients.
  std::optional<Loss> loss;
  bool input_gradient = false;

  auto operator<=>(const PassKind&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// The workspace has a slot for the encoding's features, and numbered slots for hidden activations.
inline constexpr int kFeatureSlot = -1;

struct Step {
  SegmentPlan segment;
  cuda::Program program;
  int input_slot;
  int output_slot;
  /// The fewest samples worth a block of their own.
  int block_samples;
  bool last_first = false;
};

struct PassPlan {
  PassPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind);

  /// In launch order, with the encoding computed inside the first segment. Empty if it is too large for that.
  std::vector<Step> fused;
  /// The same for a grid whose features are gathered level by level beforehand. Empty for other encodings.
  std::vector<Step> gathered;
  CudaEncoder::Needs encoder;

  /// Each slot holds this many samples, and a larger batch is cut into chunks.
  int64_t chunk_samples = 0;
  int feature_cols = 0;
  int hidden_slots = 0;
};

}  // namespace warpfuse::field
