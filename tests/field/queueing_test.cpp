// Calls only queue work: they can be recorded in a graph, and allocate nothing after the first.
#include <algorithm>

#include "calls.h"
#include "fixtures.h"
#include "subjects.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

/// Sums may come in any order.
constexpr double kReorderingLimit = 1e-4;

class QueueingTest : public NamedTest {
 protected:
  /// On a GPU, the larger batch takes grids level by level.
  std::vector<int64_t> batches() const { return {300, device().is_gpu() ? 70001 : 2001}; }

  Subject subject_ = example_models().at(name()).subject;
};
const std::vector<std::string> kQueuedModels = {"hash",      "hash_deterministic", "identity3_128x8_sine",
                                                "fp32_hash", "layered_hash",       "product_of_planes"};
WARPFUSE_FOR_EVERY_NAME(QueueingTest, kQueuedModels);

TEST_P(QueueingTest, AGraphReplaysPasses) {
  Model model = make_model(stream(), subject_);
  for (const int64_t rows : batches()) {
    SCOPED_TRACE(rows);
    Calls calls(stream(), model, random_points(rows, subject_.n_inputs));
    const Calls::Results expected = calls.run();
    const Graph graph(stream(), [&](const Stream& recording) { calls.queue(recording); });
    for (int replay = 0; replay < 2; ++replay) {
      graph.replay(stream());
      expect_same(calls.take_results(), expected, kReorderingLimit);
    }
  }
}

TEST_P(QueueingTest, AGraphReplaysSteps) {
  // A tiny epsilon would turn the last bits of sums into whole steps.
  subject_.config.optimizer = {AdamConfig{.beta2 = 0.99F, .epsilon = 1e-3F}};
  for (const int64_t rows : batches()) {
    const auto train = [&](bool by_graph) {
      Model model = make_model(stream(), subject_);
      Trainer trainer(model);
      const Floats start = model.params(stream());
      const Calls batch(stream(), model, random_points(rows, subject_.n_inputs));
      const auto step = [&](const Stream& on) { trainer.train_step(on, batch.input(), batch.target()); };
      step(stream());
      const Graph graph(stream(), step);
      for (int i = 0; i < 3; ++i) by_graph ? graph.replay(stream()) : step(stream());
      Floats change = model.params(stream());
      std::ranges::transform(change, start, change.begin(), std::minus());
      return Calls::Results{{"change", change}, {"loss", {trainer.loss(stream())}}};
    };
    SCOPED_TRACE(rows);
    // One step more or less makes an error of a quarter.
    expect_same(train(true), train(false), 0.02);
  }
}

TEST_P(QueueingTest, AllocatesOnlyInTheFirstCallOfEachKind) {
  const int64_t most_rows = device().is_gpu() ? 300001 : 9001;
  Model model = make_model(stream(), subject_);
  Trainer trainer(model);
  const Calls calls(stream(), model, random_points(most_rows, subject_.n_inputs));
  const auto run = [&](int64_t rows) {
    calls.queue(stream(), rows);
    trainer.train_step(stream(), calls.input().slice(0, 0, rows), calls.target().slice(0, 0, rows));
  };
  run(1);
  const int64_t allocations = device().allocation_count();
  for (const int64_t rows : {int64_t{5000}, most_rows, int64_t{64}}) run(rows);
  stream().synchronize();
  EXPECT_EQ(device().allocation_count(), allocations);
}

class MaxLevelTest : public testing::BackendTest {
 protected:
  /// `field` has sixteen levels, and its parameters end with their tables.
  template <class Field>
  void expect_graph_follows(Field& field, int64_t rows) {
    constexpr int64_t kFinestEightParams = 8 * 2 << 15;
    Calls calls(stream(), field, random_points(rows, 2));
    const Calls::Results whole = calls.run();
    const Graph graph(stream(), [&](const Stream& recording) { calls.queue(recording); });

    field.set_max_level(stream(), 0.47F);
    graph.replay(stream());
    const Calls::Results coarse = calls.take_results();
    expect_same(coarse, calls.run(), kReorderingLimit);
    EXPECT_GT(relative_error(coarse.at("output"), whole.at("output")), 0.1);
    for (const char* name : {"d_params", "second d_params"}) {
      const auto off = std::span(coarse.at(name)).last(kFinestEightParams);
      EXPECT_EQ(std::ranges::count(off, 0), kFinestEightParams) << name;
    }

    field.set_max_level(stream(), 1);
    graph.replay(stream());
    expect_same(calls.take_results(), whole, kReorderingLimit);
  }

  int64_t large_batch() const { return device().is_gpu() ? 70001 : 2001; }
};
WARPFUSE_ON_EVERY_BACKEND(MaxLevelTest);

TEST_P(MaxLevelTest, ReachesAModelsGraph) {
  for (const char* name : {"hash", "layered_hash"}) {
    SCOPED_TRACE(name);
    Model model = make_model(stream(), example_models().at(name).subject);
    for (const int64_t rows : {int64_t{300}, large_batch()}) expect_graph_follows(model, rows);
  }
}

TEST_P(MaxLevelTest, ReachesAnEncodingsGraph) {
  Encoding encoding(device(), kHashConfig.encoding, 2);
  expect_graph_follows(encoding, large_batch());
}

}  // namespace
}  // namespace warpfuse::field
