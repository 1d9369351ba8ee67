// The names that emer/axon has for the members of LayerWeights.
#pragma once

#include <array>
#include <string_view>

#include "warpfuse/spike/weights.h"

namespace warpfuse::spike {

template <class Value>
struct LayerField {
  std::string_view name;
  Value LayerWeights::*member;
  /// In a weights file. The others follow from these, or start afresh.
  bool is_saved = true;
};

inline constexpr auto kUnitFields = std::to_array<LayerField<std::vector<float>>>({
    {"ActAvg", &LayerWeights::mean_activity},
    {"TrgAvg", &LayerWeights::target_share},
    {"GeBase", &LayerWeights::ge_base},
    {"GiBase", &LayerWeights::gi_base},
    {"AvgPct", &LayerWeights::activity_share, false},
    {"AvgDif", &LayerWeights::share_error, false},
    {"DTrgAvg", &LayerWeights::target_change, false},
});

inline constexpr auto kLayerFields = std::to_array<LayerField<float>>({
    {"ActMAvg", &LayerWeights::mean_minus_activity},
    {"ActPAvg", &LayerWeights::mean_plus_activity},
    {"GiMult", &LayerWeights::gi_factor},
    {"AvgMaxGeM", &LayerWeights::mean_max_ge},
    {"AvgMaxGiM", &LayerWeights::mean_max_gi},
});

}  // namespace warpfuse::spike
