// The keys that say how and where the network runs. They throw ConfigError.
#pragma once

#include <vector>

#include "go/config/config.h"
#include "warpfuse/go/engine.h"

namespace warpfuse::go {

/// Changes those that `config` sets: nnMaxBatchSize, nnCacheSizePowerOfTwo, nnRandomize, nnRandSeed and our
/// own maxMemoryBytes.
void read_engine_keys(Config& config, EngineOptions& options);

/// The numbers of the GPUs that `config` gives its server threads, each once. Empty if it names none.
std::vector<int> read_gpu_keys(Config& config);

}  // namespace warpfuse::go
