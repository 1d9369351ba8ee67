#include "warpfuse/go/network.h"

#include <fmt/format.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <future>
#include <limits>
#include <random>

#include "go/bench/reference.h"
#include "go/net/overflow.h"
#include "go_net/on_every_backend.h"
#include "go_net/samples.h"

namespace warpfuse::go {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Relative to the largest of a position's logits, or to 1. Some 50 roundings of 2^-11 add up as a random walk
// to 0.002, and the worst of many thousand logits is five times that. Winograd's transforms cost fp32 6 bits.
constexpr double kFp16Tolerance = 0.01;
constexpr double kFp32Tolerance = 2e-5;

double tolerance_of(const Device& device) { return device.is_gpu() ? kFp16Tolerance : kFp32Tolerance; }

/// The CPU's second try would hide a GPU's fault.
Network network_of(const Device& device, const Model& model, int max_batch) {
  return {device, model, {.max_batch = max_batch, .warn = [](auto& text) { ADD_FAILURE() << text; }}};
}

/// Positions, with the reference's answers.
struct Batch {
  Batch() = default;
  Batch(const Model& model, std::vector<Features> given) : positions(std::move(given)) {
    for (const Features& position : positions) expected.push_back(reference_logits(model, position));
  }

  /// Any number of these positions, at random.
  Batch drawn(int count, uint32_t seed) const {
    std::mt19937 random(seed);
    Batch batch;
    for (int i = 0; i < count; ++i) {
      const size_t index = random() % positions.size();
      batch.positions.push_back(positions[index]);
      batch.expected.push_back(expected[index]);
    }
    return batch;
  }

  ::testing::AssertionResult matches(std::span<const Logits> logits, double tolerance) const {
    for (size_t i = 0; i < positions.size(); ++i) {
      const std::vector<float> got = flattened(logits[i], positions[i]);
      const std::vector<float> wanted = flattened(expected[i], positions[i]);
      float scale = 1;
      for (const float value : wanted) scale = std::max(scale, std::abs(value));
      for (size_t at = 0; at < got.size(); ++at) {
        if (std::abs(got[at] - wanted[at]) <= tolerance * scale) continue;
        return ::testing::AssertionFailure()
               << fmt::format("position {} of {} ({}x{}): logit {} of {} is {}, not {} within {}", i,
                              positions.size(), positions[i].width, positions[i].height, at, got.size(),
                              got[at], wanted[at], tolerance * scale);
      }
    }
    return ::testing::AssertionSuccess();
  }

  ::testing::AssertionResult passes(Evaluator& evaluator, const Device& device) const {
    std::vector<Logits> logits(positions.size() + 2, Logits{.outcomes = {kNan}});
    const auto inside = std::span(logits).subspan(1, positions.size());
    evaluator.evaluate(positions, inside);
    if (logits.front().ownership[kMaxPoints - 1] != 0 || !std::isnan(logits.back().outcomes[0]))
      return ::testing::AssertionFailure() << "logits outside the batch were written";
    return matches(inside, tolerance_of(device));
  }

