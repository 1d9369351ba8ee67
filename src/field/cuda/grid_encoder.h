#pragma once

#include "field/cuda/grid_plan.h"
#include "field/cuda/named_kernels.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

/// Launches a GridPlan's kernels.
class CudaGridEncoder {
 public:
  CudaGridEncoder(const Device& device, const GridPlan& plan);

  void encode(const Stream& stream, const EncodingArguments& encoding,
              const FeatureArguments& features) const;
  /// Of the `memory` that add_gradient() needs, which must be zero and is left fit for another call.
  int64_t sums_bytes() const;
  /// `d_tables` is the gradient of all the encoding's grids.
  void add_gradient(const Stream& stream, const EncodingArguments& encoding,
                    const FeatureArguments& d_features, float* d_tables, DeltaUnit unit, void* memory) const;

 private:
  /// Blocks of kGridThreads that each keep to one job, and to one SM's shared memory or L1.
  void launch_wide(std::string_view kernel, const Stream& stream, GridArguments arguments, int first_job,
                   int end_job, int n_levels) const;
  /// Many small blocks, which go through the levels in order.
  void launch_narrow(std::string_view kernel, const Stream& stream, GridArguments arguments, int first_level,
                     int64_t parts) const;
  /// Look-ups in the tables are left out, since they mostly stay in a cache.
  cuda::KernelWork work_of(const GridArguments& arguments, int n_levels) const;

  GridPlan plan_;
  int sm_count_;
  NamedKernels kernels_;
  Buffer<GridSlice> slices_;
};

}  // namespace warpfuse::field
