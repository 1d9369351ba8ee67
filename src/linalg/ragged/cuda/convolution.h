// Convolutions of ragged batches on a GPU, in fp16 with fp32 sums. Only Convolution needs the GPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "linalg/ragged/cuda/kernels/conv_shape.h"
#include "runtime/cuda/arch.h"
#include "runtime/cuda/kernel.h"

namespace warpfuse::ragged {

struct ConvProblem {
  /// Of the square window: 1, 3 or 5. The output is as large as the input, which has zeros all round.
  int size;
  /// Of any image.
  int max_width;
  int input_slabs;
  int sum_slabs;
  ConvEpilogue epilogue;

  bool operator==(const ConvProblem&) const = default;
};

/// `weights` is [tap][input][sum]. The places say which channel of the slabs each input and each sum is; the
/// other channels get zeros.
std::vector<uint16_t> pack_weights(const ConvProblem& problem, std::span<const float> weights,
                                   std::span<const int> input_places, std::span<const int> sum_places);

cuda::Program conv_program(const ConvShape& shape);

class Convolution {
 public:
  /// `kernel` is that of conv_program(shape), and will serve batches of up to `most_rows`.
  Convolution(cuda::Kernel kernel, const ConvProblem& problem, const ConvShape& shape, int most_rows,
              int sm_count);

  /// The arguments' numbers of slabs are filled in.
  void launch(const Stream& stream, ConvArguments arguments) const;

 private:
  cuda::Kernel kernel_;
  ConvProblem problem_;
  int threads_;
  int blocks_;
  cuda::KernelWork work_;
};

}  // namespace warpfuse::ragged