  std::vector<Features> positions;
  std::vector<Logits> expected;
};

class EveryNet : public NetTest {};
WARPFUSE_ON_EVERY_BACKEND_AND_NET(EveryNet, sample_names());

TEST_P(EveryNet, MatchesTheReferenceOnMixedBoards) {
  const Model& model = sample_model(net_name());
  const Batch batch(model, mixed_positions());
  Evaluator evaluator(network_of(device(), model, 16));
  EXPECT_TRUE(batch.passes(evaluator, device()));
  EXPECT_TRUE(batch.drawn(1, 1).passes(evaluator, device()));
}

class EveryFamily : public NetTest {
 protected:
  static const Model& model() { return sample_model(net_name()); }
};
const std::vector<std::string> kFamilies = {"v8_plain", "v15_nested", "v17_nested_transformer"};
WARPFUSE_ON_EVERY_BACKEND_AND_NET(EveryFamily, kFamilies);

TEST_P(EveryFamily, TakesBatchesOfAnySize) {
  const Batch pool(model(), mixed_positions());
  Evaluator evaluator(network_of(device(), model(), 16));
  for (const int size : {1, 16, 2, 17, 0, 3, 37, 1})
    EXPECT_TRUE(pool.drawn(size, size).passes(evaluator, device()));

  Evaluator single(network_of(device(), model(), 1));
  EXPECT_TRUE(pool.passes(single, device()));
}

TEST_P(EveryFamily, TakesLargeBatches) {
  const int max_batch = device().is_gpu() ? 400 : 20;
  Evaluator evaluator(network_of(device(), model(), max_batch));
  const Batch mixed(model(), mixed_positions());
  const Batch largest(model(), {random_position(19, 19, 1), random_position(19, 19, 2)});
  const Batch smallest(model(), {random_position(2, 2, 1), random_position(2, 2, 2)});
  for (const int size : {max_batch, max_batch / 3, max_batch * 16 / 25 + 1}) {
    for (const Batch* pool : {&largest, &mixed, &smallest})
      EXPECT_TRUE(pool->drawn(size, size).passes(evaluator, device()));
  }
}

class FullWidth : public NetTest {};
WARPFUSE_ON_EVERY_BACKEND_AND_NET(FullWidth, synthetic_names());

// On a GPU each size of batch has tilings of its own, and narrow layers do not reach them all.
TEST_P(FullWidth, MatchesTheReferenceAtEverySizeOfBatch) {
  ModelShape shape = synthetic_shape(net_name());
  shape.blocks = shape.attention ? 1 : 2;
  shape.inner_units = 2;
  if (!shape.pooling_blocks.empty()) shape.pooling_blocks = {1};
  const Model model = synthetic_model(shape);
  const Batch pool(model, {device().is_gpu() ? random_position(19, 19, 1) : random_position(5, 4, 1)});
  const int max_batch = device().is_gpu() ? 256 : 2;
  Evaluator evaluator(network_of(device(), model, max_batch));
  for (int size = 1; size <= max_batch; size += std::max(1, size / 3))
    EXPECT_TRUE(pool.drawn(size, 1).passes(evaluator, device()));
}

TEST_P(EveryFamily, TakesEveryWidthAndHeight) {
  std::vector<Features> positions;
  for (int side = kMinSide; side <= kMaxSide; ++side)
    positions.push_back(random_position(side, kMinSide + side * 7 % (kMaxSide - 1), side));
  Evaluator evaluator(network_of(device(), model(), 32));
  EXPECT_TRUE(Batch(model(), positions).passes(evaluator, device()));
}

TEST_P(EveryFamily, IgnoresWhatLiesPastTheLastPoint) {
  Batch batch(model(), {random_position(5, 4, 1), random_position(7, 9, 2)});
  for (Features& position : batch.positions)
    std::fill(position.points + position.width * position.height, std::end(position.points), ~0U);
  Evaluator evaluator(network_of(device(), model(), 16));
  EXPECT_TRUE(batch.passes(evaluator, device()));
}

TEST_P(EveryFamily, RunsTwoEvaluatorsAtOnce) {
  const Batch pool(model(), mixed_positions());
  const Network network(device(), model(), {.max_batch = 16});
  Evaluator first(network);
  Evaluator second(network);

  const Batch early = pool.drawn(9, 1);
  const Batch late = pool.drawn(14, 2);
  std::vector<Logits> early_logits(9);
  std::vector<Logits> late_logits(14);
  first.start(early.positions);
  second.start(late.positions);
  second.finish(late_logits);
  first.finish(early_logits);
  EXPECT_TRUE(early.matches(early_logits, tolerance_of(device())));
  EXPECT_TRUE(late.matches(late_logits, tolerance_of(device())));

  const auto work = [&](int seed) {
    Evaluator evaluator(network);
    for (int size = 1; size < 20; size += 3)
      EXPECT_TRUE(pool.drawn(size, seed + size).passes(evaluator, device()));
  };
  std::future<void> other = std::async(std::launch::async, work, 100);
  work(200);
  other.get();
}

TEST_P(EveryFamily, SurvivesActivationsBeyondFp16) {
  std::vector<Features> positions = mixed_positions();
  positions[2].globals[5] = 1e7F;
  positions[7].globals[0] = -1e7F;
  const Batch batch(model(), positions);
  int warnings = 0;
  Evaluator evaluator(Network(device(), model(), {.max_batch = 16, .warn = [&](auto&) { ++warnings; }}));
  EXPECT_TRUE(batch.passes(evaluator, device()));
  EXPECT_TRUE(batch.drawn(16, 1).passes(evaluator, device()));
  EXPECT_EQ(warnings, device().is_gpu() ? 1 : 0);

  // What overflowed has left nothing behind for the next batch.
  EXPECT_TRUE(
      Batch(model(), {random_position(9, 9, 1), random_position(19, 4, 2)}).passes(evaluator, device()));
}

TEST_P(EveryFamily, ReportsActivationsBeyondFp32) {
  Model huge = model();
  std::ranges::fill(huge.trunk.from_globals.weights, 100);
  Features position = random_position(5, 5, 1);
  position.globals[0] = 3e38F;
  Evaluator evaluator(Network(device(), huge, {.max_batch = 16}));
  Logits logits;
  EXPECT_THROW(evaluator.evaluate({&position, 1}, {&logits, 1}), Error);

  std::ranges::fill(position.globals, 0);
  EXPECT_TRUE(Batch(huge, {position}).passes(evaluator, device()));
}

class Evaluators : public testing::BackendTest {
 protected:
  const Model& model_ = sample_model("v15_nested");
};
WARPFUSE_ON_EVERY_BACKEND(Evaluators);

TEST_P(Evaluators, RefuseBadArgumentsAndGoOn) {
  for (const int max_batch : {0, kMaxBatch + 1})
    EXPECT_THROW(Network(device(), model_, {.max_batch = max_batch}), ConfigError);
  EXPECT_THROW(Network(device(), Model{}), Error);

  Evaluator evaluator(Network(device(), model_, {.max_batch = 16}));
  const Batch batch(model_, {random_position(3, 3, 1), random_position(4, 2, 2)});
  std::vector<Logits> logits(2);
  for (const auto& [width, height] : {std::pair{1, 5}, {5, 20}, {-3, -3}}) {
    const Features positions[] = {batch.positions[0], {.width = width, .height = height}};
    EXPECT_THROW(evaluator.evaluate(positions, logits), ShapeError);
    EXPECT_THROW(evaluator.start(positions), ShapeError);
  }
  for (const float bad : {kNan, -std::numeric_limits<float>::infinity()}) {
    for (int global = 0; global < kGlobals; ++global) {
      Features position = batch.positions[0];
      position.globals[global] = bad;
      EXPECT_THROW(evaluator.start({&position, 1}), Error);
    }
  }
  EXPECT_THROW(evaluator.evaluate(batch.positions, std::span(logits).first(1)), ShapeError);
  EXPECT_THROW(evaluator.start(batch.drawn(17, 1).positions), ShapeError);
  EXPECT_THROW(evaluator.finish(logits), Error);

  evaluator.start(batch.positions);
  EXPECT_THROW(evaluator.start(batch.positions), Error);
  EXPECT_THROW(evaluator.evaluate(batch.positions, logits), Error);
  EXPECT_THROW(evaluator.finish(std::span(logits).first(1)), ShapeError);
  evaluator.finish(logits);
  EXPECT_TRUE(batch.matches(logits, tolerance_of(device())));

  evaluator.start({});
  evaluator.finish({});
  EXPECT_TRUE(batch.passes(evaluator, device()));
}

TEST_P(Evaluators, MayBeMovedOrDroppedWithABatchStarted) {
  const Batch batch(model_, {random_position(9, 9, 1), random_position(4, 2, 2)});
  const Network network(device(), Model(model_), {.max_batch = 16});
  Evaluator(network).start(batch.positions);

  Evaluator first(network);
  first.start(batch.positions);
  Evaluator second = std::move(first);
  std::vector<Logits> logits(2);
  second.finish(logits);
  EXPECT_TRUE(batch.matches(logits, tolerance_of(device())));
}

constexpr int kLogits = sizeof(Logits) / sizeof(float);

/// Sets every float of the logits to `value`, but for an infinity at the index in a position's global
/// `selector`.
class FakeLane : public Lane {
 public:
  FakeLane(float value, int selector) : value_(value), selector_(selector) {}

