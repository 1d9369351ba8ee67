#include <fmt/core.h>

#include "measure/csv_text.h"
#include "spike/train/report.h"

namespace warpfuse::spike {
namespace {

/// Each cell follows a tab.
std::string name_cells(std::span<const Score> scores) {
  std::string cells;
  for (const Score& score : scores) cells += "\t" + score.name;
  return cells;
}

std::string value_cells(std::span<const Score> scores) {
  std::string cells;
  for (const Score& score : scores) cells += fmt::format("\t{:.7g}", score.value);
  return cells;
}

}  // namespace

std::string epoch_log(std::span<const Epoch> epochs) {
  std::string log = fmt::format("run\tepoch{}\n", epochs.empty() ? "" : name_cells(epochs.front().scores));
  for (const Epoch& epoch : epochs)
    log += fmt::format("{}\t{}{}\n", epoch.run, epoch.number, value_cells(epoch.scores));
  return log;
}

std::string test_log(const Model& model, const TestResults& results) {
  std::string log = "pattern" + name_cells(results.scores);
  if (results.patterns.empty()) return fmt::format("{}\nmean{}\n", log, value_cells(results.scores));
  for (const int layer : output_layers(model)) {
    for (int unit = 0; unit < model.layers[layer].units(); ++unit)
      log += "\t" + measure::csv_text(fmt::format("{}[{}]", model.layers[layer].name, unit));
  }
  for (const PatternResult& pattern : results.patterns) {
    log += "\n" + measure::csv_text(pattern.name) + value_cells(pattern.scores);
    for (const float output : pattern.outputs) log += fmt::format("\t{:.7g}", output);
  }
  return log + "\n";
}

}  // namespace warpfuse::spike
