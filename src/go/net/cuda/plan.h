// Which kernels run a network on a GPU, at each size of batch. Needs no GPU.
#pragma once

#include <variant>
#include <vector>

#include "go/net/dataflow.h"
#include "linalg/ragged/cuda/attention.h"
#include "linalg/ragged/cuda/convolution.h"

namespace warpfuse::go {

/// Where each of a tensor's channels is among its slabs.
using Places = std::vector<int>;

struct ConvLayout {
  ragged::ConvProblem problem;
  Places inputs;
  Places sums;
};

/// The channels of `heads.input`, whose parts each start at an octet.
struct HeadsLayout {
  explicit HeadsLayout(const Heads& heads);

  Places places;
  int pooled_octet;
  int value_octet;
};

/// Of the step at `index`, which is a Convolve.
ConvLayout conv_layout(const Dataflow& dataflow, size_t index);
ragged::AttentionProblem attention_problem(const HeadLayout& heads);

/// Batches of up to `rows`, and more than the class before, share tilings and a graph.
struct SizeClass {
  int rows;
  /// For each step, if it has a choice.
  std::vector<std::variant<std::monostate, ragged::ConvShape, ragged::AttentionShape>> shapes;
  /// For each step, an index into GpuPlan::programs.
  std::vector<int> programs;
};

struct GpuPlan {
  /// Throws DeviceError if the network's pooling or heads are too wide for a block.
  GpuPlan(const cuda::Arch& arch, int sm_count, const Dataflow& dataflow, int max_batch);

  /// Smallest first.
  std::vector<SizeClass> classes;
  /// No two are the same.
  std::vector<cuda::Program> programs;
  int unpack_program;
  int heads_program;

  /// For each of the dataflow's buffers.
  std::vector<int> buffer_slabs;
  /// In floats, from one board's bias to the next.
  int bias_stride = 0;
};

}  // namespace warpfuse::go
