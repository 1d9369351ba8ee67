#include "warpfuse/field/encoding.h"

#include <map>

#include "field/operator.h"

namespace warpfuse::field {

struct Encoding::State {
  State(const Device& device, const ModelLayout& layout) : function(device, layout, "Encoding") {}

  Operator function;
  /// By size, and kept for good, since a recorded graph may use them.
  std::map<int64_t, Buffer<std::byte>> workspaces;
  const Lender lender = [this](int64_t /*bytes*/, int64_t most_bytes) {
    return workspaces.try_emplace(most_bytes, function.device(), most_bytes, "the encoding's workspace")
        .first->second.data();
  };
};

Encoding::Encoding(const Device& device, const EncodingConfig& config, int n_inputs, bool deterministic)
    : state_(std::make_unique<State>(
          device, ModelLayout(EncodingLayout(config, n_inputs), Precision::kFp32, deterministic))) {}

Encoding::Encoding(Encoding&&) noexcept = default;
Encoding& Encoding::operator=(Encoding&&) noexcept = default;
Encoding::~Encoding() = default;

int Encoding::n_inputs() const { return state_->function.layout().encoding.n_inputs; }
int Encoding::n_outputs() const { return state_->function.layout().n_outputs; }
int64_t Encoding::n_params() const { return state_->function.layout().n_params(); }

void Encoding::forward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
                       MatrixView<float> output) {
  state_->function.forward(stream, {params, input, output}, state_->lender);
}

void Encoding::backward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
                        MatrixView<const float> d_output, std::span<float> d_params,
                        MatrixView<float> d_input) {
  state_->function.backward(stream, {params, input, {}, d_output, d_params, d_input}, state_->lender);
}

void Encoding::double_backward(const Stream& stream, std::span<const float> params,
                               MatrixView<const float> input, MatrixView<const float> d_output,
                               MatrixView<const float> dd_input, std::span<float> d_params,
                               MatrixView<float> d_input, MatrixView<float> dd_output) {
  state_->function.double_backward(stream, {params, input, dd_output, d_output, d_params, d_input, dd_input},
                                   state_->lender);
}

void Encoding::set_max_level(const Stream& stream, float fraction) {
  state_->function.set_max_level(stream, fraction);
}

}  // namespace warpfuse::field
