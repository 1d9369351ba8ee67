#include "warpfuse/go/engine.h"

#include <fmt/core.h>

#include "base/os.h"
#include "go/search/engine_state.h"
#include "go/search/ranges.h"
#include "warpfuse/go/model.h"

namespace warpfuse::go {
namespace {

int64_t quarter_of_memory(const EngineOptions& options) {
  if (options.max_memory_bytes < kLeastMemoryBytes) {
    throw ConfigError(fmt::format("Engine: {} bytes of memory are too few; allow at least {}",
                                  options.max_memory_bytes, kLeastMemoryBytes));
  }
  return options.max_memory_bytes / 4;
}

std::vector<Network> networks_on(std::span<const Device> devices, const Model& model,
                                 const EngineOptions& options) {
  if (devices.empty() || (devices.size() > 1 && !std::ranges::all_of(devices, &Device::is_gpu)))
    throw ConfigError("Engine: give the CPU alone, or one or more GPUs");
  std::vector<Network> networks;
  for (const Device& device : devices) {
    const int usual_batch = device.is_gpu() ? 128 : 64;
    networks.emplace_back(
        device, model,
        NetworkOptions{options.max_batch != 0 ? options.max_batch : usual_batch, options.warn});
  }
  return networks;
}

/// Enough to keep a fast GPU fed. On the CPU the network itself takes all threads.
Staffing staffing_for(std::span<const Device> devices, const Model& model) {
  // A thread needs some 60 us for a position, in which an H100 does this much.
  constexpr double kFlopsPerPosition = 30e9;
  if (!devices.front().is_gpu()) return {};
  const double needed = std::ceil(2 + kFlopsPerPosition / static_cast<double>(summarize(model).flops));
  const int most = std::clamp(devices.front().threads() / static_cast<int>(devices.size()), 2, 12);
  return {static_cast<int>(std::min<double>(needed + 1, most)),
          static_cast<int>(std::min<double>(needed, most))};
}

}  // namespace

Engine::State::State(std::span<const Device> devices, const Model& model, const EngineOptions& options)
    : commons{model.header,
              {options.cache_entries, quarter_of_memory(options)},
              options.seed,
              3 * quarter_of_memory(options)},
      networks(networks_on(devices, model, options)),
      usual_descents(std::min(kMaxDescents, devices.front().is_gpu() ? 96 * static_cast<int>(devices.size())
                                                                     : 2 * devices.front().threads())),
      workers(commons, networks, staffing_for(devices, model), options.varies_symmetry) {}

Engine::Engine(std::span<const Device> devices, const Model& model, const EngineOptions& options)
    : state_(std::make_unique<State>(devices, model, options)) {}

Engine::~Engine() = default;

const ModelHeader& Engine::model() const { return state_->commons.model; }
int Engine::max_batch() const { return state_->networks.front().max_batch(); }
int Engine::usual_descents() const { return state_->usual_descents; }
EngineCounts Engine::counts() const { return state_->workers.counts(); }
int64_t Engine::memory_bytes() const { return state_->commons.cache.bytes() + state_->commons.graph_bytes; }

void Engine::clear_cache() {
  state_->commons.cache.clear();
  os::return_freed_memory();
}

Logits Engine::evaluate(const Features& position) {
  const std::scoped_lock lock(state_->evaluator_mutex);
  if (!state_->evaluator) state_->evaluator.emplace(state_->networks.front());
  Logits logits;
  state_->evaluator->evaluate({&position, 1}, {&logits, 1});
  return logits;
}

}  // namespace warpfuse::go
