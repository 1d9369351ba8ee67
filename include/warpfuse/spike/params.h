// The parameters of a layer and of a pathway, which both the host compiler and NVRTC read. Every member takes
// one 32-bit word, so that a kernel can be given the words that all layers share as constants.
//
// Times are in cycles of 1 ms and voltages in mV. A `rate` is the share of a gap that closes in one cycle.
// Members that start at 0 and say "derived" follow from others; `derive` in model.h works them out.
// docs/spike-models.md gives each member's key in a model file. The model and its defaults are emer/axon's.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::spike {

using Flag = int32_t;

/// An index into the model's layers.
inline constexpr int32_t kNoLayer = -1;

/// Calcium is kept for learning in bins of so many cycles, and a phase is a whole number of them.
inline constexpr int kBinCycles = 10;

/// A weight that passes this has diverged.
inline constexpr float kMaxWeight = 4;

struct Range {
  float min = 0;
  float max = 1;
};

enum class LayerType : int32_t {
  kSuper,
  kInput,
  kTarget,
  kCompare,
  // Predictive learning
  kCt,
  kPulvinar,
  kPtMaint,
  kPtPred,
  // Basal ganglia
  kVsMatrix,
  kVsPatch,
  kVsGated,
  kStn,
  kGp,
  kBgThal,
  // Rubicon
  kBla,
  kCem,
  kLhb,
  kDrives,
  kUrgency,
  kUs,
  kPv,
  kLdt,
  kVta,
};

/// The plus phase tells such a layer what it should have done.
WARPFUSE_INLINE bool is_taught(LayerType type) {
  return type == LayerType::kTarget || type == LayerType::kPulvinar;
}
WARPFUSE_INLINE bool takes_input(LayerType type) {
  return type == LayerType::kInput || type == LayerType::kTarget || type == LayerType::kCompare;
}

enum class PathType : int32_t { kForward, kBack, kLateral, kInhib, kCtCtxt, kBla, kVsPatch, kVsMatrix };

/// What a pathway's spikes act on.
enum class Inlet : int32_t { kExcitatory, kInhibitory, kModulatory, kMaintenance, kContext };
inline constexpr int kInlets = 5;

enum class DopamineReceptor : int32_t { kNone, kD1, kD2, kD1Absolute };
enum class Valence : int32_t { kPositive, kNegative, kCost };

/// A value for each of the four kinds of current.
struct Currents {
  float excitatory;
  float leak;
  float inhibitory;
  float potassium;
};

struct SpikeParams {
  float threshold = -50;
  float reset = -70;
  int32_t refractory_cycles = 3;
  float reset_tau = 1.6667F;
  Flag is_exponential = true;
  float slope = 2;
  /// In the place of `threshold` as the voltage of a spike, if it `is_exponential`.
  float peak = -10;
  float max_hz = 180;
  float interval_tau = 5;
  // Derived
  float interval_rate = 0;
  float reset_rate = 0;
};

struct DendriteParams {
  float spike_current_share = 0.2F;
  float refractory_leak = 3;
  float slow_inhibition = 2;
  /// Derived: a modulatory pathway reaches the layer.
  Flag is_modulated = false;
  float modulation_gain = 1;
  Flag modulation_needs_ach = false;
  float modulation_base = 0;
};

struct InitialParams {
  float vm = -70;
  float act = 0;
  float ge_base = 0;
  float gi_base = 0;
  float ge_deviation = 0;
  float gi_deviation = 0;
};

/// How much is forgotten between trials.
struct DecayParams {
  float activity = 0.2F;
  float slow_conductances = 0.6F;
  float adaptation = 0;
  float calcium = 0;
  Flag on_reward = false;
  Flag clears_pathways = false;
};