  void start(std::span<const Features> batch) override { batch_ = batch; }
  void finish(std::span<Logits> logits) override {
    for (size_t i = 0; i < batch_.size(); ++i) {
      std::array<float, kLogits> values{};
      values.fill(value_);
      const auto index = static_cast<int>(batch_[i].globals[selector_]);
      if (index >= 0) values.at(index) = std::numeric_limits<float>::infinity();
      logits[i] = std::bit_cast<Logits>(values);
    }
  }

 private:
  float value_;
  int selector_;
  std::span<const Features> batch_;
};

struct FakeBackend : Backend {
  FakeBackend(float value, int selector) : lane(value, selector) {}
  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<FakeLane>(lane); }

  FakeLane lane;
};

/// Overflows at these indices, or nowhere for -1.
Features overflowing(int side, float in_fp16, float in_fp32 = -1) {
  return {.width = side, .height = side, .globals = {in_fp16, in_fp32}};
}

class Overflow : public ::testing::Test {
 protected:
  /// 16 or 32 for each position, after the back end that answered.
  std::vector<float> answers(const std::vector<Features>& batch) const {
    std::vector<Logits> logits(batch.size());
    const std::unique_ptr<Lane> lane = backend_->make_lane();
    lane->start(batch);
    lane->finish(logits);
    std::vector<float> values(logits.size());
    std::ranges::transform(logits, values.begin(), [](const Logits& one) { return one.outcomes[0]; });
    return values;
  }

