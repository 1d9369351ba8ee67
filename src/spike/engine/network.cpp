// The order of a trial's steps.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "spike/engine/network_state.h"

namespace warpfuse::spike {
namespace {

using enum Step;

NetworkOptions settled_options(NetworkOptions options, const Model& model) {
  if (options.ndata == 0) options.ndata = model.schedule.ndata;
  if (options.ndata < 1 || options.ndata > kMaxData)
    throw ConfigError(fmt::format("Network: ndata is {}, but must be from 1 to {}", options.ndata, kMaxData));
  const Ranks& ranks = options.ranks;
  if (ranks.index < 0 || ranks.index >= ranks.count || ranks.count > INT32_MAX / 4 / kMaxData ||
      (ranks.count > 1 && !ranks.sum))
    throw ConfigError(fmt::format("Network: rank {} of {} is out of range, or has no way to sum", ranks.index,
                                  ranks.count));
  return options;
}

/// Only such steps can change modulators.
bool is_by_datum(Step step) { return items_of(step) <= Over::kLayers; }

void require_order(bool is_in_order, const char* operation, const char* when) {
  if (!is_in_order) throw Error(fmt::format("Network::{} must come {}", operation, when));
}

std::unique_ptr<Backend> make_backend(const Stream& stream, const Layout& layout, const View& view) {
  return (stream.device().is_gpu() ? make_gpu_backend : make_cpu_backend)(stream, layout, view);
}

}  // namespace

Network::State::State(const Device& device, Model checked, const Weights& weights, NetworkOptions settled)
    : model(std::move(checked)),
      options(std::move(settled)),
      stream(device),
      layout(lay_out(model, weights, options)),
      storage(stream, layout, weights, options.seed),
      backend(make_backend(stream, layout, storage.view())),
      inputs(storage.inputs.size(), kUnset) {}

void Network::State::check_layer(const char* operation, int layer) const {
  if (layer < 0 || layer >= layout.sizes.layers)
    throw ConfigError(
        fmt::format("Network::{}: there is no layer {} among {}", operation, layer, layout.sizes.layers));
}

void Network::State::check_datum(const char* operation, int datum) const {
  if (datum < 0 || datum >= options.ndata)
    throw ConfigError(
        fmt::format("Network::{}: there is no datum {}, as ndata is {}", operation, datum, options.ndata));
}

void Network::State::send_changes() {
  const auto wanted = std::as_bytes(std::span(modulators));
  if (!wanted.empty() && !std::ranges::equal(wanted, std::as_bytes(std::span(device_modulators)))) {
    backend->send(storage.modulators.data(), wanted);
    device_modulators = modulators;
  }
  if (!is_in_trial()) return;
  if (std::exchange(has_forced_spikes, false)) storage.forced_spikes.upload(stream, forced_spikes);
  if (std::exchange(has_inputs, false)) {
    backend->send(storage.inputs.data(), std::as_bytes(std::span(inputs)));
    std::ranges::fill(inputs, kUnset);
    run({kApplyInputs, kUnclampPools});
  }
}

void Network::State::run(std::initializer_list<Step> steps, bool is_fused) {
  send_changes();
  backend->run(steps, {clock, is_fused});
  if (std::ranges::any_of(steps, is_by_datum)) modulators.clear();
}

void Network::State::run_cycles(int count) {
  send_changes();
  backend->run_cycles(clock, count);
  modulators.clear();
  clock.cycle += count;
}

void Network::State::sum_over_ranks(Buffer<float>& values) {
  if (options.ranks.count == 1) return;
  std::vector<float> sums = values.download(stream);
  options.ranks.sum(sums);
  values.upload(stream, sums);
}

void Network::State::end_phase() {
  const auto gates = [](const LayerParams& p) {
    return p.type == LayerType::kVsMatrix || p.type == LayerType::kBgThal;
  };
  if (std::ranges::none_of(layout.layer_params, gates)) return;
  run({kGateByActivity});
  run({kSettleGating});
}

void Network::State::update_weights(bool is_fused) {
  const auto subtracts = [](const PathParams& p) {
    return p.learning.is_on && p.learning.mean_subtraction != 0;
  };
  if (!is_fused || std::ranges::any_of(layout.path_params, subtracts)) {
    run({kAverageChanges});
    run({kApplyChanges}, is_fused);
  }
  const auto is_due = [&](int64_t& patterns, int interval) {
    patterns += layout.sizes.all_data;
    return patterns >= interval && std::exchange(patterns, 0) > 0;
  };
  if (is_due(slow_patterns, model.schedule.slow_interval)) {
    run({kCompareWithTargets, kAverageSlowChanges});
    run({kAdaptSlowly});
  }
  if (is_due(inhibition_patterns, model.schedule.inhibition_interval)) run({kAdaptInhibition});
  stage = Stage::kLearned;
}

Network::Network(const Device& device, Model model, const Weights& weights, const NetworkOptions& options) {
  check(model);
  check(model, weights);
  NetworkOptions settled = settled_options(options, model);
  state_ = std::make_unique<State>(device, std::move(model), weights, std::move(settled));
  reset_activity();
}

Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;
Network::~Network() = default;

const Model& Network::model() const { return state_->model; }
const Device& Network::device() const { return state_->stream.device(); }
const Ranks& Network::ranks() const { return state_->options.ranks; }
int Network::ndata() const { return state_->options.ndata; }
int Network::cycle() const { return state_->clock.cycle; }
bool Network::is_in_trial() const { return state_->is_in_trial(); }

void Network::set_input(int layer, int datum, std::span<const float> values) {
  State& s = *state_;
  s.check_layer("set_input", layer);
  s.check_datum("set_input", datum);
  const LayerPlan& plan = s.layout.layers[layer];
  const std::string& name = s.model.layers[layer].name;
  if (plan.first_input_tile == kAbsent)
    throw ConfigError(fmt::format("layer {} takes no input: only Input, Target and Compare layers do", name));
  if (std::ssize(values) != plan.units)
    throw ShapeError(
        fmt::format("layer {} has {} units, but its input has {} values", name, plan.units, values.size()));
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw ConfigError(fmt::format("the input of layer {} has a value that is not finite", name));
  float* pool = &s.inputs[(int64_t{datum} * s.layout.sizes.input_tiles + plan.first_input_tile) * kLanes];
  for (int unit = 0; unit < plan.units; unit += plan.pool_units, pool += round_up(plan.pool_units, kLanes))
    std::copy_n(&values[unit], plan.pool_units, pool);
  s.has_inputs = true;
}

void Network::unclamp(int layer, int datum) {
  State& s = *state_;
  s.check_layer("unclamp", layer);
  s.check_datum("unclamp", datum);
  const Sizes& sizes = s.layout.sizes;
  s.inputs[int64_t{sizes.ndata} * sizes.input_tiles * kLanes + datum * sizes.layers + layer] = 1;
  s.has_inputs = true;
}

Modulators& Network::modulators(int datum) {
  State& s = *state_;
  s.check_datum("modulators", datum);
  if (s.modulators.empty()) s.fetch_modulators();
  return s.modulators[datum];
}

void Network::force_spikes(int layer, int datum, std::span<const std::vector<int>> cycles) {
  State& s = *state_;
  s.check_layer("force_spikes", layer);
  s.check_datum("force_spikes", datum);
  LayerPlan& plan = s.layout.layers[layer];
  const std::string& name = s.model.layers[layer].name;
  const int64_t trial_cycles = s.layout.sizes.trial_cycles, slots = s.layout.slots();
  if (std::ssize(cycles) != plan.units)
    throw ShapeError(
        fmt::format("layer {} has {} units, but spikes are forced for {}", name, plan.units, cycles.size()));
  for (const std::vector<int>& spikes : cycles) {
    for (const int cycle : spikes) {
      if (cycle < 0 || cycle >= trial_cycles)
        throw ConfigError(fmt::format("layer {}: a spike is forced in cycle {}, but a trial has {}", name,
                                      cycle, trial_cycles));
    }
  }
  if (s.forced_spikes.empty()) {
    s.forced_spikes.resize(ndata() * trial_cycles * slots);
    for (LayerPlan& each : s.layout.layers) each.features |= kForced;
    s.stream.synchronize();
    s.storage.allow_forcing();
    s.backend = make_backend(s.stream, s.layout, s.storage.view());
  }
  float* trial = &s.forced_spikes[datum * trial_cycles * slots];
  for (int cycle = 0; cycle < trial_cycles; ++cycle)
    std::fill_n(trial + cycle * slots + plan.first_tile * kLanes, plan.tiles * kLanes, 0);
  for (int unit = 0; unit < plan.units; ++unit) {
    for (const int cycle : cycles[unit]) trial[cycle * slots + s.layout.slot_of(layer, unit)] = 1;
  }
  s.has_forced_spikes = true;
}

void Network::start_trial() {
  State& s = *state_;
  require_order(!s.is_in_trial() && s.stage != State::Stage::kComputed, "start_trial",
                "after the last trial has ended, and any changes are applied");
  s.clock = {s.clock.trial + (s.clock.cycle > 0 ? 1 : 0), 0};
  s.run({kStartNeurons, kStartPools, kStartLayers});
  s.stage = State::Stage::kMinus;
}

void Network::run_cycles(int count) {
  State& s = *state_;
  require_order(s.stage == State::Stage::kMinus || s.stage == State::Stage::kPlus, "run_cycles",
                "after start_trial or start_plus_phase");
  const int left =
      (s.stage == State::Stage::kMinus ? s.layout.sizes.minus_cycles : s.layout.sizes.trial_cycles) - cycle();
  if (count < 0 || count > left)
    throw ConfigError(
        fmt::format("Network::run_cycles: {} cycles were asked for, but the phase has {} left", count, left));
  if (count > 0) s.run_cycles(count);
}

void Network::end_minus_phase() {
  State& s = *state_;
  require_order(s.stage == State::Stage::kMinus && cycle() == s.layout.sizes.minus_cycles, "end_minus_phase",
                "after the minus phase's cycles");
  s.end_phase();
  s.run({kEndMinusNeurons, kEndMinusPools, kEndMinusLayers});
  s.stage = State::Stage::kBetween;
}

void Network::start_plus_phase() {
  State& s = *state_;
  require_order(s.stage == State::Stage::kBetween, "start_plus_phase", "after end_minus_phase");
  s.run({kStartPlusNeurons});
  s.stage = State::Stage::kPlus;
}

void Network::end_plus_phase() {
  State& s = *state_;
  require_order(s.stage == State::Stage::kPlus && cycle() == s.layout.sizes.trial_cycles, "end_plus_phase",
                "after the plus phase's cycles");
  s.end_phase();
  s.run({kEndPlusNeurons, kEndPlusPools});
  s.run({kTallyUnits, kTallyLayers});
  s.sum_over_ranks(s.storage.tallies);
  s.run({kAverageUnits, kAverageLayers});
  s.stage = State::Stage::kEnded;
}

void Network::step(int count) {
  const State& s = *state_;
  const Sizes& sizes = s.layout.sizes;
  const int left = sizes.trial_cycles - (s.is_in_trial() ? cycle() : 0);
  if (count < 0 || count > left)
    throw ConfigError(
        fmt::format("Network::step: {} cycles were asked for, but the trial has {} left", count, left));
  if (!s.is_in_trial()) start_trial();
  const int end = cycle() + count;
  if (s.stage == State::Stage::kMinus) {
    run_cycles(std::min(end, sizes.minus_cycles) - cycle());
    if (cycle() == sizes.minus_cycles) end_minus_phase();
  }
  if (s.stage == State::Stage::kBetween && end > cycle()) start_plus_phase();
  if (s.stage != State::Stage::kPlus) return;
  run_cycles(end - cycle());
  if (end == sizes.trial_cycles) end_plus_phase();
}

void Network::run_trial() { step(state_->layout.sizes.trial_cycles - (state_->is_in_trial() ? cycle() : 0)); }

void Network::learn() {
  State& s = *state_;
  require_order(s.stage == State::Stage::kEnded, "learn", "once, after end_plus_phase");
  const bool is_fused = ranks().count == 1;
  s.run({kComputeChanges, kUpdateTargets}, is_fused);
  s.sum_over_ranks(s.storage.changes);
  s.update_weights(is_fused);
}

void Network::compute_changes() {
  State& s = *state_;
  require_order(s.stage == State::Stage::kEnded, "compute_changes", "once, after end_plus_phase");
  s.run({kComputeChanges});
  s.sum_over_ranks(s.storage.changes);
  s.stage = State::Stage::kComputed;
}

void Network::apply_changes() {
  State& s = *state_;
  require_order(s.stage == State::Stage::kComputed, "apply_changes", "after compute_changes");
  s.run({kUpdateTargets});
  s.update_weights(false);
}

void Network::reset_activity() {
  State& s = *state_;
  if (!s.has_reported_fault) synchronize();
  s.has_reported_fault = false;
  if (s.stage == State::Stage::kComputed) s.storage.changes.zero(s.stream);
  s.stage = State::Stage::kIdle;
  s.clock = {};
  s.modulators.clear();
  s.storage.clear_activity();
  s.run({kResetNeurons});
}

}  // namespace warpfuse::spike
