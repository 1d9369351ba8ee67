// Against the float64 reference, and against what can be worked out by hand.
#include <gmock/gmock.h>

#include <bit>
#include <map>
#include <numeric>

#include "errors.h"
#include "reference.h"
#include "samples.h"

namespace warpfuse::spike {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class ArithmeticTest : public SpikeTest {};
WARPFUSE_ON_EVERY_BACKEND(ArithmeticTest);

SpikeCycles spikes_of_next_trial(Network& network) {
  const Model& model = network.model();
  SpikeCycles spikes(network.ndata());
  for (auto& layers : spikes)
    for (const Layer& layer : model.layers) layers.emplace_back(layer.units());
  for (int cycle = 0; cycle < model.schedule.trial_cycles(); ++cycle) {
    // The ends of the phases may clear a spike.
    if (cycle == 0) network.start_trial();
    if (cycle == model.schedule.minus_cycles) {
      network.end_minus_phase();
      network.start_plus_phase();
    }
    network.run_cycles(1);
    for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
      const std::vector<float> spiked = network.neuron_values(layer, "Spike");
      const size_t units = model.layers[layer].units();
      for (size_t i = 0; i < spiked.size(); ++i)
        if (spiked[i] != 0) spikes[i / units][layer][i % units].push_back(cycle);
    }
  }
  network.end_plus_phase();
  return spikes;
}

