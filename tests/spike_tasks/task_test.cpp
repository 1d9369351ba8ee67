// Tasks driving networks. The runs named DISABLED_ take minutes on a CPU; docs/spike-tasks.md says how to run
// them.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <set>

#include "spike/tasks/layers.h"
#include "support/backends.h"
#include "support/files.h"
#include "warpfuse/spike/task.h"

namespace warpfuse::spike {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::ThrowsMessage;

std::vector<double> values_of(const std::vector<Score>& scores) {
  std::vector<double> values(scores.size());
  std::ranges::transform(scores, values.begin(), &Score::value);
  return values;
}

struct Pupil {
  Pupil(const Device& device, const Model& model, int ndata, TaskOptions options = {}, Ranks ranks = {})
      : network(device, model, initial_weights(model, options.seed),
                {.ndata = ndata, .seed = options.seed, .ranks = std::move(ranks)}),
        task(make_task(network, std::move(options))) {}

  void run(int64_t trials) const {
    for (int64_t trial = 0; trial < trials; ++trial) task->run_trial();
  }
  std::vector<Score> run_epoch() const {
    run(task->trials_per_epoch());
    return task->take_scores();
  }
  /// One more than `limit` if it never gets there.
  int epochs_to_master(int limit) const {
    int epoch = 1;
    while (epoch <= limit && !task->is_mastered(run_epoch())) ++epoch;
    return epoch;
  }
  std::vector<float> shown(std::string_view layer) {
    return network.neuron_values(network.model().layer_index(layer), "Ext");
  }

  Network network;
  std::unique_ptr<Task> task;
};

/// For ra25: row r turns on unit r of both layers.
PatternTable one_unit_a_row(int rows) {
  std::vector<float> values(rows * size_t{25});
  for (size_t row = 0; row < static_cast<size_t>(rows); ++row) values[row * 26] = 1;
  return {std::vector<std::string>(rows), {{0, values}, {3, values}}};
}

int first_on(std::span<const float> values) {
  return static_cast<int>(std::ranges::max_element(values) - values.begin());
}

class TaskTest : public testing::BackendTest {
 protected:
  /// Of one epoch of ra25.
  static std::vector<int> rows_shown(Pupil& pupil) {
    std::vector<int> rows;
    for (int trial = 0; trial < pupil.task->trials_per_epoch(); ++trial) {
      pupil.run(1);
      const std::vector<float> inputs = pupil.shown("Input");
      for (int datum = 0; datum < pupil.network.ndata(); ++datum)
        rows.push_back(first_on(row_of(inputs, datum, 25)));
    }
    return rows;
  }

  void expect_exact_resumption(const char* name, int trials) const {
    SCOPED_TRACE(name);
    const Model model = built_in_model(name);
    Pupil original(device(), model, 2, {.seed = 5});
    original.run(trials);
    Network network = Network::restored(device(), model, original.network.state(), {.ndata = 2, .seed = 5});
    const std::unique_ptr<Task> resumed = make_task(network, {.seed = 5});
    resumed->restore(original.task->state());
    original.run(trials);
    for (int trial = 0; trial < trials; ++trial) resumed->run_trial();
    EXPECT_EQ(resumed->state(), original.task->state());
    EXPECT_EQ(values_of(resumed->take_scores()), values_of(original.task->take_scores()));
    EXPECT_TRUE(network.weights() == original.network.weights());
  }

  /// Spikes per neuron and cycle, by layer, over the first trials.
  std::map<std::string, double> spike_rates(const std::string& name, int ndata, int trials) const {
    Pupil pupil(device(), built_in_model(name), ndata);
    const Model& model = pupil.network.model();
    std::map<std::string, double> rates;
    const auto count_spikes = [&](int cycles) {
      for (int cycle = 0; cycle < cycles; ++cycle) {
        pupil.network.run_cycles(1);
        for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
          const std::vector<float> spikes = pupil.network.neuron_values(layer, "Spike");
          rates[model.layers[layer].name] += std::accumulate(spikes.begin(), spikes.end(), 0.0) /
                                             static_cast<double>(spikes.size()) / trials /
                                             model.schedule.trial_cycles();
        }
      }
    };
    for (int trial = 0; trial < trials; ++trial) pupil.task->run_trial(count_spikes);
    return rates;
  }

  /// Each layer's rate against emer/axon's, as the logarithm of their ratio.
  std::vector<double> rate_errors(const std::filesystem::path& references, const std::string& name, int ndata,
                                  int trials) const {
    const std::map<std::string, double> rates = spike_rates(name, ndata, trials);
    std::ifstream file(references / "spike/learning/spike_rates.tsv");
    std::vector<double> errors;
    for (std::string network, layer, rate; file >> network >> layer >> rate;) {
      if (network != name) continue;
      // Less than a spike in five trials is as good as none.
      constexpr double kFloor = 1e-3;
      errors.push_back(std::abs(std::log((rates.at(layer) + kFloor) / (std::stod(rate) + kFloor))));
      RecordProperty(fmt::format("{}.{}", name, layer),
                     fmt::format("{:.5f} against {}", rates.at(layer), rate));
    }
    std::ranges::sort(errors);
    return errors;
  }
};
WARPFUSE_ON_EVERY_BACKEND(TaskTest);

