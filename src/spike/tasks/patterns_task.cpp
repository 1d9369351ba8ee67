// Learning by heart: each row of a table gives inputs, and the targets that should follow from them.
#include <algorithm>

#include "spike/tasks/basic_task.h"
#include "spike/tasks/layers.h"
#include "spike/tasks/random_patterns.h"

namespace warpfuse::spike {
namespace {

void check_fits(const PatternTable& table, const Model& model) {
  if (table.columns.empty() || table.names.empty()) {
    throw ShapeError(
        fmt::format("{} has no patterns: it needs an Input or Target layer, and a row of values "
                    "for it",
                    model.name));
  }
  for (const PatternTable::Column& column : table.columns) {
    if (column.layer < 0 || column.layer >= std::ssize(model.layers)) {
      throw ShapeError(fmt::format("the patterns are for layer {}, but {} has {} layers", column.layer,
                                   model.name, model.layers.size()));
    }
    const Layer& layer = model.layers[column.layer];
    if (!takes_input(layer)) {
      throw ShapeError(
          fmt::format("the patterns are for {}, which is no Input, Target or Compare layer", layer.name));
    }
    if (column.values.size() != table.names.size() * layer.units()) {
      throw ShapeError(fmt::format("the patterns have {} values for {}, which is not {} rows of {} units",
                                   column.values.size(), layer.name, table.names.size(), layer.units()));
    }
  }
}

void warn_of_blank_layers(const PatternTable& table, const Model& model, const WarningHandler& warn) {
  std::vector<bool> is_given(model.layers.size());
  for (const PatternTable::Column& column : table.columns) is_given[column.layer] = true;
  for (size_t layer = 0; warn && layer < is_given.size(); ++layer) {
    if (takes_input(model.layers[layer]) && !is_given[layer])
      warn(fmt::format("the patterns have no values for {}, which is left blank", model.layers[layer].name));
  }
}

uint64_t fingerprint(const PatternTable& table) {
  uint64_t print = 0;
  for (const PatternTable::Column& column : table.columns) {
    print = random_bits(print, column.layer);
    for (const float value : column.values) print = random_bits(print, std::bit_cast<uint32_t>(value));
  }
  return print;
}

class PatternsTask final : public BasicTask {
 public:
  PatternsTask(Network& network, TaskOptions options)
      : BasicTask(network, options, {"err", "unit_err", "phase_diff"}), shown_(network.ndata()) {
    const PatternRecipe recipe(environment_);
    // Epochs of emer/axon's ra25 are this long, so their counts can be compared.
    const int least_patterns = epoch_patterns(32);
    environment_.finish();

    table_ = options.patterns ? std::move(*options.patterns) : random_patterns(model(), recipe, seed_);
    check_fits(table_, model());
    warn_of_blank_layers(table_, model(), options.warn);
    fingerprint_ = fingerprint(table_);
    trials_ = trials_for(learns_ ? std::max(rows(), least_patterns) : rows());
    find_judged_layers();
  }

  int64_t trials_per_epoch() const override { return trials_; }
  bool is_mastered(std::span<const Score> scores) const override { return scores.front().value == 0; }

 private:
  struct Judged {
    int layer;
    /// Without them, a layer should have foreseen its own plus phase.
    const std::vector<float>* targets;
  };
  struct Verdict {
    int wrong_units = 0;
    double phase_difference = 0;
  };

  int rows() const { return static_cast<int>(table_.names.size()); }
  int64_t place_in_epoch(int datum) const {
    return trial_ % trials_ * data_of_all_ranks() + among_all_ranks(datum);
  }

  void find_judged_layers() {
    for (const PatternTable::Column& column : table_.columns) {
      if (has_targets(model().layers[column.layer])) judged_.push_back({column.layer, &column.values});
    }
    if (!judged_.empty()) return;
    for (int layer = 0; layer < std::ssize(model().layers); ++layer) {
      if (model().layers[layer].params.type == LayerType::kPulvinar) judged_.push_back({layer, nullptr});
    }
  }

  /// An epoch that is longer than the table goes through it again, in another order.
  int row_at(int64_t place) {
    if (!learns_) return static_cast<int>(place % rows());
    const std::pair<uint64_t, uint64_t> pass(trial_ / trials_, place / rows());
    if (order_.empty() || pass != pass_) {
      pass_ = pass;
      PortableRandom random = draws_for(seed_, DrawPurpose::kOrder, pass.first, pass.second);
      order_ = draw_distinct(random, rows(), rows());
    }
    return order_[place % rows()];
  }

  void present() override {
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      shown_[datum] = row_at(place_in_epoch(datum));
      for (const auto& [layer, values] : table_.columns) {
        network_.set_input(layer, datum, row_of(values, shown_[datum], model().layers[layer].units()));
      }
    }
  }

  void observe() override {
    if (judged_.empty()) return;
    std::vector<Verdict> verdicts(network_.ndata());
    double all_units = 0;
    for (const auto& [layer, targets] : judged_) {
      const PhaseActivity activity(network_, layer);
      const int units = model().layers[layer].units();
      all_units += units;
      for (int datum = 0; datum < network_.ndata(); ++datum) {
        verdicts[datum].wrong_units += activity.wrong_units(
            datum, targets != nullptr ? row_of(*targets, shown_[datum], units) : activity.plus(datum));
        verdicts[datum].phase_difference += activity.difference(datum) / static_cast<double>(judged_.size());
      }
    }
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      // A test counts each row once, however many data fill up its last trial.
      if (!learns_ && place_in_epoch(datum) >= rows()) break;
      const auto [wrong_units, phase_difference] = verdicts[datum];
      add_scores({wrong_units > 0 ? 1.0 : 0.0, wrong_units / all_units, phase_difference});
    }
  }

  Memory memory() const override {
    Memory kept;
    kept.put(fingerprint_);
    return kept;
  }

  void recall(Memory& memory) override {
    if (memory.take<uint64_t>() != fingerprint_) {
      throw ConfigError("the task's state was saved with other patterns; give the same ones to go on");
    }
  }

  PatternTable table_;
  uint64_t fingerprint_ = 0;
  int64_t trials_ = 0;
  std::vector<Judged> judged_;
  /// Each datum's row in this trial.
  std::vector<int> shown_;
  /// The order of the rows in this pass, which is numbered by its epoch and within that.
  std::vector<int> order_;
  std::pair<uint64_t, uint64_t> pass_;
};

}  // namespace

std::unique_ptr<Task> make_patterns_task(Network& network, TaskOptions options) {
  return std::make_unique<PatternsTask>(network, std::move(options));
}

}  // namespace warpfuse::spike
