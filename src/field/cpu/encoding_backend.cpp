#include <algorithm>

#include "field/backend.h"
#include "field/cpu/encoder.h"

namespace warpfuse::field {
namespace {

class CpuEncoding final : public OperatorBackend {
 public:
  CpuEncoding(const Device& device, const EncodingLayout& layout)
      : threads_(device.threads()),
        has_product_(std::ranges::count(layout.reductions, Reduction::kProduct, &ReductionStep::kind) > 0),
        encoder_(device, layout) {}

  void run(const Stream& /*stream*/, const OperatorCall& call, const Lender& /*lend*/) override {
    if (call.is_backward()) return backward(call.params, call.in_floats());
    forward(call.params, call.input.as<const float>(), call.output.as<float>());
  }

 private:
  void forward(const float* params, MatrixView<const float> input, MatrixView<float> output) {
    for_pieces({0, input.rows()}, encoder_.chunk_rows(), [&](Range rows) {
      encoder_.begin_chunk(params, {.input = rows.of(input)});
      run_tiles(threads_, rows.count, [&](Range tile, int worker) {
        encoder_.forward(tile, worker);
        encoder_.features(worker).store(tile.of(rows.of(output)));
      });
    });
  }

  void backward(const float* params, const BackwardCall& call) {
    const bool needs_features = has_product_ || call.dd_output.data != nullptr;
    for_pieces({0, call.input.rows()}, encoder_.chunk_rows(), [&](Range rows) {
      const BackwardCall chunk = call.rows(rows);
      encoder_.begin_chunk(params, chunk, needs_features);
      run_tiles(threads_, rows.count, [&](Range tile, int worker) {
        if (needs_features) encoder_.forward(tile, worker);
        encoder_.features(worker).store(tile.of(chunk.dd_output));
        if (!encoder_.wants_gradient()) return;
        encoder_.features(worker).load(tile.of(chunk.d_output));
        encoder_.backward(tile, worker);
      });
      encoder_.end_chunk();
    });
  }

  int threads_;
  bool has_product_;
  Encoder encoder_;
};

}  // namespace

std::unique_ptr<OperatorBackend> make_cpu_encoding(const Device& device, const ModelLayout& layout) {
  return std::make_unique<CpuEncoding>(device, layout.encoding);
}

}  // namespace warpfuse::field
