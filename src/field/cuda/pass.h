// One kind of trip through a model or an encoding, with its kernels loaded and its workspace allocated.
#pragma once

#include <optional>
#include <string_view>

#include "field/backend.h"
#include "field/cuda/kernels/arguments.h"

namespace warpfuse::field {

struct PassKind {
  bool is_training = false;
  /// In training, nothing means that the caller gives the outputs' gradients.
  std::optional<Loss> loss;
  bool has_pdf = false;
  bool input_gradient = false;
  bool is_second_order = false;
  /// Set if the caller wants no gradient of the parameters.
  bool skips_params = false;

  bool param_gradient() const { return is_training && !skips_params; }
  /// Whether deltas go on through the first layer.
  bool needs_feature_deltas(bool has_grids) const {
    return input_gradient || (param_gradient() && has_grids);
  }
  auto operator<=>(const PassKind&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// What one pass may allocate for its workspace, unless even a small chunk needs more.
inline constexpr int64_t kWorkspaceBytes = int64_t{256} << 20;
/// Unused samples after each row of a workspace. Rows a power of two apart would compete for the same sets of
/// the cache.
inline constexpr int64_t kRowPadding = 32;

/// The arrays of one call. Those that its kind of pass does not use, or that are not wanted, are null.
struct Batch {
  MatrixView<const float> input;
  MatrixView<const float> input_tangent;
  MatrixView<float> output;        ///< in second order, its tangent
  MatrixView<const float> target;  ///< or the outputs' gradients
  MatrixView<const float> pdf;
  MatrixView<float> d_input;
  float* d_params = nullptr;
  float* loss = nullptr;
  float scale = 1;  ///< of the loss and its gradient

  /// Throws ShapeError if d_params is not aligned.
  static Batch of(const BackwardCall& call);

  Batch rows(Range range) const;
  /// Of the parameters from `first` on.
  float* gradient(int64_t first) const { return d_params != nullptr ? d_params + first : nullptr; }
};

/// In the device's memory.
struct Parameters {
  const float* master = nullptr;
  const uint16_t* working = nullptr;
  const void* table = nullptr;  ///< within one or the other
  const GridLevel* levels = nullptr;

  EncodingArguments encoding(const Batch& batch) const {
    return {batch.input, batch.input_tangent, table, levels};
  }
};

class Pass {
 public:
  virtual ~Pass() = default;

  /// Cuts the batch into chunks that fit the workspace.
  void run(const Stream& stream, const Parameters& params, const Batch& batch);

 private:
  virtual int64_t chunk_samples() const = 0;
  virtual void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk) = 0;
};

PassKind kind_of(const BackwardCall& call);

/// Kernels move parameters and their gradients 16 bytes at a time. Throws ShapeError if `array` does not
/// allow it.
void require_vector_aligned(std::string_view name, const float* array);

}  // namespace warpfuse::field
