// Ways of running a network that must give the same result, and calls that must be refused.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <barrier>
#include <map>
#include <thread>

#include "samples.h"
#include "warpfuse/spike/task.h"

namespace warpfuse::spike {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Snapshot = std::map<std::string, std::vector<float>>;

/// Every variable of every neuron and pool, for `count` data from `first` on.
Snapshot activity_of(Network& network, int first, int count) {
  const auto chosen = [&](const std::vector<float>& values) {
    const int64_t size = std::ssize(values) / network.ndata();
    return std::vector(values.begin() + first * size, values.begin() + (first + count) * size);
  };
  Snapshot snapshot;
  for (int layer = 0; layer < std::ssize(network.model().layers); ++layer) {
    const std::string& name = network.model().layers[layer].name;
    for (const std::string& variable : Network::neuron_variables())
      snapshot[fmt::format("{} unit {}", name, variable)] = chosen(network.neuron_values(layer, variable));
    for (const std::string& variable : Network::pool_variables())
      snapshot[fmt::format("{} pool {}", name, variable)] = chosen(network.pool_values(layer, variable));
  }
  return snapshot;
}

std::vector<std::string> differences(const Snapshot& a, const Snapshot& b) {
  std::vector<std::string> names;
  for (const auto& [name, values] : a)
    if (values != b.at(name)) names.push_back(name);
  return names;
}

void expect_same(Network& a, Network& b) {
  EXPECT_THAT(differences(activity_of(a, 0, a.ndata()), activity_of(b, 0, b.ndata())), ::testing::IsEmpty());
  EXPECT_TRUE(a.weights() == b.weights());
}

void train(Network& network, int first_trial, int trials) {
  for (int trial = first_trial; trial < first_trial + trials; ++trial) {
    show_random_inputs(network, trial);
    network.run_trial();
    network.learn();
  }
}

class InvarianceTest : public SpikeTest {
 protected:
  Network network_of(const Model& model, const NetworkOptions& options) const {
    return {device(), model, initial_weights(model, 1), options};
  }
};
WARPFUSE_ON_EVERY_BACKEND(InvarianceTest);

TEST_P(InvarianceTest, SingleCyclesMakeAWholeTrial) {
  for (const int seed : {1, 2}) {
    const Model model = with_noise(random_model(seed));
    Network whole = network_of(model, {.ndata = seed}), stepped = network_of(model, {.ndata = seed});
    train(whole, 0, 4);
    for (int trial = 0; trial < 4; ++trial) {
      show_random_inputs(stepped, trial);
      const int stride = trial % 2 == 0 ? 7 : 1;
      for (int left = model.schedule.trial_cycles(); left > 0; left -= stride)
        stepped.step(std::min(stride, left));
      stepped.learn();
    }
    expect_same(whole, stepped);
  }
}

TEST_P(InvarianceTest, SingleCyclesMakeAWholeTrialOfAnAgent) {
  for (const char* name : {"bgventral", "choose"}) {
    const Model model = built_in_model(name);
    Network whole = network_of(model, {.ndata = 1}), stepped = network_of(model, {.ndata = 1});
    const auto whole_task = make_task(whole, {}), stepped_task = make_task(stepped, {});
    for (int trial = 0; trial < 3; ++trial) {
      whole_task->run_trial();
      stepped_task->run_trial([&](int count) {
        for (int i = 0; i < count; ++i) stepped.run_cycles(1);
      });
    }
    expect_same(whole, stepped);
  }
}

TEST_P(InvarianceTest, DataDoNotMeetWithoutLearning) {
  constexpr int kData = 16;
  const Model model = with_noise(random_model(3));
  const auto run = [](Network& network) {
    for (int trial = 0; trial < 2; ++trial) {
      show_random_inputs(network, trial);
      network.run_trial();
    }
  };
  Network together = network_of(model, {.ndata = kData, .seed = 9});
  run(together);
  for (int datum = 0; datum < kData; ++datum) {
    Network alone =
        network_of(model, {.ndata = 1, .seed = 9, .ranks = {kData, datum, [](std::span<float>) {}}});
    run(alone);
    // The slow means are over all data, and only learning reads them.
    EXPECT_THAT(differences(activity_of(alone, 0, 1), activity_of(together, datum, 1)),
                ::testing::Each(::testing::ContainsRegex(" (ActAvg|DTrgAvg|Act[MP]Avg|AvgMaxG[ei]M)$")))
        << "datum " << datum;
  }
}

TEST_P(InvarianceTest, SlowMeansReadAsTheWeightsHaveThem) {
  Network network = network_of(random_model(1), {.ndata = 2});
  train(network, 0, 4);
  const Weights weights = network.weights();
  for (int layer = 0; layer < std::ssize(weights.layers); ++layer) {
    const LayerWeights& w = weights.layers[layer];
    for (const auto& [name, values] : {std::pair{"ActAvg", w.mean_activity},
                                       {"AvgPct", w.activity_share},
                                       {"TrgAvg", w.target_share},
                                       {"DTrgAvg", w.target_change},
                                       {"AvgDif", w.share_error}}) {
      const std::vector<float> read = network.neuron_values(layer, name);
      EXPECT_EQ(std::vector(read.begin() + std::ssize(values), read.end()), values) << name;
    }
    for (const auto& [name, value] : {std::pair{"ActMAvg", w.mean_minus_activity},
                                      {"ActPAvg", w.mean_plus_activity},
                                      {"AvgMaxGeM", w.mean_max_ge},
                                      {"AvgMaxGiM", w.mean_max_gi},
                                      {"GiMult", w.gi_factor}})
      EXPECT_THAT(network.pool_values(layer, name), ::testing::Each(value)) << name;
  }
}

TEST_P(InvarianceTest, NoiseFollowsTheSeed) {
  const Model model = with_noise(random_model(3));
  Network a = network_of(model, {.seed = 1}), b = network_of(model, {.seed = (uint64_t{1} << 32) + 1});
  a.run_trial();
  b.run_trial();
  EXPECT_NE(a.neuron_values(1, "GeNoise"), b.neuron_values(1, "GeNoise"));
}

TEST_P(InvarianceTest, LearningInOneStepIsLearningInTwo) {
  for (const int seed : {4, 5}) {
    const Model model = random_model(seed);
    Network fused = network_of(model, {.ndata = 3});
    Network split = network_of(model, {.ndata = 3, .keeps_traces = true});
    train(fused, 0, 4);
    for (int trial = 0; trial < 4; ++trial) {
      show_random_inputs(split, trial);
      split.run_trial();
      split.compute_changes();
      split.apply_changes();
    }
    expect_same(fused, split);
    EXPECT_FALSE(fused.weights() == initial_weights(model, 1));
  }
}

TEST_P(InvarianceTest, ARestoredNetworkGoesOnExactly) {
  for (const int seed : {6, 7}) {
    const Model model = with_noise(random_model(seed));
    const NetworkOptions options = {.ndata = seed - 4, .seed = 3};
    Network original = network_of(model, options);
    train(original, 0, 3);
    Network restored = Network::restored(device(), model, original.state(), options);
    expect_same(original, restored);
    train(original, 3, 3);
    train(restored, 3, 3);
    expect_same(original, restored);
    EXPECT_TRUE(original.state() == restored.state());
  }
}

TEST_P(InvarianceTest, AResetNetworkActsLikeANewOne) {
  const Model model = random_model(8);
  Network used = network_of(model, {.ndata = 2});
  train(used, 0, 2);
  used.reset_activity();
  Network fresh(device(), model, used.weights(), {.ndata = 2});
  for (Network* network : {&used, &fresh}) {
    show_random_inputs(*network, 2);
    network->run_trial();
  }
  EXPECT_THAT(differences(activity_of(used, 0, 2), activity_of(fresh, 0, 2)), ::testing::IsEmpty());
}

TEST_P(InvarianceTest, ItsOwnSpikesForcedChangeNothing) {
  Model model = sketched_model({{"Lone", "Input", {1, 1}}}, {});
  Network free = network_of(model, {}), forced = network_of(model, {}), silenced = network_of(model, {});
  for (Network* network : {&free, &forced, &silenced}) network->set_input(0, 0, std::vector{1.0F});
  std::vector<std::vector<int>> cycles(1);
  for (int cycle = 0; cycle < model.schedule.trial_cycles(); ++cycle) {
    free.step();
    if (free.neuron_values(0, "Spike")[0] != 0) cycles[0].push_back(cycle);
  }
  forced.force_spikes(0, 0, cycles);
  forced.run_trial();
  expect_same(free, forced);

  silenced.force_spikes(0, 0, std::vector<std::vector<int>>(1));
  silenced.run_trial();
  EXPECT_EQ(silenced.neuron_values(0, "CaP")[0], 0);
  EXPECT_EQ(silenced.neuron_values(0, "SpikeOverrides")[0], model.schedule.trial_cycles() - cycles[0].at(0));
}

/// Sums between two threads.
class Pair {
 public:
  Ranks rank(int index) {
    return {2, index, [this, index](std::span<float> values) {
              shared_[index].assign(values.begin(), values.end());
              meeting_.arrive_and_wait();
              for (size_t i = 0; i < values.size(); ++i) values[i] = shared_[0].at(i) + shared_[1].at(i);
              meeting_.arrive_and_wait();
            }};
  }

