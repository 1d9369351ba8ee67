#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "field/cuda/grid_plan.h"
#include "runtime/cuda/kernel.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

/// Kernels move parameters and their gradients 16 bytes at a time. Throws ShapeError if `array` does not
/// allow it.
void require_vector_aligned(std::string_view name, const float* array);

/// An encoding as kernels of its own, apart from any network. A call takes at most kMaxChunk samples.
class CudaEncoder {
 public:
  static constexpr int64_t kMaxChunk = 1 << 20;

  /// What a pass over the batch needs of it.
  struct Needs {
    bool features = false;
    bool table_gradient = false;
    bool input_gradient = false;
  };

  CudaEncoder(const Device& device, const EncodingLayout& layout, Owner owner);

  static std::vector<cuda::Program> programs(const EncodingLayout& layout, Owner owner,
                                             const cuda::Arch& arch, const Needs& needs);
  /// Must precede the calls that `needs` names. Compiles `alongside` at the same time, and returns its
  /// kernels.
  std::vector<cuda::Kernel> load(const Needs& needs, std::vector<cuda::Program> alongside = {});

  EncodingArguments arguments(const void* table, MatrixView<const float> input) const;

  void encode(const Stream& stream, const EncodingArguments& encoding,
              const FeatureArguments& features) const;
  /// Adds `scale` times the gradient to `d_table`.
  void add_table_gradient(const Stream& stream, const EncodingArguments& encoding,
                          const FeatureArguments& d_features, float* d_table, float scale) const;
  void input_gradient(const Stream& stream, const EncodingArguments& encoding,
                      const FeatureArguments& d_features, MatrixView<float> d_input) const;

 private:
  /// Blocks of kGridThreads that each keep to one job, and to one SM's shared memory or L1.
  void launch_wide(const char* kernel, const Stream& stream, GridArguments arguments, int first_job,
                   int end_job) const;
  /// Many small blocks, which go through the levels in order.
  void launch_narrow(const char* kernel, const Stream& stream, GridArguments arguments,
                     int first_level) const;

  Device device_;
  const EncodingLayout& layout_;
  Owner owner_;
  std::optional<GridPlan> grid_;
  Buffer<GridLevel> levels_;
  Buffer<GridSlice> slices_;
  std::map<std::string, cuda::Kernel, std::less<>> kernels_;
};

}  // namespace warpfuse::field
