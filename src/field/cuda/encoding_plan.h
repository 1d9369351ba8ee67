// The kernels and the workspace of a trip through an encoding that has no network.
#pragma once

#include <vector>

#include "field/cuda/encoder_plan.h"
#include "field/layout.h"

namespace warpfuse::field {

/// Its features pass through the workspace, since a grid is fastest level by level and a caller wants rows.
struct EncodingPlan {
  EncodingPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind);

  std::vector<cuda::Program> all_programs() const;

  EncodingFormat format;
  EncoderPlan encoder;
  /// "write_features" and "read_gradients".
  std::vector<cuda::Program> programs;
  int64_t sample_bytes;
  int64_t chunk_samples;
};

}  // namespace warpfuse::field
