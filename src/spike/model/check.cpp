#include "spike/model/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <functional>

#include "spike/model/connections.h"
#include "spike/model/names.h"
#include "spike/model/parameters.h"
#include "warpfuse/spike/modulators.h"

namespace warpfuse::spike {
namespace {

constexpr size_t kMaxNameBytes = 64;

template <class... Args>
void demand(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw ConfigError(fmt::format(message, std::forward<Args>(args)...));
}

void check_limit(std::string_view things, int64_t count, int64_t limit) {
  demand(count <= limit, "{} {} are past the limit of {}", count, things, limit);
}

void check_shape(const std::vector<int>& shape) {
  demand(shape.size() == 2 || shape.size() == 4,
         "its shape has {} numbers, but must be [rows, columns] or [pool rows, pool columns, rows, columns]",
         shape.size());
  int64_t units = 1;
  for (const int extent : shape) {
    units *= extent;
    demand(units >= 1 && units <= kMaxNeurons, "its shape is [{}], but must hold from 1 to {} units",
           fmt::join(shape, ", "), kMaxNeurons);
  }
}

void check_listed_senders(const std::vector<std::vector<int32_t>>& lists, const Layer& sender,
                          const Layer& receiver) {
  demand(std::ssize(lists) == receiver.units(),
         "senders has {} lists, but needs one for each of the {} receivers", lists.size(), receiver.units());
  for (size_t i = 0; i < lists.size(); ++i) {
    demand(are_ascending_units(lists[i], sender),
           "the senders of receiver {} must ascend from 0 to at most {}, with none twice", i,
           sender.units() - 1);
  }
}

void check_pattern(const ConnectionPattern& pattern, const Layer& sender, const Layer& receiver) {
  demand(std::min({pattern.count, pattern.first_sender, pattern.first_receiver}) >= 0,
         "the pattern's count, SendStart and RecvStart are {}, {} and {}, but must be at least 0",
         pattern.count, pattern.first_sender, pattern.first_receiver);
  demand(std::ranges::min(pattern.size) >= 1 && std::ranges::min(pattern.skip) >= 0,
         "the tile's Size is [{}] and its Skip [{}], but Size must be at least 1 and Skip at least 0",
         fmt::join(pattern.size, ", "), fmt::join(pattern.skip, ", "));
  demand(pattern.share >= 0 && pattern.share <= 1, "PCon is {}, but must be from 0 to 1", pattern.share);
  demand(pattern.kind != ConnectionPattern::Kind::kBlaNovel || (sender.pools() > 0 && receiver.pools() > 0),
         "the pattern BLANovelPath needs pools in both layers; give their shapes four numbers");
  if (pattern.kind == ConnectionPattern::Kind::kListed)
    check_listed_senders(pattern.senders, sender, receiver);
}

void check_ranges(std::span<const Parameter> parameters, const void* params, const Model& model) {
  for (const Parameter& parameter : parameters) parameter.check(parameter.get(params), model);
}

void check_order(std::string_view key, Range range) {
  demand(range.min <= range.max, "{0}.Min is {1}, which is above {0}.Max, {2}", key, range.min, range.max);
}

void check_schedule(const Model& model) {
  const Schedule& schedule = model.schedule;
  check_ranges(schedule_parameters(), &schedule, model);
  demand(schedule.minus_cycles % kBinCycles == 0 && schedule.plus_cycles % kBinCycles == 0,
         "MinusCycles and PlusCycles are {} and {}, but both must be multiples of {}", schedule.minus_cycles,
         schedule.plus_cycles, kBinCycles);
  check_limit("cycles in a trial", schedule.trial_cycles(), kMaxTrialCycles);
}

void check_driver(const Model& model, const Layer& layer) {
  const int index = layer.params.pulvinar.driver;
  demand(index != kNoLayer && &model.layers[index] != &layer,
         R"(a Pulvinar layer needs another layer to drive it; add "links": {{"DriveLayName": "NAME"}})");
  const Layer& driver = model.layers[index];
  demand(driver.units() >= layer.units(), "it has {} units, but its driver {} has only {}", layer.units(),
         in_quotes(driver.name), driver.units());
}

void check_partner(const Model& model, const Layer& layer) {
  const int index = layer.params.striatum.partner;
  demand(
      index != kNoLayer,
      R"(a NoGo matrix needs its Go layer; add "links": {{"OtherName": "NAME"}}, or make it a Go layer with )"
      "Learn.NeuroMod.DAMod D1Mod");
  const Layer& partner = model.layers[index];
  demand(partner.params.type == LayerType::kVsMatrix && partner.pools() == layer.pools() &&
             partner.params.neuromodulation.receptor == DopamineReceptor::kD1,
         "its partner {} must be a VSMatrixLayer with D1Mod and {} pools", in_quotes(partner.name),
         layer.pools());
}

void check_layer(const Model& model, const Layer& layer) {
  const LayerParams& p = layer.params;
  check_ranges(layer_parameters(), &p, model);
  check_order("Acts.VmRange", p.vm_range);
  check_order("Acts.SMaint.ISI", p.self_maintenance.interval);
  check_order("Learn.TrgAvgAct.TrgRange", p.target_activity.range);
  demand(p.code.range.min < p.code.range.max,
         "Acts.PopCode.Min is {}, but must be below Acts.PopCode.Max, {}", p.code.range.min,
         p.code.range.max);
  demand(p.timing.coincidence_cycles <= model.schedule.trial_cycles(),
         "Learn.Timing.SynCaCycles is {}, but a trial has only {} cycles", p.timing.coincidence_cycles,
         model.schedule.trial_cycles());
  demand(!p.pool_inhibition.is_on || layer.pools() > 0,
         "Inhib.Pool.On needs pools; give its shape four numbers");

  if (p.type == LayerType::kPulvinar) check_driver(model, layer);
  if (p.type == LayerType::kVsMatrix && p.neuromodulation.receptor != DopamineReceptor::kD1)
    check_partner(model, layer);
  demand(layer.pools() > 0 || (p.type != LayerType::kDrives && p.type != LayerType::kUs),
         "a {} has a pool for each outcome; give its shape four numbers", name_of(p.type));
  const bool is_rubicon = p.type >= LayerType::kBla && p.type <= LayerType::kVta;
  if (p.type == LayerType::kVsMatrix || p.type == LayerType::kVsPatch || is_rubicon ||
      p.context.reports_goals)
    check_limit("pools, one for each outcome,", layer.pools(), kMaxOutcomes);
}

void check_path(const Model& model, const Path& path) {
  const PathParams& p = path.params;
  check_ranges(path_parameters(), &p, model);
  check_order("SWts.Limit", p.slow.range);
  demand(p.type != PathType::kCtCtxt || p.inlet == Inlet::kContext,
         "a CTCtxtPath must have Com.GType ContextG");
  // Context is sent so late in the plus phase that it arrives in the last cycle.
  const int longest_delay = model.schedule.plus_cycles - 2;
  demand(p.inlet != Inlet::kContext || p.delay <= longest_delay,
         "Com.Delay is {}, but context must arrive within the plus phase, which allows {}", p.delay,
         longest_delay);
}

}  // namespace

void check_name(std::string_view name) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  demand(!name.empty() && name.size() <= kMaxNameBytes && std::ranges::none_of(name, is_control),
         "a name takes from 1 to {} bytes, and no control characters", kMaxNameBytes);
}

