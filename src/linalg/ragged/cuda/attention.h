// Attention among the points of each image of a ragged batch, on a GPU. Only Attention needs the GPU.
#pragma once

#include "linalg/ragged/cuda/kernels/attention_shape.h"
#include "runtime/cuda/arch.h"
#include "runtime/cuda/kernel.h"

namespace warpfuse::ragged {

inline constexpr int kMaxHeadSize = 4 * kSlabChannels;

/// softmax(q k^T / sqrt(key_size)) v. In tensors each head is padded with zeros to whole slabs.
struct AttentionProblem {
  int query_heads;
  int key_heads;
  int key_size;
  int value_size;
  /// Of any image.
  int max_points;

  /// The kernel takes queries that are multiplied by this, which costs nothing if it is in their weights.
  float query_scale() const;
  int key_slabs() const { return ceil_div(key_size, kSlabChannels); }
  int value_slabs() const { return ceil_div(value_size, kSlabChannels); }
};

/// For a batch of `rows`.
AttentionShape attention_shape(const cuda::Arch& arch, int sm_count, const AttentionProblem& problem,
                               int rows);

cuda::Program attention_program(const AttentionShape& shape);

class Attention {
 public:
  /// `kernel` is that of attention_program(shape). It serves any batch, and best one of about `rows`.
  Attention(cuda::Kernel kernel, const AttentionProblem& problem, const AttentionShape& shape, int rows);

  /// `input` has the heads' queries, then their keys, then their values.
  void launch(const Stream& stream, const Batch& batch, const char* input, char* output) const;

 private:
  cuda::Kernel kernel_;
  AttentionProblem problem_;
  AttentionShape shape_;
  int rows_;
};

}  // namespace warpfuse::ragged