 private:
  std::array<std::vector<float>, 2> shared_;
  std::barrier<> meeting_{2};
};

TEST_P(InvarianceTest, TwoRanksLearnAsOne) {
  // Two trials reach both kinds of slow adaptation.
  const Model model = with_noise(random_model(9));
  Network single = network_of(model, {.ndata = 4});
  train(single, 0, 2);
  Pair pair;
  std::array<Weights, 2> learned;
  const auto run_rank = [&](int index) {
    Network network = network_of(model, {.ndata = 2, .ranks = pair.rank(index)});
    train(network, 0, 2);
    learned[index] = network.weights();
  };
  std::thread other(run_rank, 1);
  run_rank(0);
  other.join();

  EXPECT_TRUE(learned[0].paths == learned[1].paths);
  const Weights expected = single.weights();
  const auto expect_close = [](const std::vector<float>& a, const std::vector<float>& b) {
    EXPECT_THAT(a, ::testing::Pointwise(::testing::FloatNear(5e-5F), b));
  };
  for (size_t path = 0; path < expected.paths.size(); ++path) {
    for (const auto member :
         {&PathWeights::weights, &PathWeights::slow_weights, &PathWeights::linear_weights})
      expect_close(learned[0].paths[path].*member, expected.paths[path].*member);
  }
  for (size_t layer = 0; layer < expected.layers.size(); ++layer) {
    const LayerWeights &a = learned[0].layers[layer], &b = expected.layers[layer];
    for (const auto member :
         {&LayerWeights::mean_activity, &LayerWeights::target_share, &LayerWeights::share_error})
      expect_close(a.*member, b.*member);
    expect_close({a.mean_minus_activity, a.mean_plus_activity, a.gi_factor},
                 {b.mean_minus_activity, b.mean_plus_activity, b.gi_factor});
  }
}

TEST(ThreadsTest, TheirNumberChangesNothing) {
  // Unequal shares of the data for each thread, and one large network split among all.
  for (const auto& [width, ndata] : {std::pair(4, 5), {18, 1}}) {
    Model model = with_noise(random_model(10, width));
    // Threads that share a datum meet in every cycle, which is slow on a busy machine.
    model.schedule.minus_cycles = 40, model.schedule.plus_cycles = 20;
    for (Layer& layer : model.layers) layer.params.timing = {.coincidence_cycles = 40};
    derive(model);
    const Weights weights = initial_weights(model, 1);
    Network one(Device({.device = "cpu", .threads = 1}), model, weights, {.ndata = ndata});
    train(one, 0, 2);
    for (const int threads : {2, 3}) {
      Network several(Device({.device = "cpu", .threads = threads}), model, weights, {.ndata = ndata});
      train(several, 0, 2);
      expect_same(one, several);
    }
  }
}

TEST_P(InvarianceTest, CallsOutOfOrderAreRefusedAndDoNoHarm) {
  const Model model = random_model(11);
  Network network = network_of(model, {}), untroubled = network_of(model, {});
  show_random_inputs(network, 0);
  EXPECT_THROW(network.run_cycles(1), Error);
  EXPECT_THROW(network.end_minus_phase(), Error);
  EXPECT_THROW(network.learn(), Error);
  EXPECT_THROW(network.step(model.schedule.trial_cycles() + 1), Error);
  network.start_trial();
  EXPECT_THROW(network.start_trial(), Error);
  EXPECT_THROW(network.run_cycles(-1), Error);
  EXPECT_THROW(network.run_cycles(model.schedule.minus_cycles + 1), Error);
  EXPECT_THROW(network.end_minus_phase(), Error);
  EXPECT_THROW(network.state(), Error);
  network.run_cycles(model.schedule.minus_cycles);
  EXPECT_THROW(network.start_plus_phase(), Error);
  network.end_minus_phase();
  EXPECT_THROW(network.run_cycles(1), Error);
  network.start_plus_phase();
  EXPECT_THROW(network.end_plus_phase(), Error);
  EXPECT_THROW(network.learn(), Error);
  network.run_trial();
  EXPECT_THROW(network.apply_changes(), Error);
  network.learn();
  EXPECT_THROW(network.learn(), Error);

  train(untroubled, 0, 1);
  expect_same(network, untroubled);
}

TEST_P(InvarianceTest, BadArgumentsAreRefusedByName) {
  const Model model = random_model(11);
  Network network = network_of(model, {.ndata = 2});
  const int input = model.layer_index("Input"), hidden = model.layer_index("Hidden");
  std::vector<float> values(model.layers[input].units());
  const std::vector<float> too_long(values.size() + 1), of_hidden(model.layers[hidden].units());
  EXPECT_THAT([&] { network.set_input(input, 0, too_long); }, ThrowsMessage<ShapeError>(HasSubstr("Input")));
  EXPECT_THAT([&] { network.set_input(hidden, 0, of_hidden); }, ThrowsMessage<Error>(HasSubstr("Hidden")));
  EXPECT_THAT([&] { network.neuron_values(input, "VmDent"); },
              ThrowsMessage<ConfigError>(HasSubstr("VmDend")));
  EXPECT_THAT([&] { network.pool_values(input, "TotalG"); },
              ThrowsMessage<ConfigError>(HasSubstr("TotalGi")));
  EXPECT_THAT([&] { network.synapse_values(0, "DSW"); }, ThrowsMessage<ConfigError>(HasSubstr("DSWt")));
  for (const int datum : {-1, 2}) {
    EXPECT_THROW(network.set_input(input, datum, values), Error);
    EXPECT_THROW(network.modulators(datum), Error);
    EXPECT_THROW(network.unclamp(input, datum), Error);
  }
  for (const int index : {-1, 1000}) {
    EXPECT_THROW(network.neuron_values(index, "Vm"), Error);
    EXPECT_THROW(network.synapse_values(index, "Wt"), Error);
    EXPECT_THROW(network.force_spikes(input, 0, std::vector(values.size(), std::vector{index})), Error);
  }
  EXPECT_THROW(network.force_spikes(input, 0, {}), ShapeError);
  values[1] = std::nanf("");
  EXPECT_THROW(network.set_input(input, 0, values), Error);

  const Model other = random_model(12);
  EXPECT_THROW(Network(device(), other, network.weights()), ShapeError);
  EXPECT_THROW(Network::restored(device(), other, network.state(), {.ndata = 2}), ShapeError);
  EXPECT_THROW(Network::restored(device(), model, network.state(), {.ndata = 3}), ShapeError);
  EXPECT_THROW(Network::restored(device(), model, {}, {.ndata = 2}), Error);
  for (const int ndata : {-1, kMaxData + 1}) EXPECT_THROW(network_of(model, {.ndata = ndata}), Error);
  EXPECT_THROW(network_of(model, {.ranks = {2, 2, [](std::span<float>) {}}}), Error);
  EXPECT_THROW(network_of(model, {.ranks = {2, 0, {}}}), Error);
}

}  // namespace
}  // namespace warpfuse::spike