TEST_P(TaskTest, AnEpochShowsEveryRowInANewOrder) {
  Model model = built_in_model("ra25");
  model.environment = R"({"Trials": 1})";
  Pupil pupil(device(), model, 4, {.patterns = one_unit_a_row(7)});
  const std::vector<int> first = rows_shown(pupil);
  const std::vector<int> second = rows_shown(pupil);
  EXPECT_EQ(first.size(), 8);
  EXPECT_NE(first, second);
  for (const auto& rows : {first, second}) EXPECT_EQ(std::set(rows.begin(), rows.begin() + 7).size(), 7);
}

TEST_P(TaskTest, ATestGoesInOrderLearnsNothingAndCountsEachRowOnce) {
  const Model model = built_in_model("ra25");
  PatternTable table = one_unit_a_row(3);
  // Only the last row has targets to miss.
  std::fill_n(table.columns[1].values.begin(), 50, -1);
  std::fill_n(table.columns[1].values.begin() + 50, 25, 1);
  Pupil pupil(device(), model, 2, {.patterns = table, .learns = false});
  EXPECT_THAT(rows_shown(pupil), ElementsAre(0, 1, 2, 0));
  EXPECT_DOUBLE_EQ(pupil.task->take_scores().front().value, 1 / 3.0);
  EXPECT_TRUE(pupil.network.weights().paths == initial_weights(model, 0).paths);
  EXPECT_FALSE(pupil.task->is_mastered(pupil.task->take_scores())) << "nothing has been scored since";
}

TEST_P(TaskTest, TheGrammarSpellsLegalWords) {
  Pupil pupil(device(), built_in_model("deepfsa"), 1, {.learns = false});
  std::string text;
  while (std::ranges::count(text, 'E') < 4) {
    pupil.run(1);
    const int letter = first_on(pupil.shown("Input"));
    EXPECT_EQ(pupil.shown("Targets").at(letter), 1);
    text += "BTSXVPE"[letter];
  }
  EXPECT_THAT(text, ::testing::MatchesRegex("(B(TS*XS|(TS*XX|P)(T*VPX)*T*V(V|PS))E)+"));
}

TEST_P(TaskTest, GoingAheadEarnsTheSignOfTheOffer) {
  // Most seeds start with weights that never gate.
  Pupil pupil(device(), built_in_model("bgventral"), 16, {.seed = 5});
  pupil.run(2);
  const std::vector<float> gated =
      pupil.network.pool_values(pupil.network.model().layer_index("VMatrixGo"), "Gated");
  const std::vector<float> gains = pupil.shown("ACCPos");
  const std::vector<float> losses = pupil.shown("ACCNeg");
  pupil.run(1);
  double total = 0;
  for (int datum = 0; datum < 16; ++datum) {
    const float reward = pupil.network.modulators(datum).dopamine;
    const int advantage = first_on(row_of(gains, datum, 25)) - first_on(row_of(losses, datum, 25));
    EXPECT_EQ(std::abs(reward), gated[datum * size_t{2}]);
    EXPECT_GE(reward * static_cast<float>(advantage), 0);
    total += reward;
  }
  EXPECT_GT(std::ranges::count(gated, 1), 0);
  EXPECT_EQ(pupil.task->take_scores().back().value, total / 16);
}

TEST_P(TaskTest, AMazeAgentTakesUpAGoalAndWalksToItsReward) {
  Pupil pupil(device(), built_in_model("choose"), 1);
  std::vector<int> distances;
  while (pupil.network.modulators(0).has_reward == 0 && distances.size() < 16) {
    pupil.run(1);
    distances.push_back(first_on(pupil.shown("Dist")));
  }
  EXPECT_TRUE(std::ranges::is_sorted(distances, std::greater())) << fmt::format("{}", distances);
  EXPECT_EQ(distances.back(), 0);
  EXPECT_EQ(pupil.network.modulators(0).has_gated, 1);
  EXPECT_GT(pupil.network.modulators(0).dopamine, 0);
  EXPECT_GT(pupil.task->take_scores().front().value, 0);
}

TEST_P(TaskTest, GoesOnExactlyFromItsState) {
  expect_exact_resumption("ra25", 9);
  expect_exact_resumption("deepfsa", 3);
  expect_exact_resumption("bgventral", 2);
  expect_exact_resumption("choose", 2);
}

TEST_P(TaskTest, ARankSeesItsShareOfTheData) {
  const Ranks second_of_two = {
      2, 1, [](std::span<float> values) { std::ranges::for_each(values, [](float& value) { value *= 2; }); }};
  for (const auto& [name, layer] :
       {std::pair("ra25", "Input"), {"deepfsa", "Input"}, {"bgventral", "ACCPos"}, {"choose", "CS"}}) {
    Pupil whole(device(), built_in_model(name), 2, {.learns = false});
    Pupil part(device(), built_in_model(name), 1, {.learns = false}, second_of_two);
    EXPECT_EQ(part.task->trials_per_epoch(), whole.task->trials_per_epoch());
    whole.run(2);
    part.run(2);
    const std::vector<float> own = part.shown(layer);
    EXPECT_TRUE(std::ranges::equal(own, row_of(whole.shown(layer), 1, own.size()))) << name;
  }
}

