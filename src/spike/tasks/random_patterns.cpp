#include "spike/tasks/random_patterns.h"

#include <algorithm>
#include <cmath>

#include "spike/tasks/draws.h"
#include "spike/tasks/layers.h"
#include "spike/tasks/settings.h"

namespace warpfuse::spike {
namespace {

/// Each is compared with all before it.
constexpr int kMaxRandomPatterns = 1024;
constexpr int kAttemptsPerPattern = 100;

std::vector<float> distinct_patterns(int rows, int units, float share, PortableRandom draws) {
  const int ones = std::max(1, static_cast<int>(std::lround(share * static_cast<float>(units))));
  const int most_in_common = ones - std::max(ones / 2, std::min(ones, 2));
  std::vector<float> values(static_cast<size_t>(rows) * units);
  for (int row = 0; row < rows; ++row) {
    std::vector<int> chosen;
    const auto is_distinct = [&] {
      for (int earlier = 0; earlier < row; ++earlier) {
        const auto is_on = [pattern = row_of(values, earlier, units)](int unit) { return pattern[unit] > 0; };
        if (std::ranges::count_if(chosen, is_on) > most_in_common) return false;
      }
      return true;
    };
    for (int attempt = 0; attempt < kAttemptsPerPattern; ++attempt) {
      chosen = draw_distinct(draws, ones, units);
      if (is_distinct()) break;
    }
    for (const int unit : chosen) values[static_cast<size_t>(row) * units + unit] = 1;
  }
  return values;
}

}  // namespace

PatternRecipe::PatternRecipe(ConfigReader& environment) {
  rows = read_within(environment, "Patterns", rows, 1, kMaxRandomPatterns);
  input_share = read_within(environment, "InputShare", input_share, 0.F, 1.F);
  output_share = read_within(environment, "OutputShare", output_share, 0.F, 1.F);
  environment.read("SameInputs", has_same_inputs);
}

PatternTable random_patterns(const Model& model, const PatternRecipe& recipe, uint64_t seed) {
  PatternTable table;
  for (int row = 0; row < recipe.rows; ++row) table.names.push_back(std::to_string(row));
  for (int index = 0; index < std::ssize(model.layers); ++index) {
    const Layer& layer = model.layers[index];
    if (!takes_input(layer)) continue;
    const bool is_shared = recipe.has_same_inputs && !has_targets(layer);
    const PortableRandom draws = draws_for(seed, DrawPurpose::kPatterns, 0, is_shared ? kMaxLayers : index);
    const float share = has_targets(layer) ? recipe.output_share : recipe.input_share;
    table.columns.push_back({index, distinct_patterns(recipe.rows, layer.units(), share, draws)});
  }
  return table;
}

}  // namespace warpfuse::spike
