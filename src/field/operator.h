#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "field/any_matrix.h"
#include "field/layout.h"

namespace warpfuse::field {

class OperatorBackend;

/// Gives `bytes` of the device's memory, aligned to 16, for the work that one call queues. `most_bytes` is
/// what a call of this kind would need for the largest batch.
using Lender = std::function<std::byte*(int64_t bytes, int64_t most_bytes)>;

/// Of what a forward call saves for backward ones.
struct SavedSize {
  static constexpr int64_t kRowMultiple = 16;

  int64_t fixed_bytes = 0;
  int64_t row_bytes = 0;

  int64_t bytes(int64_t rows) const { return fixed_bytes + row_bytes * round_up(rows, kRowMultiple); }
};

/// A model or an encoding as a pure function, for a framework that holds the parameters and the memory. On a
/// GPU it keeps only kernels between calls, so any threads, streams and graphs may share it.
class Operator {
 public:
  /// The arrays are those of Model's calls, and results that are not wanted are empty. An array and its
  /// gradients have one type.
  struct Arrays {
    std::span<const float> params;
    AnyMatrix input;
    AnyMatrix output;  ///< in double_backward(), `dd_output`
    AnyMatrix d_output;
    std::span<float> d_params;
    AnyMatrix d_input;
    AnyMatrix dd_input;
    /// Optional, and of saved_size(). forward() fills it, which spares backward calls with the same `params`
    /// and `input` some work.
    std::span<std::byte> saved;
  };

  /// `name` starts its error messages.
  Operator(const Device& device, ModelLayout layout, const std::string& name);
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  ~Operator();

  const Device& device() const { return device_; }
  const ModelLayout& layout() const { return layout_; }
  /// Inputs and outputs may have this type or fp32.
  Precision narrowest_type() const;
  SavedSize saved_size() const;

  void forward(const Stream& stream, const Arrays& arrays, const Lender& lend);
  void backward(const Stream& stream, const Arrays& arrays, const Lender& lend);
  void double_backward(const Stream& stream, const Arrays& arrays, const Lender& lend);
  void set_max_level(const Stream& stream, float fraction);

 private:
  void run(int order, const Stream& stream, const Arrays& arrays, const Lender& lend);

  Device device_;
  ModelLayout layout_;
  std::string operations_[4];
  std::unique_ptr<OperatorBackend> backend_;
  std::mutex mutex_;
};

}  // namespace warpfuse::field
