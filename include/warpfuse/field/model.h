#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/field/config.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

class ModelBackend;
struct ModelLayout;

/// How a GPU takes a batch through the network. The CPU has one method, and ignores this.
enum class Method {
  kAuto,    ///< fused wherever that is possible
  kFused,   ///< many layers in one kernel; a call throws ConfigError if the network is too large, or in fp32
  kLayered  ///< one matrix product at a time, through memory
};

/// A run of a model's parameters that is a row-major matrix.
struct NamedParams {
  /// "layers.N.weight", [outputs, inputs]; "layers.N.bias", [1, outputs]; or "grids.N.levels.M", [entries,
  /// features].
  std::string name;
  int64_t first;
  int64_t rows;
  int64_t cols;
};

/// An input encoding followed by a multilayer perceptron, with its parameters, on one device.
///
/// Matrices hold one sample a row, have any strides and any number of rows, and live in the device's memory.
/// Parameters are in tiny-cuda-nn's flat order: the padded weight matrices, any biases, then the grids.
/// The first call of each kind compiles its kernels and allocates its working memory; later calls do neither,
/// whatever their batch size. Leaving out an optional array makes another kind. Calls share that memory, so
/// use a model from one thread and stream at a time.
class Model {
 public:
  static constexpr uint32_t kDefaultSeed = 1337;

  /// Starts from the parameters that tiny-cuda-nn draws for `seed`.
  Model(const Device& device, const Config& config, int n_inputs, int n_outputs,
        uint32_t seed = kDefaultSeed);
  /// Works in place on the caller's `params`, which live on the stream's device and must outlive the model.
  Model(const Stream& stream, const Config& config, int n_inputs, int n_outputs, std::span<float> params);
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
  /// Sets the inference parameters too.
  void set_params(const Stream& stream, std::span<const float> params);
  /// What infer() uses: params(), unless the config's optimizer keeps an average of them.
  std::vector<float> inference_params(const Stream& stream) const;
  /// Throws ConfigError unless the config's optimizer keeps an average.
  void set_inference_params(const Stream& stream, std::span<const float> params);
  bool has_inference_params() const { return inference_backend_ != nullptr; }

  /// The parameters themselves, in the device's memory, where they stay for the model's life. After writing
  /// to them call params_changed(), which does not wait and leaves an optimizer's average as it is.
  std::span<float> device_params() { return {params_.data(), static_cast<size_t>(params_.size())}; }
  void params_changed(const Stream& stream);

  /// The same model on another device, or on this one. `stream` is one of this model's device.
  Model copy_to(const Stream& stream, const Device& device) const;

  /// In the order of the parameters.
  std::vector<NamedParams> named_params() const;
  /// One of named_params(). Throws ConfigError for any other name.
  std::vector<float> params(const Stream& stream, std::string_view name) const;

  void set_method(Method method);

  /// For training from coarse to fine: turns off the levels of each grid that lie beyond `fraction` of its
  /// levels. They give zeros and get no gradient. Waits for the stream if any level changes, and also applies
  /// to graphs recorded earlier. At first it is 1.
  void set_max_level(const Stream& stream, float fraction);
  float max_level() const;

  /// Evaluates with inference_params().
  void infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output);
  /// Evaluates with params(), which makes it the partner of backward().
  void forward(const Stream& stream, MatrixView<const float> input, MatrixView<float> output);

  /// The gradients of sum(output * d_output). Adds to `d_params`, in device memory, unless it is empty, and
  /// overwrites `d_input` unless its data is null. It needs no earlier forward pass, and no loss scale.
  void backward(const Stream& stream, MatrixView<const float> input, MatrixView<const float> d_output,
                std::span<float> d_params, MatrixView<float> d_input = {});

  /// Second derivatives: the gradients of sum(g * dd_input), where g is the `d_input` that backward() gives.
  /// Those by the parameters, `input` and `d_output` go to `d_params`, `d_input` and `dd_output`, as there.
  void double_backward(const Stream& stream, MatrixView<const float> input, MatrixView<const float> d_output,
                       MatrixView<const float> dd_input, std::span<float> d_params,
                       MatrixView<float> d_input = {}, MatrixView<float> dd_output = {});

 private:
  friend class Trainer;

  void make_backends();

  Device device_;
  Config config_;
  std::unique_ptr<ModelLayout> layout_;
  Buffer<float> params_;
  std::unique_ptr<ModelBackend> backend_;
  // Empty unless the optimizer averages.
  Buffer<float> inference_params_;
  std::unique_ptr<ModelBackend> inference_backend_;
};

}  // namespace warpfuse::field
