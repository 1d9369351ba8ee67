#include "go/config/engine_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "go/net/backend.h"
#include "go/search/ranges.h"

namespace warpfuse::go {
namespace {

constexpr int64_t kMostMemoryBytes = int64_t{1} << 48;

/// The most specific key counts, in the spelling of any of KataGo's GPU back ends.
std::optional<int> read_gpu_of_thread(Config& config, int thread) {
  for (const std::string& scope : {fmt::format("Model0Thread{}", thread), std::string("Model0"),
                                   fmt::format("Thread{}", thread), std::string()}) {
    for (const char* noun :
         {"cudaDevice", "cudaGpu", "trtDevice", "trtGpu", "device", "gpu", "openclDevice", "openclGpu"}) {
      if (int gpu = 0; config.read(fmt::format("{}ToUse{}", noun, scope), gpu, 0, 1023)) return gpu;
    }
  }
  return std::nullopt;
}

}  // namespace

void read_engine_keys(Config& config, EngineOptions& options) {
  if (config.read("nnMaxBatchSize", options.max_batch, 1, 65536))
    options.max_batch = std::min<int>(options.max_batch, kMaxBatch);
  if (int power = 0; config.read("nnCacheSizePowerOfTwo", power, -1, 48))
    options.cache_entries = power < 0 ? 0 : int64_t{1} << power;
  config.read("maxMemoryBytes", options.max_memory_bytes, kLeastMemoryBytes, kMostMemoryBytes);
  config.read("nnRandomize", options.varies_symmetry);
  if (std::string seed; config.read("nnRandSeed", seed)) options.seed = std::hash<std::string>{}(seed);
}

std::vector<int> read_gpu_keys(Config& config) {
  int threads = 1;
  config.read("numNNServerThreadsPerModel", threads, 1, 1024);
  std::vector<int> gpus;
  bool is_any_named = false;
  for (int thread = 0; thread < threads; ++thread) {
    const std::optional<int> named = read_gpu_of_thread(config, thread);
    is_any_named |= named.has_value();
    if (std::ranges::count(gpus, named.value_or(0)) == 0) gpus.push_back(named.value_or(0));
  }
  return is_any_named ? gpus : std::vector<int>();
}

}  // namespace warpfuse::go
