// What a device provides for a Network. The callers have checked every argument.
#pragma once

#include <memory>
#include <span>

#include "go/net/dataflow.h"
#include "warpfuse/go/records.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::go {

/// The memory for one batch at a time. It must not outlive its Backend.
class Lane {
 public:
  virtual ~Lane() = default;

  /// The batch is not empty, and stays where it is until `finish` returns.
  virtual void start(std::span<const Features> batch) = 0;
  /// Waits for the batch. Where fp16 has overflowed, some of a position's logits are not finite.
  virtual void finish(std::span<Logits> logits) = 0;
};

/// The weights and the code. Its lanes may work at the same time, each on a thread of its own.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::unique_ptr<Lane> make_lane() const = 0;
};

inline constexpr int kMaxBatch = 4096;

// Neither keeps a reference to the dataflow. Lanes take batches of up to `max_batch`.
std::unique_ptr<Backend> make_cpu_backend(const Device& device, const Dataflow& dataflow, int max_batch);
std::unique_ptr<Backend> make_gpu_backend(const Device& device, const Dataflow& dataflow, int max_batch);

}  // namespace warpfuse::go