/// Runs a network freely, and the reference with its spikes.
class Comparison {
 public:
  void run(const Device& device, const Model& model, int ndata) {
    constexpr int kPatterns = 6;
    const Weights weights = initial_weights(model, ndata);
    Network network(device, model, weights, {.ndata = ndata, .keeps_traces = ndata % 2 == 0});
    reference::Network twin(model, weights, ndata);
    for (int trial = 0; trial * ndata < kPatterns; ++trial) {
      std::vector<RecordedInput> inputs;
      for (int datum = 0; datum < ndata; ++datum) {
        inputs.push_back(random_input(model, trial, datum));
        twin.modulators[datum] = random_modulators(trial, datum);
      }
      show_random_inputs(network, trial);
      const SpikeCycles spikes = spikes_of_next_trial(network);
      twin.run_trial(inputs, spikes);
      for (int datum = 0; datum < ndata; ++datum)
        compare_modulators(network.modulators(datum), twin.modulators[datum]);
      for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
        compare_neurons(network, twin, layer);
        for (const auto& layers : spikes)
          for (const auto& cycles : layers[layer])
            spikes_by_layer_[model.layers[layer].name] += std::ssize(cycles);
      }

      network.compute_changes();
      twin.compute_changes();
      compare_synapses(network, twin, "DWt", [](const auto& s) { return s.change; });
      if (ndata % 2 == 0) {
        compare_synapses(network, twin, "Tr", [](const auto& s) {
          return std::accumulate(s.traces.begin(), s.traces.end(), 0.0);
        });
      }
      network.apply_changes();
      twin.apply_changes();
    }
    compare_synapses(network, twin, "Wt", [](const auto& s) { return s.weight; });
    compare_synapses(network, twin, "SWt", [](const auto& s) { return s.slow; });
    compare_synapses(network, twin, "LWt", [](const auto& s) { return s.linear; });
    compare_averages(network.weights(), twin);
    for (size_t layer = 0; layer < model.layers.size(); ++layer) {
      for (int unit = 0; unit < model.layers[layer].units(); ++unit, ++units_)
        strayed_units_ += has_strayed(twin, layer, unit) ? 1 : 0;
    }
  }

  /// The limits are those of the recorded cases.
  void expect_agreement() {
    EXPECT_LE(strayed_units_, units_ / 50);
    for (const auto& [layer, spikes] : spikes_by_layer_) EXPECT_GT(spikes, 0) << layer;
    for (auto& [name, seen] : errors_) {
      const bool is_voltage = name.starts_with("Vm");
      const double limit = is_voltage ? 2e-2 : name == "DWt" ? 1e-6 : name.ends_with("Wt") ? 5e-5 : 5e-4;
      // Unlike those cases these were not selected, and a neuron that lingers at its threshold magnifies
      // rounding.
      const bool follows_voltage = is_voltage || name == "MahpN";
      EXPECT_LE(seen.quantile(follows_voltage ? 0.99 : 0.999), limit) << name;
      if (!follows_voltage) {
        EXPECT_LE(seen.max(), 50 * limit) << name;
      }
    }
  }

 private:
  /// Once the two disagree on a spike, that neuron's voltages and all that it learns are no longer
  /// comparable.
  static bool has_strayed(const reference::Network& twin, size_t layer, size_t unit) {
    return std::ranges::any_of(
        twin.sheets, [&](const auto& layers) { return layers[layer].neurons[unit].was_overridden; });
  }

  void compare_neurons(Network& network, const reference::Network& twin, int layer) {
    const auto compare = [&](const char* variable, double (*expected)(const reference::Neuron&)) {
      const std::vector<float> values = network.neuron_values(layer, variable);
      const size_t units = network.model().layers[layer].units();
      for (size_t i = 0; i < values.size(); ++i) {
        if (!has_strayed(twin, layer, i % units))
          errors_[variable].add(values[i], expected(twin.sheets[i / units][layer].neurons[i % units]));
      }
    };
    compare("Vm", [](const auto& n) { return n.vm; });
    compare("VmDend", [](const auto& n) { return n.dendrite_vm; });
    compare("GnmdaSyn", [](const auto& n) { return n.nmda; });
    compare("GababM", [](const auto& n) { return n.gaba_m; });
    compare("MahpN", [](const auto& n) { return n.medium_ahp; });
    compare("ActM", [](const auto& n) { return n.act_m; });
    compare("ActP", [](const auto& n) { return n.act_p; });
    compare("CaP", [](const auto& n) { return n.calcium.p; });
    compare("CaD", [](const auto& n) { return n.calcium.d; });
    compare("LearnCaP", [](const auto& n) { return n.learning_calcium.p; });
    compare("LearnCaD", [](const auto& n) { return n.learning_calcium.d; });
    compare("ETrLearn", [](const auto& n) { return n.eligibility_factor; });
    compare("RLRate", [](const auto& n) { return n.rate; });
    compare("CtxtGe", [](const auto& n) { return n.context; });
    compare("CaPMax", [](const auto& n) { return n.peak_calcium; });

    const std::vector<float> flags = network.pool_values(layer, "Gated");
    auto flag = flags.begin();
    for (const auto& sheets : twin.sheets)
      for (const reference::Pool& pool : sheets[layer].pools)
        errors_["Gated"].add(*flag++, pool.has_gated ? 1 : 0);
  }

  void compare_modulators(const Modulators& actual, const Modulators& expected) {
    using Floats = std::array<float, sizeof(Modulators) / sizeof(float)>;
    const auto a = std::bit_cast<Floats>(actual), b = std::bit_cast<Floats>(expected);
    for (size_t i = 0; i < a.size(); ++i) errors_["modulators"].add(a[i], b[i]);
  }

  void compare_synapses(Network& network, const reference::Network& twin, const char* variable,
                        double (*expected)(const reference::Synapse&)) {
    for (int path = 0; path < std::ssize(twin.synapses); ++path) {
      const std::vector<float> values = network.synapse_values(path, variable);
      auto value = values.begin();
      Errors& of_variable = errors_[variable];
      for (size_t unit = 0; unit < twin.synapses[path].size(); ++unit) {
        const bool counts = !has_strayed(twin, network.model().paths[path].receiver, unit);
        for (const reference::Synapse& s : twin.synapses[path][unit]) {
          if (counts) of_variable.add(*value, expected(s));
          ++value;
        }
      }
    }
  }

  void compare_averages(const Weights& weights, const reference::Network& twin) {
    for (size_t layer = 0; layer < weights.layers.size(); ++layer) {
      const LayerWeights& actual = weights.layers[layer];
      const reference::Averages& expected = twin.averages[layer];
      errors_["ActMAvg"].add(actual.mean_minus_activity, expected.minus_activity);
      errors_["ActPAvg"].add(actual.mean_plus_activity, expected.plus_activity);
      errors_["AvgMaxGeM"].add(actual.mean_max_ge, expected.max_ge);
      errors_["AvgMaxGiM"].add(actual.mean_max_gi, expected.max_gi);
      errors_["GiMult"].add(actual.gi_factor, expected.gi_factor);
      for (size_t unit = 0; unit < expected.units.size(); ++unit) {
        errors_["ActAvg"].add(actual.mean_activity[unit], expected.units[unit].mean_activity);
        errors_["TrgAvg"].add(actual.target_share[unit], expected.units[unit].target);
        errors_["AvgDif"].add(actual.share_error[unit], expected.units[unit].share_error);
      }
    }
  }

  std::map<std::string, Errors> errors_;
  std::map<std::string, int64_t> spikes_by_layer_;
  int units_ = 0;
  int strayed_units_ = 0;
};

TEST_P(ArithmeticTest, RandomNetworksMatchTheReference) {
  Comparison comparison;
  for (int seed = 0; seed < 6; ++seed) comparison.run(device(), random_model(seed), 1 + seed % 3);
  comparison.expect_agreement();
}

