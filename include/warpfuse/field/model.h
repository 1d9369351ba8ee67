#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "warpfuse/field/config.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

class ModelBackend;
struct ModelLayout;

/// An input encoding followed by a multilayer perceptron, with its parameters, on one device.
///
/// Matrices hold one sample a row, have any strides and any number of rows, and live in the device's memory.
/// Parameters are in tiny-cuda-nn's flat order: the padded weight matrices, then the encoding's table.
/// The first call of each kind compiles its kernels and allocates its working memory; later calls do neither,
/// whatever their batch size. Calls share that memory, so use a model from one thread and stream at a time.
class Model {
 public:
  static constexpr uint32_t kDefaultSeed = 1337;

  /// Starts from the parameters that tiny-cuda-nn draws for `seed`.
  Model(const Device& device, const Config& config, int n_inputs, int n_outputs,
        uint32_t seed = kDefaultSeed);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  const Device& device() const { return device_; }
  const Config& config() const { return config_; }
  int n_inputs() const;
  int n_outputs() const;
  int64_t n_params() const { return params_.size(); }

  /// Copies to and from the host.
  std::vector<float> params(const Stream& stream) const { return params_.download(stream); }
  void set_params(const Stream& stream, std::span<const float> params);

  void infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output);

  /// The gradients of sum(output * d_output). Adds to `d_params`, in device memory, and overwrites `d_input`
  /// unless its data is null. On a GPU `d_output` passes through fp16, so keep its magnitude near 1.
  void backward(const Stream& stream, MatrixView<const float> input, MatrixView<const float> d_output,
                std::span<float> d_params, MatrixView<float> d_input = {});

 private:
  friend class Trainer;

  Device device_;
  Config config_;
  std::unique_ptr<const ModelLayout> layout_;
  Buffer<float> params_;
  std::unique_ptr<ModelBackend> backend_;
};

}  // namespace warpfuse::field
