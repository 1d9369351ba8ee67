// Runs a KataGo network on a device: in fp32 on the CPU, and in fp16 with fp32 sums on a GPU.
#pragma once

#include <memory>
#include <span>

#include "warpfuse/base/error.h"
#include "warpfuse/go/records.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::go {

struct Model;

struct NetworkOptions {
  /// The most positions in a batch, from 1 to 4096. An Evaluator's memory grows with it.
  int max_batch = 256;
  /// Told once if activations overflow fp16.
  WarningHandler warn;
};

/// The weights on a device, and the kernels for them. Copies share these, and any thread may use one.
class Network {
 public:
  /// Keeps no reference to the model.
  Network(const Device& device, const Model& model, NetworkOptions options = {});

  const Device& device() const;
  int max_batch() const;

 private:
  friend class Evaluator;
  struct State;
  std::shared_ptr<State> state_;
};

/// Evaluates one batch at a time, for one thread at a time. Boards of any sizes may share a batch, and each
/// costs in proportion to its points. Several evaluators of a network overlap on a GPU: one's transfers, and
/// the host's work on its results, run beside another's kernels.
///
/// Logits are always finite. A position that overflows fp16 is evaluated again in fp32 on the CPU, and one
/// that overflows there too is an Error.
class Evaluator {
 public:
  explicit Evaluator(Network network);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  /// Takes any number of positions, as many batches as they need.
  void evaluate(std::span<const Features> positions, std::span<Logits> logits);

  /// On a GPU this returns at once. The batch must stay as it is until `finish` returns.
  void start(std::span<const Features> batch);
  /// Waits for the batch that was started, which has as many positions as there are `logits`.
  void finish(std::span<Logits> logits);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::go
