// What a device must provide. The public classes have checked every shape, and pass no empty batch.
#pragma once

#include <memory>

#include "field/formulas/loss.h"
#include "field/layout.h"
#include "field/operator.h"
#include "field/range.h"
#include "warpfuse/field/model.h"
#include "warpfuse/runtime/stream.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

struct WorkingCopy;

/// The arrays of a backward pass, as in Model::backward or, if `dd_input` is there, Model::double_backward.
/// Results that are not wanted are null.
struct BackwardCall {
  MatrixView<const float> input;
  MatrixView<const float> d_output;
  float* d_params = nullptr;
  MatrixView<float> d_input;
  MatrixView<const float> dd_input;
  MatrixView<float> dd_output;

  bool is_second_order() const { return dd_input.data != nullptr; }
  BackwardCall rows(Range range) const {
    return {range.of(input),   range.of(d_output), d_params,
            range.of(d_input), range.of(dd_input), range.of(dd_output)};
  }
};

/// A training batch. `pdf` is null if it is 1 throughout.
struct Examples {
  MatrixView<const float> input;
  MatrixView<const float> target;
  MatrixView<const float> pdf;

  Examples rows(Range range) const { return {range.of(input), range.of(target), range.of(pdf)}; }
};

class ModelBackend {
 public:
  virtual ~ModelBackend() = default;

  /// Rebuilds the back end's working copy after the master parameters were written from outside.
  virtual void params_changed(const Stream& stream) = 0;
  /// What a GPU optimizer's kernels write along with the master parameters. Only they know the type, so the
  /// default, which has no values, is defined beside them.
  virtual WorkingCopy working_copy() const;
  /// Follows a change in which of the layout's grid levels are off.
  virtual void levels_changed(const Stream& /*stream*/) {}
  /// For later calls. A back end with only one method ignores it.
  virtual void set_method(Method /*method*/) {}

  virtual void infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) = 0;

  virtual void backward(const Stream& stream, const BackwardCall& call) = 0;

  /// Adds the batch's mean loss to `record->pending`, and that loss's gradient to `d_params`.
  virtual void accumulate(const Stream& stream, Loss loss, const Examples& batch, float* d_params,
                          LossRecord* record) = 0;
};

/// The arrays of an Operator's call. With `d_output` it goes backward, as a BackwardCall does, and `output`
/// then stands for `dd_output`.
struct OperatorCall {
  const float* params = nullptr;
  AnyMatrix input;
  AnyMatrix output;
  AnyMatrix d_output;
  float* d_params = nullptr;
  AnyMatrix d_input;
  AnyMatrix dd_input;
  std::byte* saved = nullptr;

  static OperatorCall of(const BackwardCall& call) {
    return {nullptr, call.input, call.dd_output, call.d_output, call.d_params, call.d_input, call.dd_input};
  }
  bool is_backward() const { return d_output.data != nullptr; }
  /// Requires all to be fp32.
  BackwardCall in_floats() const {
    return {input.as<const float>(), d_output.as<const float>(), d_params,
            d_input.as<float>(),     dd_input.as<const float>(), output.as<float>()};
  }
};

class OperatorBackend {
 public:
  virtual ~OperatorBackend() = default;

  // These are as in Operator.
  virtual Precision narrowest_type() const { return Precision::kFp32; }
  virtual SavedSize saved_size() const { return {}; }

  virtual void levels_changed(const Stream& /*stream*/) {}
  virtual void run(const Stream& stream, const OperatorCall& call, const Lender& lend) = 0;
};

// `layout` and `params`, the fp32 master parameters in the device's memory, outlive the back end.
std::unique_ptr<ModelBackend> make_cpu_model(const Device& device, const ModelLayout& layout,
                                             const float* params);
std::unique_ptr<ModelBackend> make_cuda_model(const Device& device, const ModelLayout& layout,
                                              const float* params);
std::unique_ptr<OperatorBackend> make_cpu_encoding(const Device& device, const ModelLayout& layout);
std::unique_ptr<OperatorBackend> make_cpu_network(const Device& device, const ModelLayout& layout);
std::unique_ptr<OperatorBackend> make_cuda_operator(const Device& device, const ModelLayout& layout);

}  // namespace warpfuse::field
