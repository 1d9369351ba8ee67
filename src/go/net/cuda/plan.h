// Which kernels run a network on a GPU, at each size of batch. Needs no GPU.
#pragma once

#include <variant>
#include <vector>

#include "go/net/cuda/layout.h"

namespace warpfuse::go {

struct PlannedStep {
  /// An index into GpuPlan::programs.
  int program;
  std::variant<std::monostate, ragged::ConvShape, ragged::AttentionShape> shape;
};

/// Batches of up to `rows`, and more than the class before, share tilings and a graph.
struct SizeClass {
  int rows;
  std::vector<PlannedStep> steps;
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
