#pragma once

#include <vector>

#include "field/any_matrix.h"
#include "field/cuda/encoder_plan.h"
#include "field/cuda/grid_encoder.h"

namespace warpfuse::field {

/// Launches an EncoderPlan's kernels.
class CudaEncoder {
 public:
  CudaEncoder(const Device& device, const EncoderPlan& plan);

  void encode(const Stream& stream, const EncodingArguments& encoding,
              const FeatureArguments& features) const;
  /// As in CudaGridEncoder.
  int64_t sums_bytes() const;
  /// Adds to `d_tables` and overwrites `d_input`, unless they are null. The operands of reductions must still
  /// be where encode() left them.
  void backward(const Stream& stream, const EncodingArguments& encoding, const FeatureArguments& d_features,
                DeltaUnit unit, float* d_tables, const AnyMatrix& d_input, void* memory) const;

 private:
  NamedKernels kernels_;
  std::vector<CudaGridEncoder> grids_;
};

}  // namespace warpfuse::field
