// One kind of trip through a model or an encoding, with its kernels loaded. It keeps nothing between calls.
#pragma once

#include <cstddef>
#include <string_view>

#include "field/backend.h"
#include "field/cuda/kernels/arguments.h"
#include "field/cuda/pass_kind.h"

namespace warpfuse::field {

/// The arrays of one call. Those that its kind of pass does not use, or that are not wanted, are null.
struct Batch {
  AnyMatrix input;
  AnyMatrix input_tangent;
  AnyMatrix output;  ///< in second order, its tangent
  AnyMatrix target;  ///< or the outputs' gradients
  MatrixView<const float> pdf;
  AnyMatrix d_input;
  /// A fused pass of first order leaves its tiles of features here in inference, and finds them in training.
  MatrixView<uint32_t> saved_features;
  float* d_params = nullptr;
  float* loss = nullptr;
  float scale = 1;  ///< of the loss and its gradient

  /// Throws ShapeError if d_params is not aligned.
  static Batch of(const OperatorCall& call);

  /// Of a pass with no loss.
  PassKind kind() const;
  Batch rows(Range range) const;
  /// Of the parameters from `first` on.
  float* gradient(int64_t first) const { return d_params != nullptr ? d_params + first : nullptr; }
  HeadArguments head() const {
    return {output.as<OutputElement>(), target.as<const OutputElement>(), pdf, {scale}};
  }
};

/// In the device's memory.
struct Parameters {
  const float* master = nullptr;
  const uint16_t* working = nullptr;
  const void* table = nullptr;  ///< within one or the other
  const GridLevel* levels = nullptr;

  EncodingArguments encoding(const Batch& batch) const {
    return {batch.input.as<const InputElement>(), batch.input_tangent.as<const InputElement>(), table,
            levels};
  }
};

/// Hands out consecutive parts of a workspace. Given no memory, it measures one.
class Arena {
 public:
  explicit Arena(void* memory = nullptr) : memory_(static_cast<std::byte*>(memory)) {}

  template <class T>
  T* take(int64_t count) {
    std::byte* const part = memory_ != nullptr && count > 0 ? memory_ + used_bytes_ : nullptr;
    used_bytes_ += round_up<int64_t>(count * static_cast<int64_t>(sizeof(T)), kWorkspaceAlignment);
    return reinterpret_cast<T*>(part);
  }
  int64_t used_bytes() const { return used_bytes_; }

 private:
  std::byte* memory_;
  int64_t used_bytes_ = 0;
};

class Pass {
 public:
  virtual ~Pass() = default;

  int64_t workspace_bytes(const Batch& batch) const;
  int64_t most_workspace_bytes() const;
  /// Comes before the first run in a workspace, and again whenever others have used that memory.
  void prepare(const Stream& stream, void* workspace) const;
  /// Cuts the batch into chunks that fit the workspace.
  void run(const Stream& stream, const Parameters& params, const Batch& batch, void* workspace) const;

 protected:
  /// What a workspace has room for when it holds so many samples.
  static int64_t capacity(int64_t n_samples) { return round_up<int64_t>(n_samples, 128); }

 private:
  virtual int64_t chunk_samples() const = 0;
  /// The workspace starts with sums that kernels expect to be zero, and leave so.
  virtual int64_t sums_bytes() const = 0;
  virtual int64_t bytes_for(int64_t n_samples, bool saves_features) const = 0;
  virtual void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk,
                         Arena workspace) const = 0;
};

/// Kernels move parameters and their gradients 16 bytes at a time. Throws ShapeError if `array` does not
/// allow it.
void require_vector_aligned(std::string_view name, const float* array);

}  // namespace warpfuse::field
