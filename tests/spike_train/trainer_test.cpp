#include "warpfuse/spike/trainer.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "spike/bench/checks.h"
#include "spike/train/checkpoint.h"
#include "spike/train/report.h"
#include "support/backends.h"

namespace warpfuse::spike {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

Device one_core() { return Device({"cpu", 1}); }

Setup setup_for(const char* model, int ndata) {
  return {.model = built_in_model(model), .ndata = ndata, .seed = 5};
}

void train(Trainer& trainer, int trials) {
  for (int trial = 0; trial < trials; ++trial) trainer.run_trial();
}

bool all_pass(const std::vector<measure::Check>& checks) {
  return std::ranges::all_of(checks, &measure::Check::passed);
}

class SpikeTrainer : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(SpikeTrainer);

TEST_P(SpikeTrainer, ResumesExactlyFromWithinAnEpoch) {
  for (const char* model : {"ra25", "deepfsa", "bgventral"}) {
    spike::Setup setup = setup_for(model, 3);
    setup.model.environment = R"({"Trials": 6})";
    setup.model.schedule.slow_interval = 12;
    Trainer original(device(), setup);
    train(original, 2);
    Trainer resumed(device(), original.checkpoint());
    train(original, 8);
    train(resumed, 8);
    EXPECT_FALSE(resumed.epochs().empty()) << model;
    EXPECT_TRUE(resumed.checkpoint() == original.checkpoint()) << model;
  }
}

TEST_P(SpikeTrainer, PassesTheChecksOfItsBenchmark) {
  Trainer trainer(device(), setup_for("ra25", 2));
  const Strengths earlier = strengths_of(trainer.network());
  train(trainer, 2);
  for (const measure::Check& check : check_training(trainer, earlier))
    EXPECT_LE(check.error, check.limit) << check.what;
}

TEST(SpikeChecks, NoticeWrongInputWrongSpikesAndWrongLearning) {
  const spike::Setup setup = setup_for("ra25", 2);
  const io::Safetensors start = Trainer(one_core(), setup).checkpoint();
  const WatchedTrial right = watch_trial(one_core(), start);
  EXPECT_TRUE(check_input(setup.model, right).passed());
  EXPECT_TRUE(all_pass(check_on_cpu(start, right)));

  Model late = setup.model;
  for (Path& path : late.paths) ++path.params.delay;
  EXPECT_FALSE(check_input(late, right).passed());

  const auto run_altered = [&](const std::function<void(Model&)>& alter) {
    spike::Setup altered = setup;
    alter(altered.model);
    derive(altered.model);
    return watch_trial(one_core(), Trainer(one_core(), altered).checkpoint());
  };
  const WatchedTrial leaky =
      run_altered([](Model& model) { model.layers[1].params.conductance.leak *= 1.01F; });
  EXPECT_FALSE(check_on_cpu(start, leaky).front().passed());
  const WatchedTrial hasty = run_altered([](Model& model) {
    for (Path& path : model.paths) path.params.learning.base_rate *= 1.05F;
  });
  EXPECT_FALSE(check_on_cpu(start, hasty).back().passed());
}

TEST(SpikeRuns, ALaterRunIsTheFirstOfItsSeed) {
  spike::Setup setup = setup_for("ra25", 2);
  Trainer later(one_core(), setup);
  train(later, 1);
  later.start_next_run();
  ++setup.seed;
  Trainer first(one_core(), setup);
  train(later, 2);
  train(first, 2);
  EXPECT_TRUE(later.network().weights() == first.network().weights());
}

TEST(SpikeCheckpoint, CountsMasteredEpochsInARowWithinTheRun) {
  io::Safetensors file = Trainer(one_core(), setup_for("ra25", 1)).checkpoint();
  file.metadata["run"] = "2";
  const auto is_over = [&](const std::vector<Epoch>& epochs, int64_t wanted) {
    checkpoint::put_epochs(file, epochs);
    checkpoint::seal(file);
    Trainer trainer(one_core(), file);
    trainer.plan().mastered_epochs = wanted;
    return trainer.is_run_over();
  };
  EXPECT_TRUE(is_over({{2, 1, {}, true}, {2, 2, {}, true}}, 2));
  EXPECT_FALSE(is_over({{2, 1, {}, true}, {2, 2, {}, true}}, 0));
  EXPECT_FALSE(is_over({{2, 1, {}, true}, {2, 2, {}, false}, {2, 3, {}, true}}, 2));
  EXPECT_FALSE(is_over({{1, 1, {}, true}, {2, 1, {}, true}}, 2));
}

TEST(SpikeCheckpoint, RefusesDamageAndOtherFormats) {
  const io::Safetensors intact = Trainer(one_core(), setup_for("ra25", 1)).checkpoint();
  const auto opening = [&](const std::function<void(io::Safetensors&)>& change) {
    return [&intact, change] {
      io::Safetensors file = intact;
      change(file);
      const Trainer trainer(one_core(), file);
    };
  };
  EXPECT_THAT(opening([](auto& file) { file.tensors.at("network.pools").bytes.at(0) ^= 1; }),
              ThrowsMessage<FileError>(HasSubstr("checksum")));
  EXPECT_THAT(opening([](auto& file) { file.metadata["version"] = "2"; }),
              ThrowsMessage<FileError>(HasSubstr("version 2")));
  EXPECT_THAT(opening([](auto& file) { file.metadata.clear(); }),
              ThrowsMessage<FileError>(HasSubstr("not a checkpoint")));
}

// Version 0.1.0 wrote these, after two epochs. Later ones must go on opening them, so never write them anew.
constexpr const char* kStoredModel = "tests/spike_train/stored/version1.json";
constexpr const char* kStoredWeights = "tests/spike_train/stored/version1.wts.gz";
constexpr const char* kStoredCheckpoint = "tests/spike_train/stored/version1.safetensors";

void expect_stored_model(const Model& model) {
  EXPECT_EQ(model.schedule.trial_cycles(), 40);
  ASSERT_EQ(model.layers.size(), 2U);
  EXPECT_EQ(model.layers[1].params.type, LayerType::kTarget);
  EXPECT_THAT(model.layers[1].shape, ElementsAre(1, 2));
  EXPECT_EQ(model.layers[1].params.layer_inhibition.gi, 0.25F);
  EXPECT_EQ(model.layers[1].params.rivals[0], 0);
  ASSERT_EQ(model.paths.size(), 2U);
  EXPECT_EQ(model.paths[0].params.delay, 3);
  EXPECT_FLOAT_EQ(model.paths[0].params.scale, 3 / 1.1F);
  EXPECT_EQ(model.paths[1].pattern,
            (ConnectionPattern{.kind = ConnectionPattern::Kind::kOneToOne, .first_sender = 1}));
}

void expect_stored_weights(const Weights& weights) {
  EXPECT_THAT(weights.paths.at(0).weights,
              ElementsAre(0.37390172F, 0.5025678F, 0.47706267F, 0.6875402F, 0.70387197F, 0.71959543F));
  EXPECT_THAT(weights.paths.at(1).senders, ElementsAre(1));
  EXPECT_THAT(weights.layers.at(0).target_share, ElementsAre(1.25F, 0.5F, 2));
  EXPECT_EQ(weights.layers.at(1).mean_minus_activity, 0.5575055F);
}

TEST(SpikeStoredFiles, TheModelAndItsWeightsOpen) {
  const Model model = load_model(kStoredModel, [](const std::string& warning) { ADD_FAILURE() << warning; });
  expect_stored_model(model);
  expect_stored_weights(read_weights(kStoredWeights, model));
}

TEST(SpikeStoredFiles, TheCheckpointGoesOnAsAnUnbrokenRunDoes) {
  Trainer resumed(one_core(), io::read_safetensors(kStoredCheckpoint));
  spike::Setup setup = resumed.setup();
  expect_stored_model(setup.model);
  expect_stored_weights(setup.weights.value());
  EXPECT_THAT(setup.patterns.value().names, ElementsAre("left", "right", "both"));
  ASSERT_EQ(resumed.epochs_done(), 2);
  EXPECT_NEAR(resumed.epochs().back().scores.at(1).value, 2.0 / 3, 1e-6);

  setup.weights.reset();
  Trainer unbroken(one_core(), setup);
  train(unbroken, 7);
  train(resumed, 1);
  // Processors round differently.
  for (const char* variable : {"Ge", "Gi", "CaD"}) {
    EXPECT_THAT(resumed.network().neuron_values(1, variable),
                Pointwise(FloatNear(5e-4F), unbroken.network().neuron_values(1, variable)))
        << variable;
  }
}

TEST(SpikeTest, AFreshPatternScoresTheSameAtAnyNData) {
  spike::Setup setup = setup_for("ra25", 1);
  setup.model.environment = R"({"Patterns": 5})";
  const TestResults alone = run_test(one_core(), setup, {.resets_activity = true});
  setup.ndata = 3;
  const TestResults together = run_test(one_core(), setup, {.resets_activity = true});
  ASSERT_EQ(together.patterns.size(), 5U);
  EXPECT_EQ(together.patterns.back().outputs.size(), 25U);
  EXPECT_NE(together.patterns[3].outputs, together.patterns[4].outputs);
  EXPECT_EQ(test_log(setup.model, together), test_log(setup.model, alone));
}

TEST(SpikeReport, ShowsTheSpikesThatATraceShowsAndKeepsNamesAsText) {
  spike::Setup setup = setup_for("ra25", 1);
  setup.model.name = setup.model.layers[0].name = "<script>";
  std::vector<Tracer> tracers(25);
  for (int unit = 0; unit < 25; ++unit) tracers[unit] = {0, "Spike", unit};
  const Recording recording = record_trials(one_core(), setup, 2, tracers);
  size_t spikes = 0;
  for (int unit = 0; unit < 25; ++unit) {
    std::vector<float> expected(400);
    for (const int cycle : recording.spikes[0][unit]) expected.at(cycle) = 1;
    EXPECT_EQ(recording.traces[unit].values, expected);
    spikes += recording.spikes[0][unit].size();
  }
  EXPECT_GT(spikes, 100U);
  const std::string page = report_page(setup.model, {{"fact", "<script>"}}, {}, recording);
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;, unit 24"));
}

}  // namespace
}  // namespace warpfuse::spike
