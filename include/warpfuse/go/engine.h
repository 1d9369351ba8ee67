// What searches share: a network on one or more devices, a cache of its evaluations, and a few threads that
// carry all searches' descents and put their positions into the same batches.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "warpfuse/go/model_header.h"
#include "warpfuse/go/network.h"

namespace warpfuse::go {

struct EngineOptions {
  /// 0 chooses for the device (nnMaxBatchSize).
  int max_batch = 0;
  /// The most evaluations to cache, if a quarter of the memory holds them (nnCacheSizePowerOfTwo).
  int64_t cache_entries = int64_t{1} << 20;
  /// For the cache and all searches' graphs. A graph that outgrows its share forgets its least visited lines.
  int64_t max_memory_bytes = int64_t{4} << 30;
  /// Each position is shown under a symmetry of its own, and not always as it is (nnRandomize).
  bool varies_symmetry = true;
  uint64_t seed = 1;
  WarningHandler warn;
};

/// Since the engine was made.
struct EngineCounts {
  int64_t evaluations = 0;
  int64_t batches = 0;
};

/// Any thread may use it. It must outlive its searches.
class Engine {
 public:
  /// `devices` are the CPU, or one or more GPUs. Keeps no reference to the model.
  Engine(std::span<const Device> devices, const Model& model, const EngineOptions& options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  const ModelHeader& model() const;
  int max_batch() const;
  /// What SearchParams::descents of 0 stands for.
  int usual_descents() const;
  EngineCounts counts() const;
  /// Of the cache and the graphs.
  int64_t memory_bytes() const;

  /// Also returns freed memory to the system, so clear any idle searches first.
  void clear_cache();
  /// One position, past the cache and beside any searches.
  Logits evaluate(const Features& position);

 private:
  friend class Search;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::go
