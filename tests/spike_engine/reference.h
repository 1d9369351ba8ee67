// The model in float64, one neuron and one synapse at a time, without noise. It shares
// no code with the engine, and takes no derived parameter but a pathway's scale.
//
// Spikes are imposed, since the least rounding would otherwise move one and then all that follow.
#pragma once

#include <array>
#include <map>

#include "spike/replay/case.h"

namespace warpfuse::spike::reference {

/// Three running means in a row.
struct Cascade {
  double m = 0, p = 0, d = 0;
};

/// A neuron's search for its moment to learn. Times count from the first trial, and 0 is never.
struct Clock {
  Cascade conductance;
  double surge = 0, peak = 0;
  int rises = 0, peak_at = 0, accepted_peak_at = 0, opened_at = 0, enabled_at = 0, learns_at = 0;
};

struct Neuron {
  /// What is on its way, by the cycle of its arrival; what came in this cycle; and that filtered.
  std::map<int, std::array<double, kInlets>> arriving;
  std::array<double, kInlets> raw = {}, filtered = {};
  double input = -1, clamp = -1, context = 0, first_context = 0;

  double ge_raw = 0, ge_syn = 0, gi_syn = 0, ge_ext = 0, ge = 0, gi = 0, gk = 0, dendrite_gi = 0;
  double nmda = 0, maintenance_nmda = 0, learning_nmda = 0, nmda_calcium = 0;
  double vgcc_m = 0, vgcc_h = 0, vgcc_influx = 0, vgcc_calcium = 0;
  double gaba_m = 0, gaba_x = 0, medium_ahp = 0, slow_ahp = 0, slow_ahp_calcium = 0;
  double kna_medium = 0, kna_slow = 0, kir = 0, sk_stored = 1, sk_released = 0, sk = 0;

  double vm = 0, dendrite_vm = 0, spike = 0;
  int since_spike = -1;
  /// Whole intervals are compared with fractions of it, so its rounding decides ties.
  float interval = -1;
  double act = 0, mean_act = 0, act_m = 0, act_p = 0, mean_ge = 0, mean_gi = 0;

  Cascade calcium, learning_calcium;
  double synaptic_calcium = 0, last_calcium = 0, burst = 0, last_burst = 0, rate = 1;
  double eligibility = 0, eligibility_factor = 1;
  double settled_calcium = 0, peak_calcium = 0;
  /// By bin: the mean synaptic calcium, and the error to be learned.
  std::map<int, double> bins, errors;
  Clock clock;
  /// An imposed spike, or its absence, has gone against its voltage.
  bool was_overridden = false;
};

struct Pool {
  double fast = 0, slow = 0, facilitation = 0, mean_input = 0, last_mean_input = 0, gi = 0, slow_gi = 0;
  bool is_clamped = false;
  /// Of its neurons, before the present cycle.
  double mean_d = 0, mean_peak = 0;
  bool has_gated = false;
};

/// Over a layer, before the present cycle.
struct Summary {
  double mean_p = 0, max_p = 0, max_d = 0, mean_act = 0, max_ge = 0, max_gi = 0;
};

/// One layer of one datum.
struct Sheet {
  std::vector<Neuron> neurons;
  std::vector<Pool> pools;
  Summary now, minus, plus;
};

struct Unit {
  double mean_activity = 0, target = 0, target_change = 0, share_error = 0;
};

struct Averages {
  std::vector<Unit> units;
  double minus_activity = 0, plus_activity = 0, max_ge = 1, max_gi = 1, gi_factor = 1;
};

struct Synapse {
  int sender = 0;
  double weight = 0, slow = 0, linear = 0, change = 0, slow_change = 0;
  /// By datum.
  std::vector<double> traces, last_changes;
};

class Network {
 public:
  Network(const Model& model, const Weights& weights, int ndata);

  /// Both are by datum.
  void run_trial(const std::vector<RecordedInput>& inputs, const SpikeCycles& spikes);
  void compute_changes();
  void apply_changes();

  std::vector<Modulators> modulators;
  /// [datum][layer].
  std::vector<std::vector<Sheet>> sheets;
  std::vector<Averages> averages;
  /// [path][receiver].
  std::vector<std::vector<std::vector<Synapse>>> synapses;

 private:
  void start_trial(const std::vector<RecordedInput>& inputs);
  void end_minus_phase();
  void end_plus_phase();
  void gate(int datum);
  void receive(int layer, Sheet& sheet) const;
  void inhibit(std::vector<Sheet>& layers) const;
  void conduct(std::vector<Sheet>& layers, int layer, int unit, const Modulators& modulators) const;
  void conclude(const Layer& shape, int unit, const Summary& layer, Neuron& n,
                const Modulators& modulators) const;
  void modulate(const std::vector<Sheet>& layers, Modulators& m) const;
  void send(std::vector<Sheet>& layers) const;
  double change_of(const Path& path, int datum, int unit, Synapse& synapse);
  void adapt_slowly();

  /// They are reused after three trials, and a neuron that missed its moment learns what it finds there.
  int error_bin(int time) const { return time % (3 * model_.schedule.trial_cycles()) / kBinCycles; }
  bool is_plus() const { return cycle_ >= model_.schedule.minus_cycles; }

  Model model_;
  Weights initial_;
  /// Within the trial, and since the first.
  int cycle_ = 0;
  int time_ = 0;
  int patterns_since_slow_ = 0;
  int patterns_since_inhibition_ = 0;
};

}  // namespace warpfuse::spike::reference
