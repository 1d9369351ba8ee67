// What is particular to the CPU. The tests of whole networks check the layers against a reference.
#include "go/net/backend.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>
#include <thread>

#include "go/net/cpu/group.h"
#include "go/net/cpu/roster.h"
#include "go/net/cpu/rows.h"
#include "linalg/cpu/exponential.h"
#include "linalg/epilogue.h"
#include "support/simd.h"

namespace warpfuse::go {
namespace {

using ::testing::ElementsAre;

/// Random layers of awkward widths.
class Maker {
 public:
  Affine affine(int channels, Activation activation) {
    return {numbers(channels, 1), numbers(channels, 1), activation};
  }

  Dense dense(int inputs, int outputs) {
    return {inputs, outputs, numbers(inputs * outputs, inputs), numbers(outputs, 1), Activation::kMish};
  }

  Convolve convolve(Tensor input, int size, Tensor output, bool is_gated = false) {
    const int sums = output.channels * (is_gated ? 2 : 1);
    const int depth = size * size * input.channels;
    return {.input = input,
            .size = size,
            .sums = sums,
            .weights = numbers(depth * sums, depth),
            .is_gated = is_gated,
            .affine = affine(output.channels, Activation::kSiLU),
            .activated = output};
  }

  /// Uniform, and such that a sum of `terms` products is about as large as its inputs.
  std::vector<float> numbers(int count, int terms) {
    const float bound = std::sqrt(3 / static_cast<float>(terms));
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution(-bound, bound)(random_);
    return values;
  }

  std::vector<Features> boards(const std::vector<std::pair<int, int>>& sizes) {
    std::vector<Features> batch;
    for (const auto& [width, height] : sizes) {
      Features& board = batch.emplace_back(Features{width, height});
      std::ranges::copy(numbers(kGlobals, 1), board.globals);
      for (uint32_t& bits : board.points) bits = random_() % (1U << kPlanes);
    }
    return batch;
  }

