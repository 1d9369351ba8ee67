// What the reference's trials, cycles and learning share.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "reference.h"

namespace warpfuse::spike::reference {

using enum LayerType;

inline void approach(double& value, double goal, double tau) { value += (goal - value) / tau; }
inline void accumulate(double& value, double added, double tau) { value += added - value / tau; }
inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }
inline double between(double from, double to, double share) { return from + share * (to - from); }
inline double positive(double x) { return std::max(x, 0.0); }
inline double within(double x, Range range) { return std::clamp<double>(x, range.min, range.max); }

inline bool is_taught(const LayerParams& p) { return p.type == kTarget || p.type == kPulvinar; }
inline bool is_scaled(const LayerParams& p) {
  return p.type != kInput && !is_taught(p) && p.target_activity.rescales;
}

/// The layer's pools, or else the layer as a whole.
template <class T>
std::vector<std::span<T>> groups_of(std::vector<T>& units, int pools) {
  const size_t size = units.size() / std::max(pools, 1);
  std::vector<std::span<T>> groups;
  for (size_t first = 0; first < units.size(); first += size) groups.emplace_back(&units[first], size);
  return groups;
}

template <class Items, class Member>
double mean_of(const Items& items, Member member) {
  double sum = 0;
  for (const auto& item : items) sum += std::invoke(member, item);
  return sum / static_cast<double>(items.size());
}

void step_voltages(const LayerParams& p, Neuron& n);

}  // namespace warpfuse::spike::reference
