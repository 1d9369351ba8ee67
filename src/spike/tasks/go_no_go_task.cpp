// Learning from reward alone to go ahead when the gain on offer is larger than the loss.
#include <algorithm>
#include <cmath>

#include "spike/tasks/basic_task.h"
#include "spike/tasks/rubicon.h"

namespace warpfuse::spike {
namespace {

/// The trials of one decision.
enum Stage { kRest, kOffer, kPayment, kStages };

/// The model's stock parameters get little beyond this, since close offers look alike to it.
constexpr double kMasteredMatch = 0.85;

struct Offer {
  bool is_good() const { return gain > loss; }
  float reward(bool is_taken) const { return !is_taken ? 0 : is_good() ? 1 : -1; }

  float gain;
  float loss;
};

/// A bump over units whose preferred values reach a little beyond 0 and 1.
std::vector<float> bump_at(float value, int units) {
  constexpr double kLowest = -0.2;
  constexpr double kHighest = 1.2;
  constexpr double kWidth = 0.14;
  std::vector<float> activity(units);
  for (int unit = 0; unit < units; ++unit) {
    const double distance = (kLowest + (kHighest - kLowest) * unit / std::max(units - 1, 1) - value) / kWidth;
    activity[unit] = static_cast<float>(std::exp(-distance * distance));
  }
  return activity;
}

class GoNoGoTask final : public BasicTask {
 public:
  GoNoGoTask(Network& network, const TaskOptions& options)
      : BasicTask(network, options, {"match", "gated", "should_gate", "reward"}),
        gain_layer_(input_layer("ACCPos")),
        loss_layer_(input_layer("ACCNeg")),
        go_layer_(layer("VMatrixGo")),
        trials_(kStages * trials_for(epoch_patterns(128))),
        params_(model(), options.warn),
        agents_(network.ndata(), Agent{Rubicon(params_)}) {
    environment_.finish();
  }

  int64_t trials_per_epoch() const override { return trials_; }
  bool is_mastered(std::span<const Score> scores) const override {
    return scores.front().value >= kMasteredMatch;
  }

 private:
  struct Agent {
    Rubicon rubicon;
    /// Earned by its last decision.
    float reward = 0;
  };

  Stage stage() const { return static_cast<Stage>(trial_ % kStages); }

  Offer offer_to(int datum) const {
    PortableRandom values = draws(trial_ / kStages, datum);
    return {.gain = values.uniform(), .loss = values.uniform()};
  }

  void present() override {
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      Agent& agent = agents_[datum];
      Lesson lesson = {.effort = 1};
      if (stage() != kRest) {
        const auto [gain, loss] = offer_to(datum);
        network_.set_input(gain_layer_, datum, bump_at(gain, model().layers[gain_layer_].units()));
        network_.set_input(loss_layer_, datum, bump_at(loss, model().layers[loss_layer_].units()));
        lesson.ach = 1;
      }
      if (stage() == kPayment) {
        lesson.reward = agent.reward;
        if (agent.reward != 0)
          lesson.outcome = Outcome{agent.reward > 0 ? Valence::kPositive : Valence::kNegative};
      }
      agent.rubicon.step(network_.modulators(datum), lesson);
    }
  }

  void observe() override {
    if (stage() != kOffer) return;
    const std::vector<float> gated = layer_values(go_layer_, "Gated");
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      const Offer offer = offer_to(datum);
      const bool is_taken = gated[datum] > 0;
      agents_[datum].reward = offer.reward(is_taken);
      add_scores({is_taken == offer.is_good() ? 1.0 : 0.0, is_taken ? 1.0 : 0.0, offer.is_good() ? 1.0 : 0.0,
                  agents_[datum].reward});
    }
  }

  Memory memory() const override {
    Memory kept;
    for (const Agent& agent : agents_) {
      kept.put(agent.rubicon.state);
      kept.put(agent.reward);
    }
    return kept;
  }

  void recall(Memory& memory) override {
    for (Agent& agent : agents_) {
      agent.rubicon.state = memory.take<RubiconState>();
      agent.reward = memory.take<float>();
    }
  }

  int gain_layer_;
  int loss_layer_;
  int go_layer_;
  int64_t trials_;
  RubiconParams params_;
  std::vector<Agent> agents_;
};

}  // namespace

std::unique_ptr<Task> make_go_no_go_task(Network& network, const TaskOptions& options) {
  return std::make_unique<GoNoGoTask>(network, options);
}

}  // namespace warpfuse::spike