TEST_P(ArithmeticTest, RandomAgentsMatchTheReference) {
  Comparison comparison;
  for (int seed = 0; seed < 4; ++seed) comparison.run(device(), random_agent(seed), 1 + seed % 2);
  comparison.expect_agreement();
}

/// Inputs that all spike at once, through weights of 1 to one receiver, each with `scale`.
Network fan_in(const Device& device, int inputs, float scale, int delay = 2, int paths = 1) {
  Model model = sketched_model({{"Crowd", "Input", {1, inputs}}, {"Victim", "Super", {1, 1}}},
                               std::vector<PathSketch>(paths, {"Crowd", "Victim"}));
  for (Path& path : model.paths) {
    path.params.delay = delay;
    path.params.absolute_strength = scale / path.params.scale;
  }
  derive(model);
  Weights weights = initial_weights(model, 0);
  for (PathWeights& path : weights.paths) std::ranges::fill(path.weights, 1);
  return {device, model, weights};
}

void spike_at(Network& network, const std::vector<int>& cycles) {
  network.force_spikes(0, 0, std::vector(network.model().layers[0].units(), cycles));
}

TEST_P(ArithmeticTest, SpikesArriveOneCycleAfterTheirDelay) {
  for (const int delay : {0, 1, 2, 3, 17, kMaxDelay}) {
    Network network = fan_in(device(), 3, 0.125F, delay);
    const std::vector<int> sent = {0, 1, 70, 149, 199};
    spike_at(network, sent);
    for (int time = 0; time < 400; ++time) {
      network.step();
      const int origin = time - delay - 1;
      const bool is_due = origin >= 0 && std::ranges::binary_search(sent, origin % 200);
      ASSERT_NEAR(network.neuron_values(1, "GeRaw")[0], is_due ? 0.375 : 0, 1e-6)
          << "delay " << delay << ", cycle " << time;
    }
  }
}

TEST_P(ArithmeticTest, SumsAreRightUpToTheirLimit) {
  Network network = fan_in(device(), 127, 1);
  spike_at(network, {0});
  network.step(4);
  EXPECT_NEAR(network.neuron_values(1, "GeRaw")[0], 127, 1e-4);
  EXPECT_NEAR(network.pool_values(1, "FFs")[0], 127, 1e-4);
  network.run_trial();
  EXPECT_NO_THROW(network.synchronize());
}

TEST_P(ArithmeticTest, StrongerExcitationIsAnErrorThatNamesTheLayer) {
  struct Crowd {
    int inputs;
    float scale;
    int paths;
  };
  // Past 256 a sum wraps round to look harmless, and a single term may be too large as well.
  for (const auto& [inputs, scale, paths] :
       {Crowd{129, 1, 1}, {257, 1, 1}, {512, 1, 1}, {1, 300, 1}, {65, 1, 4}}) {
    const auto run = [&, inputs = inputs, scale = scale, paths = paths] {
      Network network = fan_in(device(), inputs, scale, 2, paths);
      spike_at(network, {0});
      network.run_trial();
      network.synchronize();
    };
    EXPECT_THAT(run, ThrowsMessage<OverflowError>(HasSubstr("Victim"))) << inputs << " inputs of " << scale;
  }
}

TEST_P(ArithmeticTest, AResetDoesNotHideAnOverflow) {
  Network network = fan_in(device(), 129, 1, 2, 1);
  spike_at(network, {0});
  network.run_trial();
  EXPECT_THROW(network.reset_activity(), OverflowError);
  network.reset_activity();
  EXPECT_NO_THROW(network.synchronize());
}

// Mean subtraction moves every synapse that changes at all, so this decides how much is learned.
TEST_P(ArithmeticTest, ASilentSendersChangesLastThroughTheSubnormalNumbers) {
  const Model model = sketched_model({{"Once", "Input", {1, 1}},
                                      {"Taught", "Target", {1, 1}},
                                      {"Hidden", "Super", {1, 1}},
                                      {"CT", "CT", {1, 1}}},
                                     {{"Once", "Taught"}, {"Once", "Hidden"}, {"Once", "CT", "CTCtxt"}});
  const Weights weights = initial_weights(model, 0);
  Network network(device(), model, weights);
  reference::Network twin(model, weights, 1);
  std::vector<int> subnormal_trials(model.paths.size());
  for (int trial = 0; trial < 24; ++trial) {
    SpikeCycles spikes = {std::vector(4, std::vector<std::vector<int>>{{120, 160, 170, 180, 190}})};
    if (trial > 0) spikes[0][0][0].clear();
    for (int layer = 0; layer < 4; ++layer) network.force_spikes(layer, 0, spikes[0][layer]);
    network.run_trial();
    twin.run_trial({{}}, spikes);
    network.compute_changes();
    twin.compute_changes();
    for (int path = 0; path < std::ssize(model.paths); ++path) {
      const double change = std::abs(twin.synapses[path][0][0].change);
      if (change > 1e-46 && change < 1e-44) continue;
      EXPECT_EQ(network.synapse_values(path, "DWt")[0] != 0, change > 1e-45) << path << " in trial " << trial;
      subnormal_trials[path] += change > 1e-45 && change < 1e-38 ? 1 : 0;
    }
    network.apply_changes();
    twin.apply_changes();
  }
  EXPECT_THAT(subnormal_trials, ::testing::Each(::testing::Gt(0)));
}

