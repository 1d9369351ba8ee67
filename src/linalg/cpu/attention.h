// Attention among a few hundred points, whose keys and values fit in one core's cache.
#pragma once

#include <cstdint>

#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::linalg {

/// Each matrix has a contiguous row for each point. There may be fewer queries than keys, or more.
struct AttentionHead {
  MatrixView<const float> queries;
  MatrixView<const float> keys;
  MatrixView<const float> values;
  MatrixView<float> output;
};

int64_t attention_scratch_floats(int64_t keys, int64_t key_size, int64_t value_size);

/// output = softmax(queries keys^T / sqrt(key size)) values, on the calling thread. A query's result does not
/// depend on the other queries. `scratch` is fastest when aligned to a cache line.
void attend(const AttentionHead& head, float* scratch);

}  // namespace warpfuse::linalg
