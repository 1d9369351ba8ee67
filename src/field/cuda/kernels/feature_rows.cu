// Between an encoding's features, as its kernels keep them, and the caller's matrix. A thread moves eight
// columns of one sample. A warp so takes 16 samples by 16 columns, which is whole sectors on both sides.
// Generated before this file: Features; kCols.

namespace warpfuse::field {

using Number = Features::Number;
using Octet = Packed<OutputElement, 8>;

/// Calls `visit(sample, first_col, count, octet)`, where `octet` is null unless one access can move all
/// eight.
template <class T, class Visit>
WARPFUSE_INLINE void for_my_octet(const MatrixView<T>& matrix, Visit&& visit) {
  constexpr uint32_t kOctets = ceil_div(kCols, 8);
  allow_next_kernel();
  await_earlier_kernels();
  const uint32_t thread = blockIdx.x * kElementwiseThreads + threadIdx.x;
  const int sample = thread / (16 * kOctets) * 16 + thread % 16, first_col = thread / 16 % kOctets * 8;
  if (sample >= matrix.rows()) return;
  const int count = kCols % 8 == 0 ? 8 : min(8, kCols - first_col);
  const auto address = reinterpret_cast<uint64_t>(&matrix(sample, first_col));
  const bool is_whole = count == 8 && matrix.stride[1] == 1 && address % alignof(Octet) == 0;
  visit(sample, first_col, count, is_whole ? reinterpret_cast<Octet*>(address) : nullptr);
}

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    write_features(const FeatureArguments memory, const MatrixView<OutputElement> output) {
  for_my_octet(output, [&](int sample, int first_col, int count, Octet* whole) {
    Number numbers[8];
    Features(memory).load(numbers, sample, first_col);
    Octet octet;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      octet.value[i] = highest_order(numbers[i]);
      if (whole == nullptr && i < count) output(sample, first_col + i) = octet.value[i];
    }
    if (whole != nullptr) *whole = octet;
  });
}

extern "C" __global__ void __launch_bounds__(kElementwiseThreads)
    read_gradients(const FeatureArguments memory, const MatrixView<const OutputElement> d_output) {
  for_my_octet(d_output, [&](int sample, int first_col, int count, const Octet* whole) {
    const Features d_features(memory);
    Number numbers[8];
    if (count < 8) d_features.load(numbers, sample, first_col);  // the operands of reductions follow
    Octet octet;
    if (whole != nullptr) octet = *whole;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (i >= count) break;
      numbers[i] = static_cast<float>(whole != nullptr ? octet.value[i] : d_output(sample, first_col + i));
    }
    d_features.store(numbers, sample, first_col);
  });
}

}  // namespace warpfuse::field
