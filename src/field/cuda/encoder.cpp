#include "field/cuda/encoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/cuda/gpu.h"

namespace warpfuse::field {
namespace {

// Below this, moving whole levels through shared memory costs more than it saves (H100, config_hash.json).
constexpr int64_t kMinSamplesForShared = 1 << 13;
// With so few in a block, hardly more than one level is in flight.
constexpr int kNarrowSamples = kGridL2Threads / 2;

}  // namespace

void require_vector_aligned(std::string_view name, const float* array) {
  if (const uint64_t excess = cuda::address_of(array) % 16; excess != 0) {
    throw ShapeError(fmt::format("on a GPU, {} must start at a multiple of 16 bytes, but starts {} past one",
                                 name, excess));
  }
}

CudaEncoder::CudaEncoder(const Device& device, const EncodingLayout& layout, Owner owner)
    : device_(device), layout_(layout), owner_(owner) {
  if (layout.parts[0].grid() == nullptr) return;
  const Stream stream(device);
  grid_.emplace(layout, owner, device.gpu().arch());
  levels_ = Buffer<GridLevel>(stream, layout.parts[0].levels, "the grid's levels");
  slices_ = Buffer<GridSlice>(stream, grid_->slices, "the grid's levels");
}

std::vector<cuda::Program> CudaEncoder::programs(const EncodingLayout& layout, Owner owner,
                                                 const cuda::Arch& arch, const Needs& needs) {
  const std::string definitions = encoding_definitions(layout, owner);
  std::vector<cuda::Program> programs;
  const auto add = [&](bool wanted, const char* kernel, const char* file, int shared_bytes = 0) {
    if (wanted) programs.push_back(make_program(kernel, file, definitions, shared_bytes));
  };
  add(needs.input_gradient, "input_gradient", "input_gradient.cu");
  if (layout.parts[0].grid() == nullptr) {
    add(needs.features, "encode", "encode.cu");
  } else {
    const GridPlan plan(layout, owner, arch);
    add(needs.features, "gather_in_shared", "grid_levels.cu", plan.gather_shared_bytes);
    add(needs.features, "gather_in_l1", "grid_levels.cu");
    add(needs.features, "gather_in_l2", "grid_levels.cu");
    add(needs.table_gradient, "scatter_in_shared", "grid_levels.cu", plan.scatter_shared_bytes);
    add(needs.table_gradient, "scatter_in_l2", "grid_levels.cu");
  }
  return programs;
}

std::vector<cuda::Kernel> CudaEncoder::load(const Needs& needs, std::vector<cuda::Program> alongside) {
  const size_t n_alongside = alongside.size();
  std::vector<cuda::Program> all = std::move(alongside);
  std::ranges::move(programs(layout_, owner_, device_.gpu().arch(), needs), std::back_inserter(all));
  std::vector<cuda::Kernel> kernels = device_.gpu().load(all);
  for (size_t i = n_alongside; i < all.size(); ++i) kernels_[all[i].name] = kernels[i];
  kernels.resize(n_alongside);
  return kernels;
}

EncodingArguments CudaEncoder::arguments(const void* table, MatrixView<const float> input) const {
  const auto* identity = std::get_if<IdentityConfig>(&layout_.parts[0].config);
  const auto [scale, offset] = identity != nullptr ? *identity : IdentityConfig{};
  return {input, table, levels_.data(), scale, offset};
}

void CudaEncoder::encode(const Stream& stream, const EncodingArguments& encoding,
                         const FeatureArguments& features) const {
  const int64_t n_samples = encoding.input.rows();
  if (!grid_) {
    const int64_t blocks = ceil_div<int64_t>(n_samples * layout_.n_features, kElementwiseThreads);
    return kernels_.at("encode").launch(stream, blocks, kElementwiseThreads, encoding, features);
  }
  const GridArguments arguments{.encoding = encoding, .features = features};
  const bool is_large = n_samples >= kMinSamplesForShared;
  const int in_shared = is_large ? grid_->levels_gathered_in_shared : 0;
  const int in_l1 = is_large ? grid_->levels_cached_in_l1 : 0;
  launch_wide("gather_in_shared", stream, arguments, 0, in_shared);
  launch_wide("gather_in_l1", stream, arguments, in_shared, in_l1);
  launch_narrow("gather_in_l2", stream, arguments, in_l1);
}

void CudaEncoder::add_table_gradient(const Stream& stream, const EncodingArguments& encoding,
                                     const FeatureArguments& d_features, float* d_table, float scale) const {
  if (!grid_) return;
  const GridArguments arguments{.encoding = encoding,
                                .features = d_features,
                                .slices = slices_.data(),
                                .d_table = d_table,
                                .scale = scale};
  const bool is_large = encoding.input.rows() >= kMinSamplesForShared;
  if (is_large) launch_wide("scatter_in_shared", stream, arguments, 0, static_cast<int>(slices_.size()));
  launch_narrow("scatter_in_l2", stream, arguments, is_large ? grid_->levels_scattered_in_shared : 0);
}

void CudaEncoder::input_gradient(const Stream& stream, const EncodingArguments& encoding,
                                 const FeatureArguments& d_features, MatrixView<float> d_input) const {
  const int64_t blocks = ceil_div<int64_t>(d_input.rows(), kElementwiseThreads);
  kernels_.at("input_gradient").launch(stream, blocks, kElementwiseThreads, encoding, d_features, d_input);
}

void CudaEncoder::launch_wide(const char* kernel, const Stream& stream, GridArguments arguments,
                              int first_job, int end_job) const {
  const int jobs = end_job - first_job;
  if (jobs == 0) return;
  arguments.first_job = first_job;
  arguments.parts = parts_to_fill_waves(jobs, device_.gpu().info().sm_count);
  kernels_.at(kernel).launch(stream, int64_t{jobs} * arguments.parts, kGridThreads, arguments);
}

void CudaEncoder::launch_narrow(const char* kernel, const Stream& stream, GridArguments arguments,
                                int first_level) const {
  const int64_t levels = levels_.size() - first_level;
  if (levels == 0) return;
  arguments.first_job = first_level;
  arguments.parts = ceil_div(static_cast<int>(arguments.encoding.input.rows()), kNarrowSamples);
  kernels_.at(kernel).launch(stream, levels * arguments.parts, kGridL2Threads, arguments);
}

}  // namespace warpfuse::field
