#include "linalg/ragged/cuda/attention.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "linalg/ragged/cuda/program.h"

namespace warpfuse::ragged {

float AttentionProblem::query_scale() const {
  return static_cast<float>(std::numbers::log2e / std::sqrt(key_size));
}

AttentionShape attention_shape(const cuda::Arch& arch, int sm_count, const AttentionProblem& problem,
                               int rows) {
  const int slabs = problem.key_slabs() + problem.value_slabs();
  const bool fills_gpu = int64_t{rows} * problem.query_heads >= 2 * 128 * sm_count;
  const bool is_tall = fills_gpu && slabs <= 3;
  AttentionShape shape{.key_slabs = problem.key_slabs(),
                       .value_slabs = problem.value_slabs(),
                       .warps = 4,
                       .strips = is_tall ? 2 : 1,
                       .keys = is_tall ? 48 : 64,
                       .blocks_per_sm = slabs == 2 ? 3 : 2};
  if (shape.shared_bytes() > arch.shared_bytes_each(shape.blocks_per_sm)) shape.keys = 32;
  return shape;
}

cuda::Program attention_program(const AttentionShape& shape) {
  const auto& [key_slabs, value_slabs, warps, strips, keys, blocks_per_sm] = shape;
  return make_program("attention", "attention_shape.h",
                      fmt::format("constexpr AttentionShape kShape{{{}, {}, {}, {}, {}, {}}};\n", key_slabs,
                                  value_slabs, warps, strips, keys, blocks_per_sm),
                      shape.shared_bytes());
}

Attention::Attention(cuda::Kernel kernel, const AttentionProblem& problem, const AttentionShape& shape,
                     int rows)
    : kernel_(std::move(kernel)), problem_(problem), shape_(shape), rows_(rows) {}

void Attention::launch(const Stream& stream, const Batch& batch, const char* input, char* output) const {
  const int blocks_per_head = ceil_div(problem_.max_points, shape_.queries());

  const auto work = [&] {
    const double channels = problem_.query_heads * (problem_.key_size + problem_.value_size);
    return cuda::KernelWork{.flops = 2 * channels * rows_ * problem_.max_points,
                            .bytes = 4 * channels * rows_};
  };
  kernel_.doing(work).launch(
      stream, int64_t{ceil_div(rows_, problem_.max_points)} * problem_.query_heads * blocks_per_head,
      shape_.threads(),
      AttentionArguments{batch, input, output, problem_.query_heads, problem_.key_heads, blocks_per_head});
}

}  // namespace warpfuse::ragged
