// Predicting the next letter of Reber's (1967) grammar, which takes a memory of the letters before.
#include <algorithm>

#include "spike/tasks/basic_task.h"
#include "spike/tasks/layers.h"

namespace warpfuse::spike {
namespace {

enum Letter { kB, kT, kS, kX, kV, kP, kE, kLetters };

struct Transition {
  Letter letter;
  int next;
};

/// From each state, two that are equally likely.
constexpr Transition kGrammar[][2] = {
    {{kB, 1}, {kB, 1}}, {{kT, 2}, {kP, 3}}, {{kS, 2}, {kX, 4}}, {{kT, 3}, {kV, 5}},
    {{kS, 6}, {kX, 3}}, {{kV, 6}, {kP, 4}}, {{kE, 0}, {kE, 0}},
};

/// Each letter has an equal run of a layer's units.
Letter most_active_letter(std::span<const float> activity) {
  std::array<float, kLetters> sums = {};
  for (size_t unit = 0; unit < activity.size(); ++unit)
    sums[unit * kLetters / activity.size()] += activity[unit];
  return static_cast<Letter>(std::ranges::max_element(sums) - sums.begin());
}

class GrammarTask final : public BasicTask {
 public:
  GrammarTask(Network& network, const TaskOptions& options)
      : BasicTask(network, options, {"err", "unit_err", "phase_diff"}),
        input_(of_letters(input_layer("Input"))),
        prediction_(of_letters(layer("InputP"))),
        legal_letters_(of_letters(input_layer("Targets"))),
        trials_(trials_for(epoch_patterns(196))),
        states_(network.ndata()) {
    environment_.finish();
  }

  int64_t trials_per_epoch() const override { return trials_; }
  bool is_mastered(std::span<const Score> scores) const override { return scores.front().value == 0; }

 private:
  int of_letters(int layer) const {
    const Layer& found = model().layers[layer];
    if (found.units() % kLetters != 0) {
      throw ConfigError(
          fmt::format("the task 'fsa' needs as many units for each of its 7 letters, but {} has {}",
                      found.name, found.units()));
    }
    return layer;
  }

  const Transition& taken(int datum) const { return kGrammar[states_[datum]][draws(trial_, datum).below(2)]; }

  void show(int layer, int datum, std::initializer_list<Letter> letters) {
    std::vector<float> values(model().layers[layer].units());
    const auto run = std::ssize(values) / kLetters;
    for (const Letter letter : letters) std::fill_n(values.begin() + letter * run, run, 1);
    network_.set_input(layer, datum, values);
  }

  void present() override {
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      const auto& [one, other] = kGrammar[states_[datum]];
      show(input_, datum, {taken(datum).letter});
      show(legal_letters_, datum, {one.letter, other.letter});
    }
  }

  void observe() override {
    const PhaseActivity activity(network_, prediction_);
    const double units = model().layers[prediction_].units();
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      const auto& [one, other] = kGrammar[states_[datum]];
      const Letter predicted = most_active_letter(activity.minus(datum));
      add_scores({predicted == one.letter || predicted == other.letter ? 0.0 : 1.0,
                  activity.wrong_units(datum, activity.plus(datum)) / units, activity.difference(datum)});
      states_[datum] = taken(datum).next;
    }
  }

  Memory memory() const override {
    Memory kept;
    kept.words = states_;
    return kept;
  }

  void recall(Memory& memory) override {
    if (std::ranges::max(memory.words) >= std::size(kGrammar)) {
      throw ConfigError("the task's state is damaged: the grammar has no such state");
    }
    states_ = memory.words;
  }

  int input_;
  int prediction_;
  int legal_letters_;
  int64_t trials_;
  std::vector<uint32_t> states_;
};

}  // namespace

std::unique_ptr<Task> make_grammar_task(Network& network, const TaskOptions& options) {
  return std::make_unique<GrammarTask>(network, options);
}

}  // namespace warpfuse::spike