 private:
  std::mt19937 random_{1};
};

/// Every kind of step. With `copies_planes` it computes the same, but its stem reads numbers and not bits.
Dataflow every_step(bool copies_planes = false) {
  Maker make;
  const Tensor planes{0, kPlanes}, trunk{1, 19}, narrow{2, 7}, heads_input{2, 30}, mixed{0, 10}, gated{3, 70};
  Dataflow flow{
      .planes = planes, .global_bias = make.dense(kGlobals, 19), .buffer_channels = {22, 19, 30, 70}};
  Convolve stem = make.convolve(planes, 5, trunk);
  stem.adds_board_bias = true;
  if (copies_planes) {
    stem.input = {3, kPlanes};
    Convolve copy{.input = planes, .sums = kPlanes, .raw = stem.input};
    for (int i = 0; i < kPlanes * kPlanes; ++i) copy.weights.push_back(i / kPlanes == i % kPlanes ? 1 : 0);
    flow.steps.emplace_back(copy);
  }
  Convolve biased = make.convolve(narrow, 3, {0, 19});
  biased.adds_board_bias = true;
  biased.residual = biased.raw = trunk;
  Convolve project = make.convolve(trunk, 1, {3, 17});
  project.rms_epsilon = 1e-6F;
  project.turns = make.numbers(12, 1);
  project.turns.resize(17);
  flow.steps.insert(flow.steps.end(),
                    {stem, make.convolve(trunk, 3, narrow), Pool{narrow, make.dense(21, 19)}, biased, project,
                     Attend{{3, 17}, {2, 1, 4, 5}, mixed}, make.convolve(mixed, 1, gated, true),
                     make.convolve(gated, 1, {0, 9}), make.convolve({0, 9}, 1, {1, 15}),
                     Normalize{{1, 15}, 1e-6F, true, make.affine(15, Activation::kReLU), {0, 15}},
                     make.convolve({0, 15}, 1, heads_input)});
  flow.heads = {heads_input,
                make.affine(9, Activation::kReLU),
                make.dense(27, 4),
                {make.dense(27, 5), make.dense(5, kPolicies)},
                make.affine(4, Activation::kMish),
                make.numbers(4 * kPolicies, 4),
                make.affine(17, Activation::kMish),
                make.dense(51, 20),
                make.dense(20, kOutcomes + kScoreOutputs),
                make.numbers(17, 17)};
  return flow;
}

std::vector<Features> mixed_boards() {
  std::vector<std::pair<int, int>> sizes{{19, 19}, {2, 2}, {9, 9}, {19, 2}, {19, 19}, {13, 13}, {6, 16}};
  sizes.resize(sizes.size() + 20, {2, 3});
  sizes.resize(sizes.size() + 3, {19, 18});
  return Maker().boards(sizes);
}

/// All that the positions' logits mean, in one list.
std::vector<float> evaluate(Lane& lane, std::span<const Features> batch) {
  std::vector<Logits> logits(batch.size());
  lane.start(batch);
  lane.finish(logits);
  std::vector<float> all;
  for (size_t i = 0; i < batch.size(); ++i) {
    const auto append = [&](const float* values, int count) {
      all.insert(all.end(), values, values + count);
    };
    append(logits[i].outcomes, kOutcomes);
    append(logits[i].score, kScoreOutputs);
    append(logits[i].pass, kPolicies);
    for (const float* plane : {logits[i].policy[0], logits[i].policy[1], logits[i].ownership}) {
      append(plane, batch[i].width * batch[i].height);
    }
  }
  return all;
}

std::unique_ptr<Backend> backend_on(int threads, int max_batch, const Dataflow& dataflow = every_step()) {
  return make_cpu_backend(Device({.device = "cpu", .threads = threads}), dataflow, max_batch);
}

TEST(CpuBackendTest, GivesTheSameBitsForAnyBatchAndThreads) {
  const std::vector<Features> batch = mixed_boards();
  const auto one_by_one = [&](int threads) {
    const auto backend = backend_on(threads, 1);
    const auto lane = backend->make_lane();
    std::vector<float> all;
    for (const Features& board : batch)
      std::ranges::copy(evaluate(*lane, {&board, 1}), std::back_inserter(all));
    return all;
  };
  testing::for_each_simd_target([&] {
    const std::vector<float> expected = one_by_one(1);
    EXPECT_TRUE(one_by_one(3) == expected);
    for (const int threads : {1, 2, 7}) {
      EXPECT_TRUE(evaluate(*backend_on(threads, kMaxBatch)->make_lane(), batch) == expected) << threads;
    }
  });
}

TEST(CpuBackendTest, AgreesOnEveryTargetWithAStemThatMultiplies) {
  const std::vector<Features> batch = mixed_boards();
  const std::vector<float> expected = evaluate(*backend_on(1, 64, every_step(true))->make_lane(), batch);
  testing::for_each_simd_target([&] {
    EXPECT_THAT(evaluate(*backend_on(1, 64)->make_lane(), batch),
                ::testing::Pointwise(::testing::FloatNear(1e-4F), expected));
  });
}

TEST(CpuBackendTest, RunsLanesAtTheSameTime) {
  const std::vector<Features> batch = mixed_boards();
  const auto backend = backend_on(2, 64);
  const std::vector<float> expected = evaluate(*backend->make_lane(), batch);
  const auto check = [&] { EXPECT_TRUE(evaluate(*backend->make_lane(), batch) == expected); };
  const std::jthread other(check);
  check();
}

TEST(CpuBackendTest, KeepsOnePositionsOverflowFromTheOthers) {
  std::vector<Features> batch = Maker().boards({{9, 9}, {7, 4}});
  const auto backend = backend_on(1, 2);
  const auto lane = backend->make_lane();
  const std::vector<float> expected = evaluate(*lane, {&batch[1], 1});
  batch[0].globals[0] = NAN;
  const std::vector<float> both = evaluate(*lane, batch);
  EXPECT_TRUE(std::isnan(both[0]));
  EXPECT_TRUE(std::equal(expected.rbegin(), expected.rend(), both.rbegin()));
  EXPECT_TRUE(evaluate(*lane, {&batch[1], 1}) == expected);
}

template <Activation Kind>
void expect_shared_formula() {
  std::vector<float> x{NAN, 0, 1e-20F, -1e-20F, 1e30F, -1e30F, 88, -88, 200, -200};
  for (int i = -990; i < 1000; ++i) x.push_back(static_cast<float>(i) / 37);
  const int64_t count = std::ssize(x);
  std::vector<float> y(count);
  apply_affine({{.activation = Kind}, count}, 0, row_major(x.data(), 1, count),
               row_major(y.data(), 1, count));
  EXPECT_TRUE(std::isnan(y[0]));
  for (int64_t i = 1; i < count; ++i) {
    const double expected = linalg::activate<Kind, linalg::HostFunctions>(double{x[i]});
    // Rounding the exponent costs a relative error in proportion to it, but only where the result is tiny.
    const double roundings = 4 + std::clamp(-x[i], 0.0F, 100.0F);
    const double tolerance = roundings * std::numeric_limits<float>::epsilon() * std::abs(expected) + 1e-30;
    ASSERT_NEAR(y[i], expected, tolerance) << x[i];
  }
}

TEST(RowsTest, ActivationsFollowTheSharedFormulas) {
  testing::for_each_simd_target([] {
    expect_shared_formula<Activation::kReLU>();
    expect_shared_formula<Activation::kSiLU>();
    expect_shared_formula<Activation::kMish>();
  });
}

TEST(GroupTest, SharesBoardsByTheirWork) {
  const auto full_boards = [](size_t count) { return std::vector<Features>(count, {19, 19}); };
  EXPECT_THAT(group_sizes(full_boards(1), 48, 4), ElementsAre(1));
  EXPECT_THAT(group_sizes(full_boards(4), 48, 4), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(group_sizes(full_boards(7), 48, 2), ElementsAre(2, 2, 2, 1));
  EXPECT_THAT(group_sizes(full_boards(6), 48, 1), ElementsAre(3, 3));
  std::vector<Features> mixed(4, {9, 9});
  mixed.push_back({19, 19});
  EXPECT_THAT(group_sizes(mixed, 48, 2), ElementsAre(4, 1));
}

TEST(RosterTest, StartsGroupsWhileItCanAndThenFillsTeams) {
  Roster roster(3, 2, 2);
  const auto join = [&] { return roster.join().value_or(Roster::Seat{-1, -1}); };
  const Roster::Seat first = join();
  EXPECT_EQ(first.group, 0);
  EXPECT_EQ(join().group, 1);
  const Roster::Seat helper = join();
  EXPECT_EQ(helper.group, 0);

  roster.leave(first);
  const Roster::Seat last = join();
  EXPECT_EQ(last.group, 2);
  EXPECT_EQ(last.workspace, first.workspace);
  // Its workspace has gone to another group, which it must not end.
  roster.leave(helper);
  EXPECT_EQ(join().group, 2);
  EXPECT_EQ(join().group, 1);
  EXPECT_EQ(join().group, -1);
}

}  // namespace
}  // namespace warpfuse::go
