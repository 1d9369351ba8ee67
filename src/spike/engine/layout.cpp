#include "spike/engine/layout.h"

#include <algorithm>
#include <bit>

#include "spike/equations/synapses.h"

namespace warpfuse::spike {
namespace {

bool has_inlet(const LayerPlan& plan, Inlet inlet) { return plan.inlets[static_cast<int>(inlet)] != kAbsent; }

uint32_t features_of(const LayerParams& p, const LayerPlan& plan) {
  const auto when = [](bool condition, Feature feature) { return condition ? feature : 0U; };
  const bool has_maintenance = p.maintenance_nmda.ge != 0;
  return when(has_inlet(plan, Inlet::kModulatory), kModulated) |
         when(has_maintenance && (has_inlet(plan, Inlet::kMaintenance) || p.self_maintenance.is_on),
              kMaintained) |
         when(has_maintenance && p.self_maintenance.is_on, kSelfMaintained) |
         when(keeps_context(p.type), kContextual) | when(p.kir.gk != 0, kKir) | when(p.sk.gk != 0, kSk) |
         when(p.noise.is_on, kNoisy) | when(p.learning_calcium.eligibility_gain != 0, kEligibility) |
         when(p.timing.is_on && !is_taught(p.type), kTimed);
}

/// `receives` has a bit for each Inlet that reaches it.
void add_layer(Layout& layout, const Layer& layer, uint32_t receives) {
  Sizes& sizes = layout.sizes;
  const int index = static_cast<int>(layout.layers.size()), blocks = std::max(layer.pools(), 1);
  const int pool_units = layer.units() / blocks, pool_tiles = ceil_div(pool_units, kLanes);
  LayerPlan plan{.first_tile = sizes.tiles,
                 .tiles = blocks * pool_tiles,
                 .units = layer.units(),
                 .first_pool = sizes.pools,
                 .pools = layer.pools(),
                 .pool_units = pool_units,
                 .first_inlet = sizes.inlet_tiles,
                 .first_input_tile = takes_input(layer.params.type) ? sizes.input_tiles : kAbsent};
  for (int inlet = 0; inlet < kInlets; ++inlet)
    plan.inlets[inlet] = (receives >> inlet & 1) != 0 ? plan.tile_inlets++ : kAbsent;
  plan.features = features_of(layer.params, plan);

  layout.pools.push_back({index, plan.first_tile, plan.tiles, plan.units});
  for (int block = 0; block < blocks; ++block) {
    if (plan.pools > 0)
      layout.pools.push_back({index, plan.first_tile + block * pool_tiles, pool_tiles, pool_units});
    const int pool = static_cast<int>(layout.pools.size()) - 1;
    for (int unit = 0; unit < pool_units; unit += kLanes)
      layout.tiles.push_back({index, pool, unit, std::min(kLanes, pool_units - unit)});
  }
  sizes.tiles += plan.tiles;
  sizes.pools += 1 + plan.pools;
  sizes.inlet_tiles += plan.tiles * plan.tile_inlets;
  if (plan.first_input_tile != kAbsent) sizes.input_tiles += plan.tiles;
  if (modulates(layer.params.type)) layout.modulating_layers.push_back(index);
  layout.layers.push_back(plan);
  layout.layer_params.push_back(layer.params);
}

void link_drivers(Layout& layout) {
  layout.driver_slots.resize(layout.slots());
  for (int layer = 0; layer < layout.sizes.layers; ++layer) {
    if (layout.layer_params[layer].type != LayerType::kPulvinar) continue;
    const int driver = layout.layer_params[layer].pulvinar.driver;
    const LayerPlan& plan = layout.layers[layer];
    layout.layers[driver].features |= kDrivesPulvinar;
    // Padding too must read a burst that has been written.
    std::fill_n(layout.driver_slots.begin() + plan.first_tile * kLanes, plan.tiles * kLanes,
                layout.slot_of(driver, 0));
    for (int unit = 0; unit < plan.units; ++unit)
      layout.driver_slots[layout.slot_of(layer, unit)] = layout.slot_of(driver, unit);
  }
}

/// emer/axon's piecewise linear fit to how much a coincidence in each bin adds to the two calcium cascades by
/// the end of the trial. Its pieces are as long as the plus phase.
std::vector<float> bin_weights_of(const Sizes& sizes) {
  const int minus_bins = sizes.minus_cycles / kBinCycles;
  const double plus = sizes.trial_bins - minus_bins;
  std::vector<float> weights(2 * sizes.trial_bins);
  for (int bin = 0; bin < sizes.trial_bins; ++bin) {
    const double ahead = bin - minus_bins + 1, back = -ahead, gentle = 0.3 / (2 * plus - 1);
    const double potentiation =
        ahead > 0 ? 0.84 + 2.56 * ahead / plus
                  : 0.84 - gentle * std::min(back, 2 * plus) - 0.7 / plus * std::max(back - 2 * plus, 0.0);
    const double depression =
        1.46 - (ahead > 0 ? 0.22 * ahead / plus : 1.2 / (plus + 1) * std::max(back - plus, 0.0));
    weights[bin] = static_cast<float>(0.4 * std::max(potentiation, 0.0));
    weights[sizes.trial_bins + bin] = static_cast<float>(0.4 * std::max(depression, 0.0));
  }
  return weights;
}

}  // namespace

uint32_t Layout::features() const {
  uint32_t all = 0;
  for (const LayerPlan& layer : layers) all |= layer.features;
  return all;
}

Layout lay_out(const Model& model, const Weights& weights, const NetworkOptions& options) {
  Layout layout;
  Sizes& sizes = layout.sizes;
  sizes.ndata = options.ndata;
  sizes.first_datum = options.ranks.index * options.ndata;
  sizes.all_data = options.ranks.count * options.ndata;
  sizes.layers = static_cast<int>(model.layers.size());
  sizes.minus_cycles = model.schedule.minus_cycles;
  sizes.trial_cycles = model.schedule.trial_cycles();
  sizes.trial_bins = sizes.trial_cycles / kBinCycles;

  std::vector<uint32_t> receives(model.layers.size());
  uint32_t longest_delay = 1;
  for (const Path& path : model.paths) {
    receives[path.receiver] |= 1U << static_cast<int>(path.params.inlet);
    longest_delay = std::max<uint32_t>(longest_delay, path.params.delay);
  }
  sizes.delay_slots = static_cast<int>(std::bit_ceil(longest_delay + 1));
  for (size_t layer = 0; layer < model.layers.size(); ++layer)
    add_layer(layout, model.layers[layer], receives[layer]);
  sizes.modulating_layers = static_cast<int>(layout.modulating_layers.size());
  link_drivers(layout);
  layout.bin_weights = bin_weights_of(sizes);
  wire(layout, model, weights, options.keeps_traces);
  sizes.features = layout.features();
  return layout;
}

}  // namespace warpfuse::spike
