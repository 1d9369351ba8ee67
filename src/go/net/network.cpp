#include "warpfuse/go/network.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/check_range.h"
#include "go/model/finite.h"
#include "go/net/lowering.h"
#include "go/net/overflow.h"

namespace warpfuse::go {
namespace {

std::unique_ptr<Backend> make_backend(const Device& device, Dataflow dataflow, NetworkOptions options) {
  if (!device.is_gpu())
    return guard_against_overflow(make_cpu_backend(device, dataflow, options.max_batch), {});

  std::unique_ptr<Backend> gpu = make_gpu_backend(device, dataflow, options.max_batch);
  auto make_fp32 = [dataflow = std::move(dataflow), threads = device.threads()] {
    return make_cpu_backend(Device({.device = "cpu", .threads = threads}), dataflow, 1);
  };
  return guard_against_overflow(std::move(gpu), {std::move(make_fp32), std::move(options.warn)});
}

void check_positions(std::span<const Features> positions) {
  for (size_t i = 0; i < positions.size(); ++i) {
    const Features& position = positions[i];
    if (std::min(position.width, position.height) < kMinSide ||
        std::max(position.width, position.height) > kMaxSide) {
      throw ShapeError(fmt::format("evaluate: position {} is {}x{}, but a side has {} to {} points", i,
                                   position.width, position.height, kMinSide, kMaxSide));
    }
    if (!all_finite(position.globals))
      throw Error(fmt::format("evaluate: position {} has a global input that is not finite", i));
  }
}

void check_room(size_t positions, size_t logits) {
  if (positions != logits)
    throw ShapeError(fmt::format("evaluate: {} positions need as many logits, not {}", positions, logits));
}

}  // namespace

struct Network::State {
  Device device;
  int max_batch;
  std::unique_ptr<Backend> backend;
};

Network::Network(const Device& device, const Model& model, NetworkOptions options) {
  const int max_batch = options.max_batch;
  check_range("Network: max_batch", max_batch, 1, kMaxBatch);
  check(model);
  state_ = std::make_shared<State>(
      State{device, max_batch, make_backend(device, lower(model), std::move(options))});
}

const Device& Network::device() const { return state_->device; }
int Network::max_batch() const { return state_->max_batch; }

struct Evaluator::State {
  Network network;
  /// After the network, which must outlive it.
  std::unique_ptr<Lane> lane;
  std::optional<size_t> started_positions;

  void check_idle() const {
    if (started_positions) throw Error("evaluate: a batch has been started; call finish() first");
  }
};

Evaluator::Evaluator(Network network) : state_(std::make_unique<State>(State{std::move(network)})) {
  state_->lane = state_->network.state_->backend->make_lane();
}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

void Evaluator::evaluate(std::span<const Features> positions, std::span<Logits> logits) {
  state_->check_idle();
  check_room(positions.size(), logits.size());
  check_positions(positions);
  const size_t max_batch = state_->network.max_batch();
  for (size_t first = 0; first < positions.size(); first += max_batch) {
    const size_t count = std::min(max_batch, positions.size() - first);
    state_->lane->start(positions.subspan(first, count));
    state_->lane->finish(logits.subspan(first, count));
  }
}

void Evaluator::start(std::span<const Features> batch) {
  state_->check_idle();
  if (std::ssize(batch) > state_->network.max_batch()) {
    throw ShapeError(
        fmt::format("start: {} positions exceed the max_batch of {}; raise it, or use evaluate()",
                    batch.size(), state_->network.max_batch()));
  }
  check_positions(batch);
  if (!batch.empty()) state_->lane->start(batch);
  state_->started_positions = batch.size();
}

void Evaluator::finish(std::span<Logits> logits) {
  if (!state_->started_positions) throw Error("finish: no batch has been started; call start() first");
  check_room(*state_->started_positions, logits.size());
  state_->started_positions.reset();
  if (!logits.empty()) state_->lane->finish(logits);
}

}  // namespace warpfuse::go