TEST_P(TaskTest, NamesWhatDoesNotFit) {
  Model model = built_in_model("ra25");
  const auto start = [&](const TaskOptions& options) {
    return [&, options] { Pupil(device(), model, 1, options); };
  };
  EXPECT_THAT(start({.patterns = PatternTable{{"a"}, {{0, {1, 0}}}}}),
              ThrowsMessage<ShapeError>(HasSubstr("2 values for Input")));
  EXPECT_THAT(start({.patterns = PatternTable{{"a"}, {{1, {}}}}}),
              ThrowsMessage<ShapeError>(HasSubstr("Hidden1")));

  const Pupil pupil(device(), model, 1);
  const auto restore = [&](const std::string& state) { return [&, state] { pupil.task->restore(state); }; };
  EXPECT_THAT(restore(Pupil(device(), model, 2).task->state()),
              ThrowsMessage<ConfigError>(HasSubstr("NData 2")));
  EXPECT_THAT(restore(Pupil(device(), model, 1, {.patterns = one_unit_a_row(2)}).task->state()),
              ThrowsMessage<ConfigError>(HasSubstr("other patterns")));
  EXPECT_THAT(restore("{}"), ThrowsMessage<ConfigError>(HasSubstr("damaged")));

  std::string warning;
  model.environment = R"({"Trails": 8})";
  start({.warn = [&](const std::string& text) { warning = text; }})();
  EXPECT_THAT(warning, HasSubstr("Trials"));

  Network busy(device(), model, initial_weights(model, 1));
  const auto task = make_task(busy, {});
  busy.step(10);
  EXPECT_THAT([&] { task->run_trial(); }, ThrowsMessage<Error>(HasSubstr("under way")));
  EXPECT_THAT(busy.neuron_values(0, "Ext"), ::testing::Each(0));

  model.task = "fsa";
  EXPECT_THAT(start({.patterns = one_unit_a_row(2)}),
              ThrowsMessage<ConfigError>(HasSubstr("takes no patterns")));
  model.task = "go_no_go";
  EXPECT_THAT(start({}), ThrowsMessage<ConfigError>(HasSubstr("needs a layer ACCPos")));
}

TEST_P(TaskTest, Ra25Learns) {
  // emer/axon's ten runs take from 15 to 31 epochs.
  EXPECT_LE(Pupil(device(), built_in_model("ra25"), 1).epochs_to_master(45), 45);
}

TEST_P(TaskTest, SmallNetworksSpikeAsOftenAsAxons) {
  const auto references = testing::reference_directory();
  if (!references) GTEST_SKIP() << "no reference files";
  for (const char* name : {"ra25", "deepfsa"}) {
    EXPECT_LT(rate_errors(*references, name, 1, 16).back(), std::log(1.25)) << name;
  }
}

TEST_P(TaskTest, DISABLED_LargeNetworksSpikeAsOftenAsAxons) {
  const auto references = testing::reference_directory();
  if (!references) GTEST_SKIP() << "no reference files";
  for (const char* name : {"bench625", "bench1024"}) {
    EXPECT_LT(rate_errors(*references, name, 1, 4).back(), std::log(1.5)) << name;
  }
  // Which agents hold a goal is a matter of chance, and some layers are silent without one.
  const std::vector<double> errors = rate_errors(*references, "choose", 16, 8);
  EXPECT_LT(errors.at(errors.size() / 2), std::log(1.25));
  EXPECT_LT(errors.at(errors.size() * 9 / 10), std::log(2));
}

TEST_P(TaskTest, DISABLED_Ra25TakesAsManyEpochsAsAxon) {
  std::vector<int> epochs;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    epochs.push_back(Pupil(device(), built_in_model("ra25"), 1, {.seed = seed}).epochs_to_master(100));
  }
  fmt::print("epochs: {}\n", epochs);
  EXPECT_THAT(std::accumulate(epochs.begin(), epochs.end(), 0) / 10.0, AllOf(Ge(18), Le(28)));
}

TEST_P(TaskTest, DISABLED_DeepfsaLearnsTheGrammar) {
  const int epochs = Pupil(device(), built_in_model("deepfsa"), 16).epochs_to_master(80);
  fmt::print("epochs: {}\n", epochs);
  EXPECT_LE(epochs, 80);
}

TEST_P(TaskTest, DISABLED_BgventralLearnsWithSomeSeed) {
  constexpr int kEpochs = 15;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const int epochs =
        Pupil(device(), built_in_model("bgventral"), 16, {.seed = seed}).epochs_to_master(kEpochs);
    if (epochs > kEpochs) continue;
    fmt::print("seed {}, epochs: {}\n", seed, epochs);
    return;
  }
  FAIL() << "none reached a match of 0.85";
}

}  // namespace
}  // namespace warpfuse::spike
