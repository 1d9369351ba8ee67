#include "field/cuda/part_sums.h"

#include "field/cuda/programs.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {

PartSums::PartSums(const Device& device, bool in_order, int64_t floats) {
  if (!in_order) return;
  add_parts_ = device.gpu().load(ordered_sums_program());
  bytes_ = round_up<int64_t>(4 * floats, kWorkspaceAlignment);
}

GradientSums PartSums::places(float* parts, const GradientSums& totals, const SumShape& shape) {
  const auto place = [&](const float* total, int64_t first) {
    return total != nullptr ? parts + first : nullptr;
  };
  return {place(totals.weights, 0), place(totals.biases, shape.n_weights),
          place(totals.loss, shape.n_weights + shape.n_biases), shape.stride()};
}

void PartSums::add_parts(const Stream& stream, float* parts, const GradientSums& totals,
                         const SumShape& shape) const {
  constexpr int kWarpSize = 32;
  const int64_t cols = shape.n_weights + shape.n_biases + (totals.loss != nullptr ? 1 : 0);
  const MatrixView<float> rows{parts, {shape.n_parts, cols}, {shape.stride(), 1}};
  add_parts_.launch(stream, ceil_div<int64_t>(cols, kWarpSize), kPartSumWarps * kWarpSize, rows, totals,
                    static_cast<int>(shape.n_weights), static_cast<int>(shape.n_biases));
}

}  // namespace warpfuse::field