struct TimeParams {
  float step = 1;
  float capacitance = 281;
  float dendrite_capacitance = 500;
  int32_t vm_steps = 2;
  float ge_tau = 5;
  float gi_tau = 7;
  float mean_tau = 40;
  /// In trials.
  float long_mean_tau = 20;
  /// Peaks before this cycle belong to the last trial.
  int32_t settling_cycles = 10;
  // Derived
  float vm_rate = 0;
  float dendrite_rate = 0;
  float vm_step_share = 0;
  float ge_rate = 0;
  float gi_rate = 0;
  float mean_rate = 0;
  float long_mean_rate = 0;
  float max_current = 0;
};

struct ClampParams {
  float ge = 0.8F;
  Flag adds = false;
  float error_threshold = 0.5F;
};

struct NoiseParams {
  Flag is_on = false;
  float ge_hz = 100;
  float ge = 0.001F;
  float gi_hz = 200;
  float gi = 0.001F;
  // Derived: e to the minus mean interval
  float ge_limit = 0;
  float gi_limit = 0;
};

struct MediumAhpParams {
  float gk = 0.05F;
  float offset = -30;
  float slope = 9;
  float max_tau = 1000;
  float temperature_factor = 3.209364F;
  /// Derived.
  float min_rate = 0;
};

struct SlowAhpParams {
  float gk = 0.05F;
  /// In trials.
  float calcium_tau = 5;
  float offset = 0.8F;
  float slope = 0.02F;
  /// Derived.
  float calcium_rate = 0;
};

struct SodiumGateParams {
  Flag is_on = true;
  float gk = 0.1F;
  float rise_tau = 50;
  float decay_tau = 200;
  // Derived
  float rise_rate = 0;
  float decay_rate = 0;
};

/// Potassium channels that sodium opens.
struct KnaParams {
  Flag is_on = true;
  Flag slow_steps_by_trial = false;
  SodiumGateParams medium;
  SodiumGateParams slow = {true, 0.1F, 1000, 1000};
};

/// Inward rectifying potassium channels.
struct KirParams {
  float gk = 0;
  float open_offset = -102;
  float open_slope = 13;
  float rise_offset = -60;
  float rise_slope = 14;
  float decay_offset = -31;
  float decay_slope = 23;
  /// Derived: the open share at -70 mV.
  float resting = 0;
};

struct NmdaParams {
  float ge = 0.006F;
  float tau = 100;
  float magnesium = 1.4F;
  float offset = 0;
  // Derived
  float rate = 0;
  float block = 0;
};

struct GabaBParams {
  float gk = 0.015F;
  float rise_tau = 45;
  float decay_tau = 50;
  float base = 0.2F;
  float spikes_per_gi = 10;
  // Derived
  float peak_factor = 0;
  float rise_rate = 0;
  float decay_rate = 0;
};

/// Voltage-gated calcium channels.
struct VgccParams {
  float ge = 0.02F;
  float calcium = 0.25F;
};

/// A-type potassium channels.
struct AkParams {
  float gk = 0.1F;
  float height = 0.076F;
  float steepness = 0.075F;
  float offset = 2;
  float max_vm = -37;
};

/// Small-conductance potassium channels that calcium opens.
struct SkParams {
  float gk = 0;
  float half_calcium = 0.5F;
  float rise_tau = 15;
  float decay_tau = 30;
  float released_share = 0.8F;
  float release_tau = 150;
  float refill_threshold = 0.01F;
  float refill_tau = 50;
  // Derived
  float rise_rate = 0;
  float decay_rate = 0;
  float release_rate = 0;
  float refill_rate = 0;
};

/// Stands in for a population that fires at the neuron's own rate and excites it.
struct SelfMaintenanceParams {
  Flag is_on = false;
  float neurons = 10;
  float ge = 0.2F;
  float inhibition = 1;
  Range interval = {1, 20};
};

/// Shows a number as a bump over a pool's units.
struct PopulationCode {
  float ge = 0.1F;
  Range range = {-0.1F, 1.1F};
  float min_act = 1;
  Range width = {0.1F, 0.1F};
  Flag clips = true;
};

