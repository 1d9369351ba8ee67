#include "go/net/buffers.h"

#include <algorithm>

namespace warpfuse::go {
namespace {

struct Operands {
  std::vector<Tensor*> read;
  std::vector<Tensor*> written;
  /// If the first is read for the last time, the second may take its place.
  Tensor* residual = nullptr;
  Tensor* sum = nullptr;
};

Operands operands_of(Convolve& step) {
  Operands operands{.read = {&step.input}};
  if (step.residual) operands.read.push_back(operands.residual = &*step.residual);
  if (step.raw) operands.written.push_back(operands.sum = &*step.raw);
  if (step.activated) operands.written.push_back(&*step.activated);
  return operands;
}
Operands operands_of(Pool& step) { return {{&step.input}, {}}; }
Operands operands_of(Attend& step) { return {{&step.input}, {&step.output}}; }
Operands operands_of(Normalize& step) { return {{&step.input}, {&step.output}}; }

}  // namespace

void share_buffers(Dataflow& dataflow, int tensors) {
  std::vector<Operands> steps = {{.written = {&dataflow.planes}}};
  for (Step& step : dataflow.steps) steps.push_back(std::visit([](auto& s) { return operands_of(s); }, step));
  steps.push_back({.read = {&dataflow.heads.input}});

  std::vector<int> reads_left(tensors);
  for (const Operands& step : steps) {
    for (const Tensor* tensor : step.read) ++reads_left[tensor->buffer];
  }

  std::vector<int>& channels = dataflow.buffer_channels;
  std::vector<int> buffer_of(tensors);
  std::vector<int> free;
  for (const Operands& step : steps) {
    const bool is_in_place = step.residual && step.sum && reads_left[step.residual->buffer] == 1;
    for (Tensor* tensor : step.written) {
      if (is_in_place && tensor == step.sum) {
        free.push_back(buffer_of[step.residual->buffer]);
      } else if (free.empty()) {
        free.push_back(static_cast<int>(channels.size()));
        channels.push_back(0);
      }
      tensor->buffer = buffer_of[tensor->buffer] = free.back();
      free.pop_back();
      channels[tensor->buffer] = std::max(channels[tensor->buffer], tensor->channels);
    }
    for (Tensor* tensor : step.read) {
      const bool is_last_read = --reads_left[tensor->buffer] == 0;
      tensor->buffer = buffer_of[tensor->buffer];
      if (is_last_read && !(is_in_place && tensor == step.residual)) free.push_back(tensor->buffer);
    }
  }
}

}  // namespace warpfuse::go
