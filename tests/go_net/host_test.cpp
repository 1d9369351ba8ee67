// What happens on the host before and after a back end runs.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "go/net/lowering.h"
#include "go_net/samples.h"
#include "warpfuse/go/evaluation.h"
#include "warpfuse/go/symmetry.h"

namespace warpfuse::go {
namespace {

/// Follows what each buffer holds, to find results that nobody reads and reads of the wrong tensor.
class BufferAudit {
 public:
  explicit BufferAudit(const Dataflow& dataflow)
      : limits_(dataflow.buffer_channels), channels_(limits_.size()) {
    write(dataflow.planes);
    for (const Step& step : dataflow.steps) std::visit([this](const auto& kind) { this->run(kind); }, step);
    read(dataflow.heads.input);
    EXPECT_TRUE(unread_.empty());
  }

 private:
  void read(Tensor tensor) {
    EXPECT_EQ(channels_.at(tensor.buffer), tensor.channels);
    unread_.erase(tensor.buffer);
  }

  void write(Tensor tensor, std::initializer_list<std::optional<Tensor>> apart_from = {}) {
    EXPECT_LE(tensor.channels, limits_.at(tensor.buffer));
    EXPECT_TRUE(unread_.insert(tensor.buffer).second);
    channels_[tensor.buffer] = tensor.channels;
    for (const std::optional<Tensor>& other : apart_from)
      EXPECT_FALSE(other && other->buffer == tensor.buffer);
  }

  void run(const Convolve& step) {
    read(step.input);
    if (step.residual) read(*step.residual);
    EXPECT_FALSE(step.residual && step.raw && step.raw->buffer != step.residual->buffer);
    if (step.raw) write(*step.raw, {step.input});
    if (step.activated) write(*step.activated, {step.input, step.residual, step.raw});
  }
  void run(const Pool& step) { read(step.input); }
  void run(const auto& step) {
    read(step.input);
    write(step.output, {step.input});
  }

  std::vector<int> limits_;
  std::vector<int> channels_;
  std::set<int> unread_;
};

TEST(Lowering, StoresOnlyWhatIsReadAndKeepsStreamsInPlace) {
  for (const Model& model : sample_models()) {
    SCOPED_TRACE(model.header.name);
    const BufferAudit audit(lower(model));
  }
}

TEST(Lowering, NeedsNoMoreBuffersForMoreBlocks) {
  const Dataflow plain = lower(synthetic_model({.blocks = 20, .pooling_blocks = {7, 12}}));
  EXPECT_EQ(plain.buffer_channels.size(), 3);
  EXPECT_EQ(plain.steps.size(), 1 + 2 * 20 + 2 * 2 + 1);
  EXPECT_EQ(lower(synthetic_model({.blocks = 20, .inner_channels = 16})).buffer_channels.size(), 4);
}

Position empty_board(const std::string& rules, Color to_move = Color::kWhite) {
  return {Board(3, 2), parse_rules(rules), to_move};
}

TEST(Evaluations, TransformErrorsAsEachVersionWasTrained) {
  // softplus gives 4 for the whole logit, and 2.1182 for half of it.
  const float logit = std::log(std::exp(4.0F) - 1);
  const Logits logits{.score = {0, 0, 0, logit, logit, logit}};
  for (const auto& [version, time, value, score] : {std::tuple{8, -1.0, -1.0, -1.0},
                                                    {9, 160, 4, 40},
                                                    {10, 160, 1, 10.954},
                                                    {13, 160, 1, 10.954},
                                                    {14, 160, 1.0594, 11.605}}) {
    const Evaluation result = evaluation_of(logits, empty_board("chinese"), {.version = version});
    EXPECT_NEAR(result.variance_time, time, 1e-3) << version;
    EXPECT_NEAR(result.short_term_value_error, value, 1e-3) << version;
    EXPECT_NEAR(result.short_term_score_error, score, 1e-3) << version;
  }
}

TEST(Evaluations, AreFromWhitesSideAndHaveNoResultOnlyWhereCyclesAreLegal) {
  const Logits logits{.outcomes = {std::log(2.0F), 0, 0}, .score = {1, 0, 2}, .ownership = {100}};
  const Evaluation white = evaluation_of(logits, empty_board("japanese"), {.scales = {.lead = 10}});
  EXPECT_NEAR(white.white_win, 0.5, 1e-6);
  EXPECT_NEAR(white.no_result, 0.25, 1e-6);
  EXPECT_NEAR(white.white_lead, 15, 1e-5);
  EXPECT_EQ(white.white_ownership[0], 1);

  const Evaluation black = evaluation_of(logits, empty_board("tromp-taylor", Color::kBlack), {});
  EXPECT_NEAR(black.white_win, 1.0 / 3, 1e-6);
  EXPECT_EQ(black.no_result, 0);
  EXPECT_EQ(black.white_score, -20);
  EXPECT_EQ(black.white_ownership[0], -1);
  EXPECT_EQ(evaluation_of(logits, empty_board("japanese"), {}, {.wants_ownership = false}).white_ownership[0],
            0);
}

TEST(Evaluations, UndoTheSymmetry) {
  for (int symmetry = 0; symmetry < kSymmetries; ++symmetry) {
    const Features seen = transformed({.width = 3, .height = 2, .points = {0, 1, 2, 3, 4, 5}}, symmetry);
    Logits logits{};
    for (int point = 0; point < 6; ++point) {
      logits.policy[0][point] = std::log(seen.points[point] + 1.0F);
      logits.ownership[point] = std::atanh(seen.points[point] / 10.0F);
    }
    const Evaluation result = evaluation_of(logits, empty_board("chinese"), {}, {.symmetry = symmetry});
    for (int point = 0; point < 6; ++point) {
      EXPECT_NEAR(result.policy[point], (point + 1) / 22.0, 1e-6) << symmetry;
      EXPECT_NEAR(result.white_ownership[point], point / 10.0, 1e-6) << symmetry;
    }
  }
}

TEST(Evaluations, MixAndCoolThePolicyOverLegalMoves) {
  Position position = empty_board("chinese");
  position.play(0);
  const Logits logits{.pass = {0, 4 * std::log(5.0F)}, .policy = {{3e38F}}};
  const Evaluation result = evaluation_of(logits, position, {}, {.optimism = 0.5F, .temperature = 2});
  EXPECT_EQ(result.policy[0], kAbsent);
  EXPECT_NEAR(result.policy[1], 0.1, 1e-6);
  EXPECT_NEAR(result.pass_policy, 0.5, 1e-6);
  EXPECT_EQ(evaluation_of(logits, empty_board("chinese"), {}, {.temperature = 1e-30F}).policy[0], 1);

  for (const EvaluationOptions& bad : {EvaluationOptions{.symmetry = 8}, {.optimism = 2}, {.temperature = 0}})
    EXPECT_THROW(evaluation_of(logits, position, {}, bad), ConfigError);
}

}  // namespace
}  // namespace warpfuse::go