bool are_ascending_units(std::span<const int32_t> units, const Layer& layer) {
  return units.empty() || (units.front() >= 0 && units.back() < layer.units() &&
                           std::ranges::adjacent_find(units, std::greater_equal()) == units.end());
}

std::string described(const Layer& layer) { return "layer " + in_quotes(layer.name); }

std::string described(const Model& model, const Path& path) {
  return fmt::format("pathway {} to {}", in_quotes(model.layers[path.sender].name),
                     in_quotes(model.layers[path.receiver].name));
}

void check_structure(const Model& model) {
  demand(!model.layers.empty(), "the model has no layers");
  check_limit("layers", std::ssize(model.layers), kMaxLayers);
  check_limit("pathways", std::ssize(model.paths), kMaxPaths);
  int64_t neurons = 0;
  for (const Layer& layer : model.layers) {
    within(described(layer), [&] {
      check_name(layer.name);
      demand(&model.layers[model.layer_index(layer.name)] == &layer, "an earlier layer has the same name");
      demand(static_cast<size_t>(layer.params.type) < kLayerTypeNames.size(), "its type is unknown");
      check_shape(layer.shape);
    });
    neurons += layer.units();
  }
  check_limit("neurons", neurons, kMaxNeurons);

  int64_t ends = 0;
  for (const Path& path : model.paths) {
    demand(std::min(path.sender, path.receiver) >= 0 &&
               std::max(path.sender, path.receiver) < std::ssize(model.layers),
           "a pathway runs from layer {} to layer {}, but there are {} layers", path.sender, path.receiver,
           model.layers.size());
    const Layer& sender = model.layers[path.sender];
    const Layer& receiver = model.layers[path.receiver];
    within(described(model, path), [&] {
      demand(static_cast<size_t>(path.params.type) < kPathTypeNames.size(), "its type is unknown");
      check_pattern(path.pattern, sender, receiver);
    });
    ends += sender.units() + receiver.units();
  }
  check_limit("units at the ends of pathways", ends, kMaxPathEnds);
  check_limit("synapses", count_synapses(model), kMaxSynapses);
}

void check(const Model& model) {
  check_structure(model);
  within("context", [&] { check_schedule(model); });
  demand(std::ranges::count(kTaskNames, model.task) > 0, "the task {} is unknown; use one of {}",
         in_quotes(model.task), fmt::join(kTaskNames, ", "));
  for (const Layer& layer : model.layers) within(described(layer), [&] { check_layer(model, layer); });
  for (const Path& path : model.paths) within(described(model, path), [&] { check_path(model, path); });
}

}  // namespace warpfuse::spike
