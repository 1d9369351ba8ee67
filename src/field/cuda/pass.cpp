#include "field/cuda/pass.h"

#include <fmt/core.h>

#include "field/cuda/chunks.h"
#include "runtime/cuda/driver.h"

namespace warpfuse::field {

Batch Batch::of(const OperatorCall& call) {
  require_vector_aligned("d_params", call.d_params);
  return {.input = call.input,
          .input_tangent = call.dd_input,
          .output = call.output,
          .target = call.d_output,
          .d_input = call.d_input,
          .d_params = call.d_params};
}

PassKind Batch::kind() const {
  const bool is_training = target.data != nullptr;
  return {.is_training = is_training,
          .input_gradient = d_input.data != nullptr,
          .is_second_order = input_tangent.data != nullptr,
          .skips_params = is_training && d_params == nullptr,
          .halves = {input.is_half(), (is_training ? target : output).is_half()}};
}

Batch Batch::rows(Range range) const {
  Batch part = *this;
  for (AnyMatrix* matrix : {&part.input, &part.input_tangent, &part.output, &part.target, &part.d_input})
    *matrix = matrix->rows(range);
  part.pdf = range.of(pdf);
  part.saved_features = range.of(saved_features);
  return part;
}

int64_t Pass::workspace_bytes(const Batch& batch) const {
  return bytes_for(std::min(batch.input.rows(), chunk_samples()), batch.saved_features.data != nullptr);
}

int64_t Pass::most_workspace_bytes() const { return bytes_for(chunk_samples(), /*saves_features=*/false); }

void Pass::prepare(const Stream& stream, void* workspace) const {
  zero_memory(stream, workspace, sums_bytes());
}

void Pass::run(const Stream& stream, const Parameters& params, const Batch& batch, void* workspace) const {
  for_each_chunk(batch.input.rows(), chunk_samples(),
                 [&](const Range& chunk) { run_chunk(stream, params, batch.rows(chunk), Arena(workspace)); });
}

void require_vector_aligned(std::string_view name, const float* array) {
  if (const uint64_t excess = cuda::address_of(array) % 16; excess != 0) {
    throw ShapeError(fmt::format("on a GPU, {} must start at a multiple of 16 bytes, but starts {} past one",
                                 name, excess));
  }
}

}  // namespace warpfuse::field