/// Fast and slow inhibition of one pool.
struct InhibitionParams {
  Flag is_on = true;
  float gi = 1;
  float feedback = 1;
  float fast_tau = 6;
  float slow_gain = 30;
  float facilitation_tau = 20;
  float slow_tau = 50;
  float fast_threshold = 0.1F;
  float input_mean_tau = 50;
  float previous_input_gain = 0;
  float min_clamp = 0.05F;
  // Derived
  float fast_rate = 0;
  float facilitation_rate = 0;
  float slow_rate = 0;
  float input_mean_rate = 0;
};

/// The layer's expected activity, and how its inhibition adapts to keep it.
struct ActivityParams {
  float nominal = 0.1F;
  float response_threshold = 0.5F;
  Flag adapts = false;
  float offset = 0;
  float high_tolerance = 0;
  float low_tolerance = 0.8F;
  float adaptation_rate = 0.1F;
  float max_adaptation = 0.01F;
};

/// Three running means in a row: calmodulin, potentiation and depression.
struct CascadeParams {
  float m_tau = 5;
  float p_tau = 40;
  float d_tau = 40;
  // Derived
  float m_rate = 0;
  float p_rate = 0;
  float d_rate = 0;
};

struct SpikeCalciumParams {
  float gain = 8;
  float synaptic_gain = 8;
  float synaptic_tau = 30;
  /// Derived.
  float synaptic_rate = 0;
  CascadeParams cascade;
};

struct LearningCalciumParams {
  float norm = 80;
  Flag vgcc_follows_spikes = true;
  float vgcc_per_spike = 35;
  float vgcc_tau = 10;
  float potentiation_bias = 1;
  float eligibility_tau = 4;
  float eligibility_gain = 0;
  CascadeParams cascade = {2};
  // Derived
  float vgcc_rate = 0;
  float eligibility_rate = 0;
  float inverse_norm = 0;
};

/// With `is_on`, each neuron finds its own time to learn, from the surges of its conductance.
struct TimingParams {
  int32_t coincidence_cycles = 160;
  float threshold = 0.1F;
  Flag is_on = false;
  Flag is_refractory = false;
  Flag enables_at_end = true;
  int32_t minus_cycles = 120;
  int32_t rises = 18;
  int32_t max_rise_gap = 2;
  int32_t enable_cycles = 40;
  /// At least 0.
  int32_t delay_cycles = 30;
  float surge_tau = 4;
  /// Derived.
  float surge_rate = 0;
};

/// Each neuron's share of its pool's activity, which synaptic scaling holds it to.
struct TargetActivityParams {
  float gi_base = 0;
  Flag rescales = true;
  float error_rate = 0.02F;
  float scaling_rate = 0.005F;
  float mean_subtraction = 1;
  Flag permutes = true;
  Flag is_by_pool = true;
  Range range = {0.5F, 2};
};

/// A receiver's factor on its learning rate.
struct ReceiverRateParams {
  Flag is_on = true;
  Flag is_linear = false;
  float min_slope = 0.05F;
  Flag uses_change = true;
  float min_calcium = 0.1F;
  float min_change = 0.02F;
  float floor = 0.001F;
};

struct NeuromodulationParams {
  DopamineReceptor receptor = DopamineReceptor::kNone;
  Valence valence = Valence::kPositive;
  float dopamine_gain = 0;
  Flag dopamine_signs_learning = false;
  float dopamine_learning_share = 0;
  float ach_learning_share = 0;
  float ach_disinhibition = 0;
  float burst_gain = 1;
  float dip_gain = 1;
};

struct BurstParams {
  float relative_threshold = 0.1F;
  float threshold = 0.1F;
};

struct ContextParams {
  float gain = 1;
  float decay_tau = 50;
  /// This PT layer's pools are the goals that Rubicon sees as maintained.
  Flag reports_goals = false;
  /// Derived.
  float decay_rate = 0;
};

struct PulvinarParams {
  float drive = 0.1F;
  float full_drive_activity = 0.6F;
  int32_t driver = kNoLayer;
};

