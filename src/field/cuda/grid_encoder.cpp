#include "field/cuda/grid_encoder.h"

#include "field/limits.h"

namespace warpfuse::field {
namespace {

// Below this, moving whole levels through shared memory costs more than it saves (H100, config_hash.json).
constexpr int64_t kMinSamplesForShared = 1 << 13;
// The same for every grid, so that their exact sums can take turns in one place.
constexpr int64_t kSharesBytes = round_up<int64_t>(kMaxGridLevels * sizeof(float), kWorkspaceAlignment);

/// With so few samples in a block, hardly more than one level is in flight.
int64_t narrow_parts(const EncodingArguments& encoding) {
  return ceil_div<int64_t>(encoding.input.rows(), kGridL2Threads / 2);
}

}  // namespace

CudaGridEncoder::CudaGridEncoder(const Device& device, const GridPlan& plan)
    : plan_(plan), sm_count_(device.gpu().info().sm_count), kernels_(device, plan.programs) {
  const Stream stream(device);
  slices_ = Buffer<GridSlice>(stream, plan.slices, "the grid's levels");
}

int64_t CudaGridEncoder::sums_bytes() const {
  return kernels_.has("scatter_exactly") ? kSharesBytes + round_up(8 * plan_.n_params, kWorkspaceAlignment)
                                         : 0;
}

void CudaGridEncoder::encode(const Stream& stream, const EncodingArguments& encoding,
                             const FeatureArguments& features) const {
  const GridArguments arguments{.encoding = encoding, .features = features};
  const bool is_large = encoding.input.rows() >= kMinSamplesForShared;
  const int in_shared = is_large ? plan_.levels_gathered_in_shared : 0;
  const int in_l1 = is_large ? plan_.levels_cached_in_l1 : 0;
  launch_wide("gather_in_shared", stream, arguments, 0, in_shared, in_shared);
  launch_wide("gather_in_l1", stream, arguments, in_shared, in_l1, in_l1 - in_shared);
  launch_narrow("gather_in_l2", stream, arguments, in_l1, narrow_parts(encoding));
}

void CudaGridEncoder::add_gradient(const Stream& stream, const EncodingArguments& encoding,
                                   const FeatureArguments& d_features, float* d_tables, DeltaUnit unit,
                                   void* memory) const {
  const bool is_exact = sums_bytes() > 0;
  const GridArguments arguments{
      .encoding = encoding,
      .features = d_features,
      .slices = slices_.data(),
      .d_table = d_tables + plan_.first_param,
      .unit = unit,
      .largest_shares = static_cast<float*>(memory),
      .exact_sums = is_exact ? static_cast<int64_t*>(memory) + kSharesBytes / 8 : nullptr};
  const int64_t parts = narrow_parts(encoding);
  if (is_exact) {
    zero_memory(stream, memory, kSharesBytes);
    launch_narrow("measure_shares", stream, arguments, 0, std::min<int64_t>(parts, sm_count_));
  }
  const bool is_large = encoding.input.rows() >= kMinSamplesForShared;
  if (is_large)
    launch_wide("scatter_in_shared", stream, arguments, 0, static_cast<int>(slices_.size()),
                plan_.levels_scattered_in_shared);
  launch_narrow(is_exact ? "scatter_exactly" : "scatter_in_l2", stream, arguments,
                is_large ? plan_.levels_scattered_in_shared : 0, parts);
  if (is_exact) launch_narrow("round_exact_sums", stream, arguments, 0, sm_count_);
}

void CudaGridEncoder::launch_wide(std::string_view kernel, const Stream& stream, GridArguments arguments,
                                  int first_job, int end_job, int n_levels) const {
  const int jobs = end_job - first_job;
  if (jobs == 0) return;
  arguments.first_job = first_job;
  arguments.parts = parts_to_fill_waves(jobs, sm_count_);
  kernels_[kernel]
      .doing([&] { return work_of(arguments, n_levels); })
      .launch(stream, int64_t{jobs} * arguments.parts, kGridThreads, arguments);
}

void CudaGridEncoder::launch_narrow(std::string_view kernel, const Stream& stream, GridArguments arguments,
                                    int first_level, int64_t parts) const {
  if (first_level == plan_.n_levels) return;
  arguments.first_job = first_level;
  arguments.parts = static_cast<int>(parts);
  const int n_levels = plan_.n_levels - first_level;
  kernels_[kernel]
      .doing([&] { return work_of(arguments, n_levels); })
      .launch(stream, n_levels * parts, kGridL2Threads, arguments);
}

cuda::KernelWork CudaGridEncoder::work_of(const GridArguments& arguments, int n_levels) const {
  return {.bytes = static_cast<double>(arguments.encoding.input.rows() *
                                       (plan_.input_bytes + n_levels * plan_.level_bytes))};
}

}  // namespace warpfuse::field
