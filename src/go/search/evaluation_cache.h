#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "go/search/net_output.h"

namespace warpfuse::go {

/// Each key has one slot, which the latest takes. Any thread may use it.
class EvaluationCache {
 public:
  using Output = std::shared_ptr<const NetOutput>;

  /// With as many of `entries` as `most_bytes` hold.
  EvaluationCache(int64_t entries, int64_t most_bytes)
      : slots_(std::max<int64_t>(
            1, std::min<int64_t>(entries, most_bytes / (kMostOutputBytes + sizeof(Slot))))) {}

  /// Null if it has none.
  Output find(Key key) const {
    const size_t index = key.low % slots_.size();
    const std::scoped_lock lock(mutex_of(index));
    return slots_[index].key == key ? slots_[index].output : nullptr;
  }

  void store(Key key, Output output) { replace(key.low % slots_.size(), {key, std::move(output)}); }

  void clear() {
    for (size_t index = 0; index < slots_.size(); ++index) replace(index, {});
  }

  int64_t bytes() const { return output_bytes_ + static_cast<int64_t>(slots_.size() * sizeof(Slot)); }

 private:
  struct Slot {
    Key key;
    Output output;
  };

  std::mutex& mutex_of(size_t index) const { return mutexes_[index % mutexes_.size()]; }

  void replace(size_t index, Slot slot) {
    if (slot.output) output_bytes_ += slot.output->bytes();
    {
      const std::scoped_lock lock(mutex_of(index));
      std::swap(slots_[index], slot);
    }
    if (slot.output) output_bytes_ -= slot.output->bytes();
  }

  std::vector<Slot> slots_;
  mutable std::array<std::mutex, 256> mutexes_;
  std::atomic<int64_t> output_bytes_ = 0;
};

}  // namespace warpfuse::go
