#pragma once

#include "field/cuda/kernels/arguments.h"
#include "runtime/cuda/kernel.h"

namespace warpfuse::field {

/// What the parts of one kernel add up.
struct SumShape {
  int64_t n_parts;
  int64_t n_weights;
  int64_t n_biases;

  /// Of one part, with its loss, and aligned for vector additions.
  int64_t stride() const { return round_up<int64_t>(n_weights + n_biases + 1, 4); }
  int64_t floats() const { return n_parts * stride(); }
};

/// Brings the sums of a kernel's parts together: by atomic additions, or in a fixed order, by way of memory.
class PartSums {
 public:
  /// `floats` is the most of any SumShape to come.
  PartSums(const Device& device, bool in_order, int64_t floats);

  /// Of the memory that add() needs, which must be zero and is left so.
  int64_t bytes() const { return bytes_; }

  /// `launch(sums)` starts the kernel, in which each part adds to each of its sums at most once.
  template <class Launch>
  void add(const Stream& stream, void* memory, const GradientSums& totals, const SumShape& shape,
           const Launch& launch) const {
    if (!add_parts_ || (totals.weights == nullptr && totals.loss == nullptr)) return launch(totals);
    launch(places(static_cast<float*>(memory), totals, shape));
    add_parts(stream, static_cast<float*>(memory), totals, shape);
  }

 private:
  static GradientSums places(float* parts, const GradientSums& totals, const SumShape& shape);
  void add_parts(const Stream& stream, float* parts, const GradientSums& totals, const SumShape& shape) const;

  cuda::Kernel add_parts_;
  int64_t bytes_ = 0;
};

}  // namespace warpfuse::field