struct StriatumParams {
  float gate_threshold = 0.05F;
  /// A NoGo layer's Go layer.
  int32_t partner = kNoLayer;
  int32_t thalami[6] = {kNoLayer, kNoLayer, kNoLayer, kNoLayer, kNoLayer, kNoLayer};
};

struct LdtParams {
  float source_threshold = 0.05F;
  float maintenance_inhibition = 0.8F;
  int32_t sources[4] = {kNoLayer, kNoLayer, kNoLayer, kNoLayer};
};

struct VtaParams {
  float cem_gain = 0.75F;
  float lhb_gain = 1.25F;
  float ach_threshold = 0.5F;
  float tonic_ge = 0.2F;
};

struct LayerParams {
  LayerType type = LayerType::kSuper;

  SpikeParams spike;
  DendriteParams dendrite;
  InitialParams initial;
  DecayParams decay;
  TimeParams time;
  Currents conductance = {100, 20, 100, 100};
  Currents reversal = {0, -70, -90, -90};
  Range vm_range = {-100, 0};
  ClampParams clamp;
  NoiseParams noise;

  MediumAhpParams medium_ahp;
  SlowAhpParams slow_ahp;
  KnaParams kna;
  KirParams kir;
  NmdaParams nmda;
  NmdaParams maintenance_nmda = {0.007F, 200};
  GabaBParams gaba_b;
  VgccParams vgcc;
  AkParams ak;
  SkParams sk;
  SelfMaintenanceParams self_maintenance;
  PopulationCode code;

  ActivityParams activity;
  InhibitionParams layer_inhibition;
  InhibitionParams pool_inhibition = {false};
  /// Its inhibition is at least theirs.
  int32_t rivals[4] = {kNoLayer, kNoLayer, kNoLayer, kNoLayer};

  SpikeCalciumParams spike_calcium;
  LearningCalciumParams learning_calcium;
  NmdaParams learning_nmda;
  TimingParams timing;
  TargetActivityParams target_activity;
  ReceiverRateParams receiver_rate;
  NeuromodulationParams neuromodulation;

  BurstParams burst;
  ContextParams context;
  PulvinarParams pulvinar;
  StriatumParams striatum;
  LdtParams ldt;
  VtaParams vta;
};

struct InitialWeightParams {
  float slow_share = 0.5F;
  float mean = 0.5F;
  float spread = 0.25F;
  Flag is_symmetric = true;
};

/// A weight is twice its slow weight, times a sigmoid of its linear weight.
struct SlowWeightParams {
  Flag adapts = true;
  float rate = 0.1F;
  float mean_subtraction = 1;
  float high_mean_decay = 0.0008F;
  float high_mean = 0.5F;
  float sigmoid_gain = 6;
  Range range = {0.2F, 0.8F};
};

struct PathLearningParams {
  Flag is_on = true;
  float base_rate = 0.04F;
  float schedule = 1;
  float modulation = 1;
  float mean_subtraction = 0;
  /// In trials.
  float trace_tau = 1;
  float threshold = 0;
  Flag pairs_bins = false;
  float potentiation_gain = 1;
  // Derived
  float rate = 0;
  float trace_rate = 0;
};

struct HebbParams {
  Flag is_on = false;
  float up = 0.5F;
  float down = 1;
};

struct MatrixPathParams {
  float credit = 0.6F;
  float delta = 1;
  Flag learns_from_reward_activity = true;
};

struct BlaPathParams {
  float negative_share = 0.01F;
  float ach_threshold = 0.1F;
  float us_share = 0.5F;
};

struct PathParams {
  PathType type = PathType::kForward;
  Inlet inlet = Inlet::kExcitatory;
  /// A spike of cycle t arrives in cycle t + delay + 1.
  int32_t delay = 2;
  float relative_strength = 1;
  float absolute_strength = 1;
  /// Derived: the conductance that a spike gives through a weight of 1.
  float scale = 0;
  InitialWeightParams initial;
  SlowWeightParams slow;
  PathLearningParams learning;
  HebbParams hebb;
  MatrixPathParams matrix;
  BlaPathParams bla;
};

}  // namespace warpfuse::spike
