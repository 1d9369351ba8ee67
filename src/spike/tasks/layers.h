// What tasks ask of a layer and of its activity.
#pragma once

#include <span>
#include <vector>

#include "warpfuse/spike/network.h"

namespace warpfuse::spike {

inline bool has_targets(const Layer& layer) {
  return layer.params.type == LayerType::kTarget || layer.params.type == LayerType::kCompare;
}
inline bool takes_input(const Layer& layer) { return takes_input(layer.params.type); }

/// One of the equal rows of `values`.
inline std::span<const float> row_of(const std::vector<float>& values, size_t row, size_t width) {
  return std::span(values).subspan(row * width, width);
}

/// A layer's activity in both phases of the trial that has just ended, read once for all data.
class PhaseActivity {
 public:
  PhaseActivity(Network& network, int layer);

  std::span<const float> minus(int datum) const { return row_of(minus_, datum, units_); }
  std::span<const float> plus(int datum) const { return row_of(plus_, datum, units_); }
  /// Units whose minus phase is on the other side of the layer's threshold. A negative target is none.
  int wrong_units(int datum, std::span<const float> targets) const;
  /// One less the correlation of the phases.
  double difference(int datum) const;

 private:
  int units_;
  float threshold_;
  std::vector<float> minus_;
  std::vector<float> plus_;
};

}  // namespace warpfuse::spike