TEST_P(ArithmeticTest, AWeightThatRunsAwayIsAnErrorThatNamesThePathway) {
  Model model = random_agent(0);
  for (Path& path : model.paths)
    if (model.path_name(path) == "CueToExtinction") path.params.learning = {.base_rate = 1e6F};
  derive(model);
  Network network(device(), model, initial_weights(model, 0), {.ndata = 8});
  show_random_inputs(network, 0);
  network.run_trial();
  network.learn();
  EXPECT_THAT([&] { network.synchronize(); }, ThrowsMessage<DivergenceError>(HasSubstr("Cue to Extinction")));
}

TEST_P(ArithmeticTest, AnUnclampedLayerIsInhibitedByItsSpikesForOneTrial) {
  const Model model = sketched_model({{"Input", "Input", {1, 2}}}, {});
  Network network(device(), model, initial_weights(model, 0), {.ndata = 2});
  for (const int datum : {0, 1}) network.set_input(0, datum, std::vector{1.0F, 0.0F});
  network.step(50);
  network.unclamp(0, 1);
  network.step();
  const std::vector<float> gi = network.pool_values(0, "TotalGi");
  const InhibitionParams& p = model.layers[0].params.layer_inhibition;
  EXPECT_GT(gi[1], gi[0]);
  EXPECT_NEAR(gi[1] - gi[0], p.gi * (network.pool_values(0, "FSi")[1] - p.fast_threshold), 1e-5);
  network.run_trial();
  network.step();
  EXPECT_THAT(network.pool_values(0, "Clamped"), ::testing::Each(1));
}

TEST_P(ArithmeticTest, ARewardDecaysTheEligibilityFactorWithItsTrace) {
  Model model = sketched_model({{"Eligible", "Super", {1, 1}}}, {});
  LayerParams& p = model.layers[0].params;
  p.learning_calcium.eligibility_gain = 2;
  p.decay.on_reward = true;
  p.decay.calcium = 0.5F;
  derive(model);
  Network network(device(), model, initial_weights(model, 0));
  network.modulators(0).has_reward = 1;
  spike_at(network, {120, 140, 160, 180});
  network.run_trial();
  const float trace = network.neuron_values(0, "ETrace")[0];
  EXPECT_GT(trace, 0.01);
  EXPECT_NEAR(network.neuron_values(0, "ETrLearn")[0], 1 + 2 * trace, 1e-6);
}

TEST_P(ArithmeticTest, NoiseComesAtItsRate) {
  Model model = sketched_model({{"Noisy", "Super", {10, 10}}}, {});
  model.layers[0].params.noise = {.is_on = true, .ge_hz = 50, .ge = 0.001F, .gi_hz = 250, .gi = 0.002F};
  model.layers[0].params.decay.activity = 0;
  derive(model);
  Network network(device(), model, initial_weights(model, 0), {.ndata = 3, .seed = 5});
  network.run_trial();

  constexpr int kCycles = 400;
  double ge = 0, gi = 0;
  for (int cycle = 0; cycle < kCycles; ++cycle) {
    network.step();
    for (const float value : network.neuron_values(0, "GeNoise")) ge += value / (300.0 * kCycles);
    for (const float value : network.neuron_values(0, "GiNoise")) gi += value / (300.0 * kCycles);
  }
  // An interval is one cycle more than a Poisson count, and each event lingers for the synapse's time
  // constant.
  EXPECT_NEAR(ge / (0.001 * 5), 1 / (1 + 1000 / 50.0), 0.02 / 21);
  EXPECT_NEAR(gi / (0.002 * 7), 1 / (1 + 1000 / 250.0), 0.02 / 5);
  std::vector<float> last = network.neuron_values(0, "GiNoise");
  std::ranges::sort(last);
  EXPECT_EQ(std::ranges::adjacent_find(last), last.end()) << "two units or data share their noise";
}

}  // namespace
}  // namespace warpfuse::spike
