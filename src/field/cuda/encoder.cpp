#include "field/cuda/encoder.h"

namespace warpfuse::field {
namespace {

int64_t sample_blocks(const EncodingArguments& encoding) {
  return ceil_div<int64_t>(encoding.input.rows(), kElementwiseThreads);
}

}  // namespace

CudaEncoder::CudaEncoder(const Device& device, const EncoderPlan& plan) : kernels_(device, plan.programs) {
  for (const GridPlan& grid : plan.grids) grids_.emplace_back(device, grid);
}

void CudaEncoder::encode(const Stream& stream, const EncodingArguments& encoding,
                         const FeatureArguments& features) const {
  for (const CudaGridEncoder& grid : grids_) grid.encode(stream, encoding, features);
  if (!kernels_.has("encode")) return;
  kernels_["encode"].launch(stream, sample_blocks(encoding), kElementwiseThreads, encoding, features);
}

int64_t CudaEncoder::sums_bytes() const {
  int64_t bytes = 0;
  for (const CudaGridEncoder& grid : grids_) bytes = std::max(bytes, grid.sums_bytes());
  return bytes;
}

void CudaEncoder::backward(const Stream& stream, const EncodingArguments& encoding,
                           const FeatureArguments& d_features, DeltaUnit unit, float* d_tables,
                           const AnyMatrix& d_input, void* memory) const {
  if (kernels_.has("encode_backward")) {
    kernels_["encode_backward"].launch(stream, sample_blocks(encoding), kElementwiseThreads, encoding,
                                       d_features, d_input.as<InputElement>(), unit);
  }
  if (d_tables == nullptr) return;
  for (const CudaGridEncoder& grid : grids_)
    grid.add_gradient(stream, encoding, d_features, d_tables, unit, memory);
}

}  // namespace warpfuse::field
