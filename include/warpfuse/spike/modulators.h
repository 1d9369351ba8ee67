// What all layers of one pattern's network have in common: neuromodulators, and the state of goals and
// outcomes. Both the host compiler and NVRTC read this.
#pragma once

namespace warpfuse::spike {

/// Of drives, outcomes of one valence, or costs.
inline constexpr int kMaxOutcomes = 16;

/// Every member is a float. Those that are true or false are 1 or 0.
struct Modulators {
  // The network's VTA, LDT and CeM layers set these in every cycle. Without such a layer they are the task's.
  float dopamine = 0;
  float vta_dopamine = 0;
  float ach = 0;
  float raw_ach = 0;
  float cem_positive = 0;
  float cem_negative = 0;

  // The task sets these.
  float tonic_dopamine = 0;
  float has_reward = 0;
  float gives_up = 0;
  float goal_maintenance = 0;
  float urgency = 0;
  float lhb_dip = 0;
  float lhb_burst = 0;
  float lhb_dopamine = 0;
  float positive_value = 0;
  float negative_value = 0;
  /// What VSPatch predicts, less its threshold, and that prediction's error.
  float expected_reward = 0;
  float reward_error = 0;
  float has_gated = 0;
  float drives[kMaxOutcomes] = {};
  float positive_outcomes[kMaxOutcomes] = {};
  float negative_outcomes[kMaxOutcomes] = {};
  float costs[kMaxOutcomes] = {};

  // The network sets these at the end of a trial.
  float just_gated = 0;
  /// The first pool that gated becomes 1, counting from 1. The task clears them.
  float gated_pools[kMaxOutcomes + 1] = {};
  /// The mean CaD of each pool of the VSPatch layers, and of the PT layer that reports goals.
  float patch_d1[kMaxOutcomes] = {};
  float patch_d2[kMaxOutcomes] = {};
  float maintained_goals[kMaxOutcomes] = {};
};

}  // namespace warpfuse::spike
