// Data are independent within a phase, so a thread takes a whole datum through all its cycles, with no
// waiting. Only where there are fewer data than threads do several share one, and meet three times a cycle.
#include <algorithm>

#include "linalg/cpu/flush_denormals.h"
#include "runtime/cpu.h"
#include "spike/engine/cpu/cycles.h"

namespace warpfuse::spike {
namespace {

/// About 30 us of work, beside which waking a thread is cheap.
constexpr int kLeastPartTiles = 128;

int first_inlet_of(const Layout& layout, int tile) {
  if (tile == layout.sizes.tiles) return layout.sizes.inlet_tiles;
  const LayerPlan& layer = layout.layers[layout.tiles[tile].layer];
  return layer.first_inlet + (tile - layer.first_tile) * layer.tile_inlets;
}

CycleScratch scratch_for(const Layout& layout, int parts) {
  CycleScratch scratch{.surroundings = std::vector<Surroundings>(layout.sizes.pools)};
  const auto boundary = [&](int64_t part) { return static_cast<int>(part * layout.sizes.tiles / parts); };
  for (int part = 0; part < parts; ++part) {
    const int first = boundary(part), end = boundary(part + 1);
    scratch.parts.push_back({{first, end, first_inlet_of(layout, first), first_inlet_of(layout, end)},
                             std::vector<PoolSums<int32_t>>(layout.sizes.pools)});
  }
  return scratch;
}

class CpuBackend : public Backend {
 public:
  CpuBackend(int threads, const Layout& layout, const View& view)
      : view_(view),
        threads_(threads),
        parts_(std::max(1, std::min(threads / view.ndata, view.tiles / kLeastPartTiles))),
        scratches_(view.ndata, scratch_for(layout, parts_)) {}

  void run(std::span<const Step> steps, const Job& job) override {
    for (const Step step : steps) {
      const Over over = items_of(step);
      const Extent extent = extent_of(over, view_, job);
      const int grain = over == Over::kChunks || over == Over::kColumns ? 64
                        : over == Over::kNeurons                        ? 512
                                                                        : 1 << 14;
      const int blocks = ceil_div(extent.count, grain);
      const bool is_worth_threads = int64_t{extent.data} * extent.count > 2 * grain;
      in_parallel(is_worth_threads ? threads_ : 1, int64_t{extent.data} * blocks, [&](int64_t index) {
        const int first = static_cast<int>(index % blocks) * grain;
        run_items(step, view_, job, {static_cast<int>(index / blocks), first, 0},
                  std::min(grain, extent.count - first));
      });
    }
  }

  void run_cycles(const Clock& clock, int count) override {
    const auto task = [&](int64_t datum, int i) {
      return CycleTask{
          view_, scratches_[datum], static_cast<int>(datum), {clock.trial, clock.cycle + i}, i == count - 1};
    };
    // Between two cycles a part needs only its own inlets.
    const auto prepare = [&](int64_t datum, int part, int i) {
      i == 0 ? publish_bursts(task(datum, 0), part) : deliver_spikes(task(datum, i - 1), part);
      if (i < count) sum_pools(task(datum, i), part);
    };
    if (parts_ == 1) {
      in_parallel(threads_, view_.ndata, [&](int64_t datum) {
        for (int i = 0; prepare(datum, 0, i), i < count; ++i) {
          update_pools(task(datum, i));
          update_neurons(task(datum, i), 0);
        }
      });
      return;
    }
    const auto for_parts = [&](const auto& stage) {
      in_parallel(threads_, view_.ndata * parts_,
                  [&](int64_t index) { stage(index / parts_, static_cast<int>(index % parts_)); });
    };
    for (int i = 0; i <= count; ++i) {
      for_parts([&](int64_t datum, int part) { prepare(datum, part, i); });
      if (i == count) break;
      in_parallel(threads_, view_.ndata, [&](int64_t datum) { update_pools(task(datum, i)); });
      for_parts([&](int64_t datum, int part) { update_neurons(task(datum, i), part); });
    }
  }

 private:
  /// A silent neuron's calcium would decay into subnormal numbers, which are slow.
  template <class Work>
  static void in_parallel(int threads, int64_t count, const Work& work) {
    cpu::parallel_for(threads, count, [&](int64_t index, int /*worker*/) {
      [[maybe_unused]] const linalg::FlushDenormals flush;
      work(index);
    });
  }

  View view_;
  int threads_;
  int parts_;
  /// By datum.
  std::vector<CycleScratch> scratches_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Stream& stream, const Layout& layout, const View& view) {
  return std::make_unique<CpuBackend>(stream.device().threads(), layout, view);
}

}  // namespace warpfuse::spike
