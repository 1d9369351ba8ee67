// All that a network has learned or drawn at random, in the model's order and free of any device's layout.
#pragma once

#include <cstdint>
#include <vector>

#include "warpfuse/spike/params.h"

namespace warpfuse::spike {

/// Receiver by receiver, with senders ascending.
struct PathWeights {
  /// Where each receiver's synapses begin, and then their total.
  std::vector<int64_t> first_synapses;
  /// Units of the sending layer.
  std::vector<int32_t> senders;
  std::vector<float> weights;         ///< (Wt)
  std::vector<float> slow_weights;    ///< (SWt)
  std::vector<float> linear_weights;  ///< (LWt)

  bool operator==(const PathWeights&) const = default;
};

struct LayerWeights {
  // For each unit
  std::vector<float> mean_activity;   ///< (ActAvg)
  std::vector<float> activity_share;  ///< (AvgPct)
  std::vector<float> target_share;    ///< (TrgAvg)
  std::vector<float> target_change;   ///< (DTrgAvg)
  std::vector<float> share_error;     ///< (AvgDif)
  std::vector<float> ge_base;         ///< (GeBase)
  std::vector<float> gi_base;         ///< (GiBase)

  float mean_minus_activity = 0;  ///< (ActMAvg)
  float mean_plus_activity = 0;   ///< (ActPAvg)
  float mean_max_ge = 1;          ///< (AvgMaxGeM)
  float mean_max_gi = 1;          ///< (AvgMaxGiM)
  float gi_factor = 1;            ///< (GiMult)

  bool operator==(const LayerWeights&) const = default;
};

struct Weights {
  std::vector<LayerWeights> layers;
  std::vector<PathWeights> paths;

  bool operator==(const Weights&) const = default;
};

}  // namespace warpfuse::spike
