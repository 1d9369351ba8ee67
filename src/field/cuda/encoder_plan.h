// An encoding as kernels of its own, apart from any network.
#pragma once

#include <vector>

#include "field/cuda/grid_plan.h"

namespace warpfuse::field {

struct EncoderPlan {
  /// The most samples in one call.
  static constexpr int64_t kMaxChunk = 1 << 20;

  EncoderPlan(const EncodingLayout& layout, const EncodingFormat& format, const cuda::Arch& arch,
              const EncodingNeeds& needs);

  /// Those of the grids too.
  std::vector<cuda::Program> all_programs() const;

  std::vector<GridPlan> grids;
  /// "encode" and "encode_backward", if they have anything to do.
  std::vector<cuda::Program> programs;
};

}  // namespace warpfuse::field
