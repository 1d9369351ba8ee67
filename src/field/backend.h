// What a device must provide. The public classes have checked every shape, and pass no empty batch.
#pragma once

#include <memory>

#include "field/formulas/adam.h"
#include "field/formulas/loss.h"
#include "field/layout.h"
#include "warpfuse/runtime/stream.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

class ModelBackend {
 public:
  virtual ~ModelBackend() = default;

  /// Rebuilds the back end's working copy after the master parameters were written from outside.
  virtual void params_changed(const Stream& stream) = 0;

  virtual void infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) = 0;

  /// As Model::backward.
  virtual void backward(const Stream& stream, MatrixView<const float> input, MatrixView<const float> d_output,
                        float* d_params, MatrixView<float> d_input) = 0;

  /// Adds the batch's mean loss to `record->pending`, and that loss's gradient to `d_params`.
  virtual void accumulate(const Stream& stream, Loss loss, MatrixView<const float> input,
                          MatrixView<const float> target, float* d_params, LossRecord* record) = 0;

  /// Steps the master parameters and the working copy, zeroes the gradient and closes the record's step.
  virtual void update(const Stream& stream, const AdamRules& rules, const AdamState& state,
                      LossRecord* record) = 0;
};

class EncodingBackend {
 public:
  virtual ~EncodingBackend() = default;

  virtual void forward(const Stream& stream, const float* params, MatrixView<const float> input,
                       MatrixView<float> output) = 0;

  /// As Encoding::backward.
  virtual void backward(const Stream& stream, const float* params, MatrixView<const float> input,
                        MatrixView<const float> d_output, float* d_params, MatrixView<float> d_input) = 0;
};

// `layout` and `params`, the fp32 master parameters in the device's memory, outlive the back end.
std::unique_ptr<ModelBackend> make_cpu_model(const Device& device, const ModelLayout& layout, float* params);
std::unique_ptr<ModelBackend> make_cuda_model(const Device& device, const ModelLayout& layout, float* params);
std::unique_ptr<EncodingBackend> make_cpu_encoding(const Device& device, const EncodingLayout& layout);
std::unique_ptr<EncodingBackend> make_cuda_encoding(const Device& device, const EncodingLayout& layout);

}  // namespace warpfuse::field
