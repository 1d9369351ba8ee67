#pragma once

#include "spike/engine/backend.h"
#include "spike/engine/storage.h"

namespace warpfuse::spike {

struct Network::State {
  enum class Stage { kIdle, kMinus, kBetween, kPlus, kEnded, kComputed, kLearned };

  State(const Device& device, Model checked, const Weights& weights, NetworkOptions settled);

  bool is_in_trial() const {
    return stage == Stage::kMinus || stage == Stage::kBetween || stage == Stage::kPlus;
  }
  void check_layer(const char* operation, int layer) const;
  void check_datum(const char* operation, int datum) const;

  /// These two first send what the host has changed.
  void run(std::initializer_list<Step> steps, bool is_fused = false);
  void run_cycles(int count);
  /// Waits for the device. The result is in the outbox.
  std::span<const float> fetch(Collection collection);
  void fetch_modulators();
  /// Also throws if the device has found a fault.
  std::vector<float> collect(const Collection& collection);

  void send_changes();
  void sum_over_ranks(Buffer<float>& values);
  void end_phase();
  void update_weights(bool is_fused);

  Model model;
  NetworkOptions options;
  Stream stream;
  Layout layout;
  Storage storage;
  std::unique_ptr<Backend> backend;
  std::shared_ptr<float> outbox;
  int64_t outbox_size = 0;

  Stage stage = Stage::kIdle;
  bool has_reported_fault = false;
  /// Between trials, that of the last one's end.
  Clock clock;
  /// Patterns since the last adaptation of each kind.
  int64_t slow_patterns = 0;
  int64_t inhibition_patterns = 0;

  // The host's copies, which wait to be sent.
  std::vector<float> inputs;
  bool has_inputs = false;
  /// Empty unless the caller has asked for them since the device could last have changed them.
  std::vector<Modulators> modulators;
  /// What the device has, unless those are empty.
  std::vector<Modulators> device_modulators;
  std::vector<float> forced_spikes;
  bool has_forced_spikes = false;
};

}  // namespace warpfuse::spike
