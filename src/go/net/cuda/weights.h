// A network's weights on a GPU, as its kernels' arguments. Only the addresses of a lane's memory are missing.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "go/net/cuda/kernels/arguments.h"
#include "go/net/cuda/layout.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::go {

struct GpuConvolve {
  ragged::ConvProblem problem;
  ragged::ConvArguments arguments;
  Tensor input;
  std::optional<Tensor> residual;
  std::optional<Tensor> raw;
  std::optional<Tensor> activated;
};

struct GpuPool {
  Tensor input;
  GpuDense to_bias;
};

struct GpuNormalize {
  NormalizeArguments arguments;
  Tensor input;
  Tensor output;
};

using GpuStep = std::variant<GpuConvolve, GpuPool, Attend, GpuNormalize>;

struct GpuWeights {
  GpuWeights(const Device& device, const Dataflow& dataflow);

  Tensor planes;
  GpuDense global_bias;
  std::vector<GpuStep> steps;
  Tensor heads_input;
  HeadsArguments heads;
  std::vector<RawBuffer> memory;
};

}  // namespace warpfuse::go
