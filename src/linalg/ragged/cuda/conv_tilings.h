// The ways to cut a convolution into tiles, and the choice among them. Needs no GPU.
#pragma once

#include <string>
#include <vector>

#include "linalg/ragged/cuda/convolution.h"

namespace warpfuse::ragged {

/// All that fit the registers and shared memory. There is always one.
std::vector<ConvShape> conv_shapes(const cuda::Arch& arch, const ConvProblem& problem);

/// For each size of batch, in `rows`, one that is forecast to be about the fastest. Since each shape has to
/// be compiled, sizes share one where that adds no more than `accepted_loss` of their time.
std::vector<ConvShape> choose_conv_shapes(const cuda::Arch& arch, int sm_count, const ConvProblem& problem,
                                          std::span<const int> rows, double accepted_loss);

int tile_count(const ConvProblem& problem, const ConvShape& shape, int rows);
int block_count(const ConvProblem& problem, const ConvShape& shape, int rows, int sm_count);

/// Such as "128x256x64 warps=8 stages=5+2 blocks=1 splits=2".
std::string to_string(const ConvShape& shape);

}  // namespace warpfuse::ragged
