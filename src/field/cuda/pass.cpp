#include "field/cuda/pass.h"

#include <fmt/core.h>

#include "field/cuda/chunks.h"
#include "runtime/cuda/driver.h"

namespace warpfuse::field {

Batch Batch::of(const BackwardCall& call) {
  require_vector_aligned("d_params", call.d_params);
  return {.input = call.input,
          .input_tangent = call.dd_input,
          .output = call.dd_output,
          .target = call.d_output,
          .d_input = call.d_input,
          .d_params = call.d_params};
}

Batch Batch::rows(Range range) const {
  return {range.of(input),
          range.of(input_tangent),
          range.of(output),
          range.of(target),
          range.of(pdf),
          range.of(d_input),
          d_params,
          loss,
          scale};
}

void Pass::run(const Stream& stream, const Parameters& params, const Batch& batch) {
  for_each_chunk(batch.input.rows(), chunk_samples(),
                 [&](const Range& chunk) { run_chunk(stream, params, batch.rows(chunk)); });
}

PassKind kind_of(const BackwardCall& call) {
  return {.is_training = true,
          .input_gradient = call.d_input.data != nullptr,
          .is_second_order = call.is_second_order(),
          .skips_params = call.d_params == nullptr};
}

void require_vector_aligned(std::string_view name, const float* array) {
  if (const uint64_t excess = cuda::address_of(array) % 16; excess != 0) {
    throw ShapeError(fmt::format("on a GPU, {} must start at a multiple of 16 bytes, but starts {} past one",
                                 name, excess));
  }
}

}  // namespace warpfuse::field