  std::atomic<int> made_ = 0;
  std::atomic<int> warnings_ = 0;
  std::unique_ptr<Backend> backend_ = guard_against_overflow(std::make_unique<FakeBackend>(16, 0),
                                                             {[this] {
                                                                ++made_;
                                                                return std::make_unique<FakeBackend>(32, 1);
                                                              },
                                                              [this](auto&) { ++warnings_; }});
};

TEST_F(Overflow, FallsBackOnceAndOnlyForThePositionsThatNeedIt) {
  EXPECT_EQ(answers({overflowing(9, -1)}), std::vector<float>{16});
  EXPECT_EQ(made_, 0);

  const auto overflow = [&] {
    EXPECT_EQ(answers({overflowing(9, 3), overflowing(5, -1), overflowing(19, 500)}),
              (std::vector<float>{32, 16, 32}));
  };
  std::future<void> other = std::async(std::launch::async, overflow);
  overflow();
  other.get();
  EXPECT_THROW(answers({overflowing(9, 3, 4)}), Error);
  EXPECT_EQ(made_, 1);
  EXPECT_EQ(warnings_, 1);
}

TEST_F(Overflow, IsSeenInEveryLogitThatMeansSomething) {
  constexpr int kScalars = kOutcomes + kScoreOutputs + kPolicies;
  for (const int side : {2, 9, 19}) {
    for (int index = 0; index < kLogits; ++index) {
      const bool has_meaning = index < kScalars || (index - kScalars) % kMaxPoints < side * side;
      ASSERT_EQ(answers({overflowing(side, index)})[0], has_meaning ? 32 : 16) << side << " " << index;
    }
  }
}

}  // namespace
}  // namespace warpfuse::go
