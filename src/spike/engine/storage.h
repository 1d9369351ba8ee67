// A network's arrays on its device, and their way to and from the model's order.
#pragma once

#include "spike/engine/layout.h"
#include "spike/engine/tables.h"

namespace warpfuse::spike {

/// See View for what each holds.
class Storage {
 public:
  /// Neurons have only their `ge_base` and `gi_base`, and wait to be reset.
  Storage(const Stream& stream, const Layout& layout, const Weights& weights, uint64_t seed);

  const View& view() const { return view_; }
  /// Clears all of the data's state but the neurons and the traces.
  void clear_activity();
  /// After the layout's features have changed to include kForced.
  void allow_forcing();

  Weights weights() const;
  /// `values` is [entry][lane], for the first so many entries, and the result in the order of PathWeights.
  std::vector<float> synapse_values(int path, const Buffer<float>& values) const;
  std::vector<float> trace_sums(int path) const;

  Buffer<float> neurons, calcium_bins, signal_bins, inputs, forced_spikes, traces;
  Buffer<Pool> pools;
  Buffer<Modulators> modulators;
  Buffer<int32_t> inlets;
  Buffer<Timing> timings;
  Buffer<float> synapse_weights, slow_weights, linear_weights, changes, slow_changes, tallies;
  Buffer<UnitMeans> unit_means;
  Buffer<LayerMeans> layer_means;
  Buffer<Faults> faults;

 private:
  template <class T>
  T* allocate(Buffer<T>& buffer, int64_t size, std::string_view purpose);

  void load_layers(const std::vector<LayerWeights>& layers);
  void load_paths(const std::vector<PathWeights>& paths);
  std::vector<LayerWeights> layer_weights() const;
  std::pair<int, int> entries_of(int path) const;

  const Stream& stream_;
  const Layout& layout_;
  Tables tables_;
  View view_{};
};

}  // namespace warpfuse::spike
