#include "samples.h"

#include <fmt/format.h>

#include <random>

namespace warpfuse::spike {
namespace {

/// The standard fixes the engine's numbers, but not those of its distributions.
class Dice {
 public:
  Dice(std::initializer_list<int> seeds) {
    std::seed_seq sequence(seeds);
    engine_.seed(sequence);
  }

  int from(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  float between(float low, float high) {
    return low + (high - low) * static_cast<float>(from(0, 1000)) / 1000;
  }
  bool one_in(int count) { return from(1, count) == 1; }
  /// The usual value two times in three.
  void vary(float& value, float low, float high) {
    if (one_in(3)) value = between(low, high);
  }
  void vary(Flag& flag) {
    if (one_in(4)) flag = flag == 0 ? 1 : 0;
  }

 private:
  std::mt19937 engine_;
};

void vary_activity(LayerParams& p, Dice& dice) {
  if (dice.one_in(4)) p.spike.refractory_cycles = dice.from(1, 4);
  if (dice.one_in(4)) p.time.vm_steps = dice.from(1, 3);
  if (dice.one_in(8)) p.spike.is_exponential = false;
  dice.vary(p.time.ge_tau, 4, 6);
  dice.vary(p.time.gi_tau, 5, 9);
  dice.vary(p.initial.ge_deviation, 0, 0.05F);
  dice.vary(p.initial.gi_deviation, 0, 0.05F);
  dice.vary(p.decay.activity, 0, 1);
  dice.vary(p.decay.slow_conductances, 0, 1);
  dice.vary(p.decay.adaptation, 0, 1);
  dice.vary(p.decay.calcium, 0, 1);
  dice.vary(p.decay.clears_pathways);
  dice.vary(p.decay.on_reward);
  dice.vary(p.clamp.adds);

  dice.vary(p.kir.gk, 0, 2);
  dice.vary(p.sk.gk, 0, 0.2F);
  dice.vary(p.slow_ahp.offset, 0, 0.2F);
  dice.vary(p.nmda.offset, -5, 5);
  dice.vary(p.kna.is_on);
  dice.vary(p.kna.medium.is_on);
  dice.vary(p.kna.slow_steps_by_trial);
  if (dice.one_in(6)) p.nmda.ge = 0;
  if (dice.one_in(6)) p.gaba_b.gk = 0;
  if (dice.one_in(6)) p.vgcc.ge = 0;

  for (InhibitionParams* inhibition : {&p.layer_inhibition, &p.pool_inhibition}) {
    inhibition->gi = dice.between(0.6F, 0.9F);
    dice.vary(inhibition->feedback, 0, 2);
    dice.vary(inhibition->previous_input_gain, 0, 0.5F);
  }
  p.activity.nominal = dice.between(0.15F, 0.3F);
  p.activity.adapts = dice.one_in(2);

  if (!dice.one_in(3)) return;
  p.neuromodulation.receptor = static_cast<DopamineReceptor>(dice.from(1, 3));
  p.neuromodulation.dopamine_gain = dice.between(0, 0.3F);
  dice.vary(p.neuromodulation.dopamine_signs_learning);
  dice.vary(p.neuromodulation.dopamine_learning_share, 0, 1);
  dice.vary(p.neuromodulation.ach_learning_share, 0, 1);
  dice.vary(p.neuromodulation.ach_disinhibition, 0, 0.2F);
  dice.vary(p.neuromodulation.dip_gain, 0.2F, 1);
}

void vary_learning(LayerParams& p, Dice& dice) {
  dice.vary(p.learning_calcium.vgcc_follows_spikes);
  dice.vary(p.learning_calcium.potentiation_bias, 0.95F, 1.05F);
  dice.vary(p.learning_calcium.eligibility_gain, 0, 2);
  dice.vary(p.target_activity.rescales);
  dice.vary(p.target_activity.is_by_pool);
  dice.vary(p.target_activity.mean_subtraction, 0, 1);
  dice.vary(p.receiver_rate.is_on);
  dice.vary(p.receiver_rate.is_linear);
  dice.vary(p.receiver_rate.uses_change);
  if (dice.one_in(3)) p.timing.coincidence_cycles = kBinCycles * dice.from(4, 12);
  if (p.type != LayerType::kSuper || !dice.one_in(3)) return;
  p.timing.is_on = true;
  p.timing.enables_at_end = dice.one_in(3);
  p.timing.minus_cycles = dice.from(60, 120);
  p.timing.coincidence_cycles = kBinCycles * dice.from(4, 10);
}

void vary_path(PathParams& p, Dice& dice) {
  p.delay = dice.one_in(2) ? 2 : dice.from(0, 7);
  p.learning.is_on = !dice.one_in(8);
  p.hebb.is_on = p.type != PathType::kCtCtxt && dice.one_in(8);
  dice.vary(p.learning.base_rate, 0.01F, 0.1F);
  dice.vary(p.learning.mean_subtraction, 0.5F, 1);
  dice.vary(p.learning.trace_tau, 1, 4);
  dice.vary(p.learning.threshold, 0, 0.1F);
  dice.vary(p.learning.potentiation_gain, 0.9F, 1.1F);
  dice.vary(p.learning.pairs_bins);
  dice.vary(p.slow.adapts);
  dice.vary(p.slow.mean_subtraction, 0, 1);
  dice.vary(p.slow.high_mean, 0.3F, 0.5F);
  if (dice.one_in(3)) p.slow.sigmoid_gain = static_cast<float>(dice.from(1, 5));
}

}  // namespace

Model sketched_model(const std::vector<LayerSketch>& layers, const std::vector<PathSketch>& paths) {
  std::vector<std::string> layer_texts, path_texts;
  layer_texts.reserve(layers.size());
  path_texts.reserve(paths.size());
  for (const LayerSketch& layer : layers) {
    layer_texts.push_back(
        fmt::format(R"({{"name": "{}", "type": "{}Layer", "shape": [{}], "links": {{{}}}}})", layer.name,
                    layer.type, fmt::join(layer.shape, ", "), layer.links));
  }
  for (const PathSketch& path : paths) {
    path_texts.push_back(fmt::format(R"({{"send": "{}", "recv": "{}", "type": "{}Path", "pattern": "{}"}})",
                                     path.sender, path.receiver, path.type, path.pattern));
  }
  return parse_model(fmt::format(R"({{"layers": [{}], "paths": [{}]}})", fmt::join(layer_texts, ", "),
                                 fmt::join(path_texts, ", ")),
                     "sketch");
}

Model random_model(int seed, int width) {
  Dice dice{seed};
  const auto side = [&] { return dice.from(width - 1, width + 1); };
  const int pool_rows = dice.from(1, 2), pool_columns = dice.from(2, 3);
  const std::vector<int> deep = {side(), side()};
  const auto any_pattern = [&] { return dice.one_in(2) ? "Full" : "UniformRand"; };
  // As arguments, these two would throw the dice in an order that depends on the compiler.
  const std::vector<PathSketch> paths = {{"Input", "Pooled", "Forward", "PoolOneToOne"},
                                         {"Hidden", "Pooled", "Back", any_pattern()},
                                         {"Input", "Hidden", "Forward", any_pattern()},
                                         {"Pooled", "Hidden", "Forward", any_pattern()},
                                         {"Output", "Hidden", "Back"},
                                         {"Pulvinar", "Hidden", "Back", "OneToOne"},
                                         {"Inter", "Hidden", "Inhib"},
                                         {"Pooled", "Inter"},
                                         {"Inter", "Inter", "Lateral"},
                                         {"Hidden", "Output"},
                                         {"Pooled", "Output", "Forward", any_pattern()},
                                         {"Hidden", "Probe"},
                                         {"Input", "Probe"},
                                         {"Hidden", "CT", "CTCtxt", any_pattern()},
                                         {"CT", "CT", "CTCtxt", "OneToOne"},
                                         {"Pulvinar", "CT", "Back"},
                                         {"CT", "Pulvinar"},
                                         {"PTp", "Pulvinar", "Forward", any_pattern()},
                                         {"Hidden", "PT", "Forward", "OneToOne"},
                                         {"Input", "PT"},
                                         {"PT", "PT", "Lateral"},
                                         {"PT", "PTp", "CTCtxt"},
                                         {"CT", "PTp"}};
  const std::vector<LayerSketch> layers = {
      {"Input", "Input", {pool_rows, pool_columns, side() - 1, side() - 1}},
      {"Pooled", "Super", {pool_rows, pool_columns, side() - 1, side()}},
      {"Hidden", "Super", deep},
      {"Inter", "Super", {1, side()}},
      {"Output", "Target", {side(), side()}},
      {"Probe", "Compare", {side(), 1}},
      {"CT", "CT", deep},
      {"Pulvinar", "Pulvinar", deep, R"("DriveLayName": "Hidden")"},
      {"PT", "PTMaint", deep},
      {"PTp", "PTPred", {side(), side()}}};
  Model model = sketched_model(layers, paths);
  const auto params_of = [&](const char* name) -> LayerParams& {
    return model.layers[model.layer_index(name)].params;
  };
  for (Layer& layer : model.layers) {
    vary_activity(layer.params, dice);
    vary_learning(layer.params, dice);
    layer.params.pool_inhibition.is_on = layer.pools() > 0 && !dice.one_in(4);
    if (layer.params.pool_inhibition.is_on) dice.vary(layer.params.layer_inhibition.is_on);
  }
  for (Path& path : model.paths) {
    vary_path(path.params, dice);
    const std::string ends = model.layers[path.sender].name + ">" + model.layers[path.receiver].name;
    if (ends == "Input>PT" || ends == "Input>Probe") path.params.inlet = Inlet::kModulatory;
    if (ends == "PT>PT") path.params.inlet = Inlet::kMaintenance;
    if (ends == "Inter>Hidden" || ends == "Input>PT" || ends == "PT>PT") path.params.absolute_strength = 0.3F;
  }
  params_of("Inter").rivals[0] = dice.one_in(2) ? model.layer_index("Probe") : kNoLayer;
  dice.vary(params_of("Pulvinar").pulvinar.full_drive_activity, 1, 2);
  params_of("Probe").dendrite.modulation_base = dice.between(0.3F, 0.8F);
  if (dice.one_in(3)) params_of("CT").context.decay_tau = 0;
  params_of("PT").dendrite.modulation_needs_ach = dice.one_in(2);
  params_of("PT").self_maintenance = {.is_on = dice.one_in(2), .neurons = 1e30F, .ge = 0.05F};
  model.schedule = {.minus_cycles = kBinCycles * dice.from(13, 16),
                    .plus_cycles = kBinCycles * dice.from(4, 6),
                    .slow_interval = 4,
                    .inhibition_interval = 6};
  derive(model);
  check(model);
  return model;
}

Model random_agent(int seed) {
  Dice dice{seed};
  const auto pooled = [&] { return std::vector{1, 3, dice.from(1, 3), dice.from(2, 4)}; };
  Model model =
      sketched_model({{"Cue", "Input", {4, dice.from(3, 5)}},
                      {"VTA", "VTA", {1, 1}},
                      {"LHb", "LHb", {1, 2}},
                      {"LDT", "LDT", {1, 1}},
                      {"Drives", "Drives", pooled()},
                      {"Urgency", "Urgency", {2, 3}},
                      {"US", "US", pooled()},
                      {"PV", "PV", {3, 3}},
                      {"Acquisition", "BLA", pooled()},
                      {"Extinction", "BLA", pooled()},
                      {"CeMPos", "CeM", pooled()},
                      {"CeMNeg", "CeM", pooled()},
                      {"Go", "VSMatrix", pooled(), R"("DAMod": "D1Mod", "ThalLay1Name": "Thalamus")"},
                      {"NoGo", "VSMatrix", pooled(), R"("DAMod": "D2Mod", "OtherName": "Go")"},
                      {"Gated", "VSGated", {1, 2, 2, 1}},
                      {"PatchD1", "VSPatch", pooled()},
                      {"PatchD2", "VSPatch", pooled()},
                      {"STN", "STN", {2, 3}},
                      {"GP", "GP", {3, 3}},
                      {"Thalamus", "BGThal", pooled()},
                      {"Goals", "PTMaint", pooled()}},
                     {{"Cue", "PV"},
                      {"Cue", "Acquisition", "BLA"},
                      {"US", "Acquisition", "BLA", "PoolOneToOne"},
                      {"Cue", "Extinction", "BLA", "UniformRand"},
                      {"Acquisition", "Extinction", "CTCtxt"},
                      {"Goals", "Extinction"},
                      {"Acquisition", "CeMPos"},
                      {"Extinction", "CeMNeg"},
                      {"Cue", "Go", "VSMatrix"},
                      {"Drives", "Go", "VSMatrix", "PoolOneToOne"},
                      {"Cue", "NoGo", "VSMatrix", "UniformRand"},
                      {"Cue", "PatchD1", "VSPatch"},
                      {"Cue", "PatchD2", "VSPatch", "UniformRand"},
                      {"Cue", "STN"},
                      {"STN", "GP"},
                      {"Go", "GP", "Inhib"},
                      {"Cue", "Thalamus"},
                      {"GP", "Thalamus", "Inhib"},
                      {"Cue", "Goals"},
                      {"Thalamus", "Goals"}});
  // Every layer starts as a plain one, which is easier to excite than most of these types are.
  for (Layer& layer : model.layers) {
    LayerParams& p = layer.params = {.type = layer.params.type, .striatum = layer.params.striatum};
    p.pool_inhibition.is_on = layer.pools() > 0;
    vary_activity(p, dice);
    vary_learning(p, dice);
    p.code = {.ge = 0.2F, .min_act = dice.between(0.2F, 1), .width = {0.2F, dice.between(0.2F, 0.4F)}};
    p.neuromodulation.receptor = DopamineReceptor::kD1;
    p.striatum.gate_threshold = dice.between(0.05F, 0.3F);
  }
  const auto params_of = [&](const char* name) -> LayerParams& {
    return model.layers[model.layer_index(name)].params;
  };
  for (const char* name : {"Extinction", "NoGo", "PatchD2"})
    params_of(name).neuromodulation.receptor = DopamineReceptor::kD2;
  params_of("US").neuromodulation.valence = static_cast<Valence>(seed % 3);
  if (seed % 4 == 3) params_of("US").neuromodulation.receptor = DopamineReceptor::kD2;
  params_of("PV").neuromodulation.valence = static_cast<Valence>(seed % 2);
  params_of("CeMNeg").neuromodulation.valence = Valence::kNegative;
  params_of("LDT").ldt = {
      dice.between(0.1F, 0.4F), 1, {model.layer_index("Cue"), kNoLayer, kNoLayer, kNoLayer}};
  params_of("Goals").context.reports_goals = true;
  params_of("Goals").dendrite.modulation_base = 0.5F;
  for (Path& path : model.paths) {
    PathParams& p = path.params = {.type = path.params.type, .inlet = path.params.inlet};
    vary_path(p, dice);
    p.hebb.is_on = false;
    p.slow.adapts &= p.type != PathType::kBla;
    dice.vary(p.matrix.learns_from_reward_activity);
    dice.vary(p.bla.negative_share, 0.1F, 1);
    const std::string name = model.path_name(path);
    if (name == "GoalsToExtinction" || name == "ThalamusToGoals") p.inlet = Inlet::kModulatory;
    if (p.inlet != Inlet::kExcitatory) p.absolute_strength = 0.3F;
  }
  model.schedule.slow_interval = 4;
  derive(model);
  check(model);
  return model;
}

Model with_noise(Model model) {
  for (Layer& layer : model.layers) {
    layer.params.noise = {.is_on = true, .ge = 0.01F, .gi = 0.01F};
    layer.params.self_maintenance.neurons = 10;
  }
  derive(model);
  return model;
}

RecordedInput random_input(const Model& model, int trial, int datum) {
  Dice dice{trial, datum};
  RecordedInput input;
  for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
    const LayerType type = model.layers[layer].params.type;
    if (type != LayerType::kInput && type != LayerType::kTarget && type != LayerType::kCompare) continue;
    std::vector<float> values(model.layers[layer].units());
    for (float& value : values)
      value = dice.one_in(3) ? dice.between(0.7F, 1) : dice.one_in(8) ? -1.0F : 0.0F;
    input.at_start.push_back({layer, std::move(values)});
  }
  return input;
}

Modulators random_modulators(int trial, int datum) {
  Dice dice{trial, datum, 1};
  const auto seldom = [&](int count, float value) { return dice.one_in(count) ? value : 0; };
  Modulators m = {.dopamine = dice.between(-1, 1),
                  .ach = dice.between(0.5F, 1),
                  .tonic_dopamine = dice.between(0, 0.1F),
                  .has_reward = seldom(3, 1),
                  .gives_up = seldom(8, 1),
                  .goal_maintenance = dice.one_in(3) ? 1 : dice.between(0, 0.4F),
                  .urgency = seldom(4, dice.between(0.2F, 1)),
                  .lhb_dip = dice.between(0, 1),
                  .lhb_burst = dice.between(0, 1),
                  .lhb_dopamine = dice.between(-0.7F, 0.7F),
                  .positive_value = dice.between(0, 1),
                  .negative_value = dice.between(0, 1),
                  .expected_reward = dice.between(0, 0.1F),
                  .reward_error = dice.between(-1, 1),
                  .has_gated = seldom(2, 1)};
  for (float* values : {m.drives, m.positive_outcomes, m.negative_outcomes, m.costs})
    for (float& value : std::span(values, kMaxOutcomes)) value = seldom(2, dice.between(0.1F, 1.2F));
  return m;
}

void show_random_inputs(Network& network, int trial) {
  for (int datum = 0; datum < network.ndata(); ++datum) {
    const int number = network.ranks().index * network.ndata() + datum;
    for (const Stimulus& stimulus : random_input(network.model(), trial, number).at_start)
      network.set_input(stimulus.layer, datum, stimulus.values);
    network.modulators(datum) = random_modulators(trial, number);
  }
}

}  // namespace warpfuse::spike
