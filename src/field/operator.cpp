#include "field/operator.h"

#include <fmt/core.h>

#include <utility>

#include "field/call_check.h"

namespace warpfuse::field {
namespace {

std::unique_ptr<OperatorBackend> make_backend(const Device& device, const ModelLayout& layout) {
  if (device.is_gpu()) return make_cuda_operator(device, layout);
  return layout.has_network() ? make_cpu_network(device, layout) : make_cpu_encoding(device, layout);
}

}  // namespace

Operator::Operator(const Device& device, ModelLayout layout, const std::string& name)
    : device_(device),
      layout_(std::move(layout)),
      operations_{name + "::forward", name + "::backward", name + "::double_backward",
                  name + "::set_max_level"},
      backend_(make_backend(device, layout_)) {}

Operator::~Operator() = default;

Precision Operator::narrowest_type() const { return backend_->narrowest_type(); }
SavedSize Operator::saved_size() const { return backend_->saved_size(); }

void Operator::forward(const Stream& stream, const Arrays& arrays, const Lender& lend) {
  run(0, stream, {arrays.params, arrays.input, arrays.output, {}, {}, {}, {}, arrays.saved}, lend);
}

void Operator::backward(const Stream& stream, const Arrays& arrays, const Lender& lend) {
  Arrays first_order = arrays;
  first_order.output = first_order.dd_input = {};
  run(1, stream, first_order, lend);
}

void Operator::double_backward(const Stream& stream, const Arrays& arrays, const Lender& lend) {
  run(2, stream, arrays, lend);
}

void Operator::run(int order, const Stream& stream, const Arrays& arrays, const Lender& lend) {
  const std::string& operation = operations_[order];
  const CallCheck check(operation, device_, stream);
  const int64_t rows = arrays.input.rows();
  const auto check_like = [&](std::string_view name, const AnyMatrix& matrix, const AnyMatrix& like,
                              int cols) {
    check.matrix(name, matrix, rows, cols);
    if (matrix.type == like.type && (!matrix.is_half() || matrix.type == narrowest_type())) return;
    throw ShapeError(fmt::format("{}: {} has a type that does not suit the precision and the other arrays",
                                 operation, name));
  };
  const int n_inputs = layout_.encoding.n_inputs;
  check.params("params", arrays.params, layout_.n_params());
  check_like("input", arrays.input, arrays.input, n_inputs);
  if (order == 0) check_like("output", arrays.output, arrays.output, layout_.n_outputs);
  if (order > 0) check_like("d_output", arrays.d_output, arrays.d_output, layout_.n_outputs);
  if (arrays.d_input.data != nullptr) check_like("d_input", arrays.d_input, arrays.input, n_inputs);
  if (order == 2) check_like("dd_input", arrays.dd_input, arrays.input, n_inputs);
  if (order == 2 && arrays.output.data != nullptr)
    check_like("dd_output", arrays.output, arrays.d_output, layout_.n_outputs);
  if (!arrays.d_params.empty()) check.params("d_params", arrays.d_params, layout_.n_params());
  if (!arrays.saved.empty() && std::ssize(arrays.saved) != saved_size().bytes(rows)) {
    throw ShapeError(fmt::format("{}: saved has {} bytes, but must have {}", operation, arrays.saved.size(),
                                 saved_size().bytes(rows)));
  }
  if (rows == 0) return;

  const auto data = [](auto span) { return span.empty() ? nullptr : span.data(); };
  const std::scoped_lock lock(mutex_);
  backend_->run(stream,
                {arrays.params.data(), arrays.input, arrays.output, arrays.d_output, data(arrays.d_params),
                 arrays.d_input, arrays.dd_input, data(arrays.saved)},
                lend);
}

void Operator::set_max_level(const Stream& stream, float fraction) {
  const CallCheck check(operations_[3], device_, stream);
  const std::scoped_lock lock(mutex_);
  if (layout_.encoding.set_max_level(fraction)) backend_->levels_changed(stream);
}

}  // namespace warpfuse::field
