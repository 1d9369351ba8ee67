// The state of a neuron and of a pool, for one datum.
#pragma once

#include "spike/equations/number.h"

namespace warpfuse::spike {

/// When a variable matters. Those from kModulated on are carried from cycle to cycle by the layers that have
/// that feature, and cost nothing in the others.
enum Feature : uint32_t {
  kCarried = 1 << 0,
  /// Cycles read it, but do not change it.
  kSteady = 1 << 1,
  /// No later cycle reads it, so only the last of a run need keep it.
  kShown = 1 << 2,
  /// Cycles do not touch it.
  kByTrial = 1 << 3,
  kModulated = 1 << 4,
  kMaintained = 1 << 5,
  kSelfMaintained = 1 << 6,
  kContextual = 1 << 7,
  kKir = 1 << 8,
  kSk = 1 << 9,
  kNoisy = 1 << 10,
  kEligibility = 1 << 11,
  kTimed = 1 << 12,
  kForced = 1 << 13,
  /// A Pulvinar layer reads its bursts.
  kDrivesPulvinar = 1 << 14,
  kSendsContext = 1 << 15,
};

/// Mean subtraction moves each synapse whose change is not exactly 0, so it matters in which trial a silent
/// sender's calcium underflows. In emer/axon that is at the end of the subnormal numbers, which the CPU
/// flushes for speed. So the rules that read such calcium have it, their traces and their changes times this.
inline constexpr float kMagnification = 0x1p32F;

// X(member, the name that users read it by, feature)
#define WARPFUSE_NEURON_VARIABLES(X)              \
  X(spike, "Spike", kCarried)                     \
  X(ge_external, "GeExt", kCarried)               \
  X(ca_p, "CaP", kCarried)                        \
  X(ca_d, "CaD", kCarried)                        \
  X(vm, "Vm", kCarried)                           \
  X(dendrite_vm, "VmDend", kCarried)              \
  X(interval, "ISI", kCarried)                    \
  X(mean_interval, "ISIAvg", kCarried)            \
  X(act, "Act", kCarried)                         \
  X(mean_act, "ActInt", kCarried)                 \
  X(excitation, "GePaths", kCarried)              \
  X(inhibition, "GiPaths", kCarried)              \
  X(nmda_bound, "GnmdaSyn", kCarried)             \
  X(learning_nmda_bound, "GnmdaLrn", kCarried)    \
  X(vgcc_open, "VgccM", kCarried)                 \
  X(vgcc_available, "VgccH", kCarried)            \
  X(vgcc_calcium_sum, "VgccCaInt", kCarried)      \
  X(medium_ahp_open, "MahpN", kCarried)           \
  X(g_kna_medium, "GknaMed", kCarried)            \
  X(g_kna_slow, "GknaSlow", kCarried)             \
  X(gaba_b_open, "GababM", kCarried)              \
  X(gaba_b_bound, "GababX", kCarried)             \
  X(ca_m, "CaM", kCarried)                        \
  X(magnified_calcium, "MagCaSyn", kCarried)      \
  X(calcium_bin, "MagCaSynBin", kCarried)         \
  X(learning_ca_m, "LearnCaM", kCarried)          \
  X(learning_ca_p, "LearnCaP", kCarried)          \
  X(learning_ca_d, "LearnCaD", kCarried)          \
  X(mean_ge, "GeInt", kCarried)                   \
  X(mean_gi, "GiInt", kCarried)                   \
  X(settled_ca_p, "CaPMaxCa", kCarried)           \
  X(peak_ca_p, "CaPMax", kCarried)                \
  X(clamp, "Clamp", kSteady)                      \
  X(ge_base, "GeBase", kSteady)                   \
  X(gi_base, "GiBase", kSteady)                   \
  X(g_slow_ahp, "Gsahp", kSteady)                 \
  X(previous_ca_d, "CaDPrev", kSteady)            \
  X(current, "Inet", kShown)                      \
  X(ge, "Ge", kShown)                             \
  X(gi, "Gi", kShown)                             \
  X(gk, "Gk", kShown)                             \
  X(ge_raw, "GeRaw", kShown)                      \
  X(ge_synaptic, "GeSyn", kShown)                 \
  X(gi_synaptic, "GiSyn", kShown)                 \
  X(g_nmda, "Gnmda", kShown)                      \
  X(g_maintenance, "GnmdaMaint", kShown)          \
  X(nmda_calcium, "NmdaCa", kShown)               \
  X(g_vgcc, "Gvgcc", kShown)                      \
  X(g_medium_ahp, "Gmahp", kShown)                \
  X(g_ak, "Gak", kShown)                          \
  X(g_kir, "Gkir", kShown)                        \
  X(g_sk, "Gsk", kShown)                          \
  X(g_gaba_b, "GgabaB", kShown)                   \
  X(dendrite_gi, "SSGiDend", kShown)              \
  X(synaptic_calcium, "CaSyn", kShown)            \
  X(learning_calcium, "LearnCa", kShown)          \
  X(calcium_error, "CaDiff", kShown)              \
  X(receiver_rate, "RLRate", kShown)              \
  X(eligibility_factor, "ETrLearn", kShown)       \
  X(burst, "Burst", kShown)                       \
  X(relative_ge, "GeIntNorm", kShown)             \
  X(learning_signal, "LearnSignal", kShown)       \
  X(learns, "Learns", kShown)                     \
  X(modulation, "GModSyn", kModulated)            \
  X(maintenance_bound, "GMaintSyn", kMaintained)  \
  X(maintenance_draw, "SMaintP", kSelfMaintained) \
  X(context, "CtxtGe", kContextual)               \
  X(trial_context, "CtxtGeOrig", kContextual)     \
  X(kir_open, "KirM", kKir)                       \
  X(stored_calcium, "SKCaIn", kSk)                \
  X(released_calcium, "SKCaR", kSk)               \
  X(sk_open, "SKCaM", kSk)                        \
  X(ge_noise, "GeNoise", kNoisy)                  \
  X(gi_noise, "GiNoise", kNoisy)                  \
  X(ge_draw, "GeNoiseP", kNoisy)                  \
  X(gi_draw, "GiNoiseP", kNoisy)                  \
  X(eligibility, "ETrace", kEligibility)          \
  X(total_g_m, "GaM", kTimed)                     \
  X(total_g_p, "GaP", kTimed)                     \
  X(total_g_d, "GaD", kTimed)                     \
  X(overrides, "SpikeOverrides", kForced)         \
  X(external, "Ext", kByTrial)                    \
  X(target, "Target", kByTrial)                   \
  X(plus_clamp, "PlusClamp", kByTrial)            \
  X(minus_act, "ActM", kByTrial)                  \
  X(plus_act, "ActP", kByTrial)                   \
  X(previous_burst, "BurstPrv", kByTrial)         \
  X(magnified_burst, "MagBurstPrv", kByTrial)     \
  X(slow_ahp_calcium, "SahpCa", kByTrial)         \
  X(slow_ahp_open, "SahpN", kByTrial)             \
  X(plus_error, "PlusError", kByTrial)

/// In memory a tile is a Neuron<Lanes>.
template <class R>
struct Neuron {
#define WARPFUSE_DECLARE(member, name, feature) R member;
  WARPFUSE_NEURON_VARIABLES(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE
};

inline constexpr int kNeuronVariables = sizeof(Neuron<float>) / sizeof(float);
inline constexpr int kTileFloats = kNeuronVariables * kLanes;

struct VariableIndex {
#define WARPFUSE_NUMBER(member, name, feature) member,
  // NOLINTNEXTLINE(readability-identifier-naming)
  enum : int { WARPFUSE_NEURON_VARIABLES(WARPFUSE_NUMBER) };
#undef WARPFUSE_NUMBER
};

/// Reads single variables where they lie.
template <class R>
struct NeuronAt {
#define WARPFUSE_READ(member, name, feature) \
  WARPFUSE_INLINE R member() const { return lanes_at<R>(lanes + VariableIndex::member * kLanes); }
  WARPFUSE_NEURON_VARIABLES(WARPFUSE_READ)
#undef WARPFUSE_READ

  float* lanes;
};

/// The value of `clamp` for a neuron that has no input, and of an interval that has not begun.
inline constexpr float kUnset = -1;

/// These two move the variables of some features. `lanes` points at the neuron's first variable.
template <class R>
WARPFUSE_INLINE void load(Neuron<R>& neuron, float* lanes, uint32_t features = ~0U) {
#define WARPFUSE_LOAD(member, name, feature)                    \
  if (features & (feature)) neuron.member = lanes_at<R>(lanes); \
  lanes += kLanes;
  WARPFUSE_NEURON_VARIABLES(WARPFUSE_LOAD)
#undef WARPFUSE_LOAD
}

template <class R>
WARPFUSE_INLINE void store(const Neuron<R>& neuron, float* lanes, uint32_t features = ~0U) {
#define WARPFUSE_STORE(member, name, feature)                   \
  if (features & (feature)) lanes_at<R>(lanes) = neuron.member; \
  lanes += kLanes;
  WARPFUSE_NEURON_VARIABLES(WARPFUSE_STORE)
#undef WARPFUSE_STORE
}

/// Compilers drop the variables that they can see have not changed, and their loads too.
template <class R>
WARPFUSE_INLINE void store_changes(const Neuron<R>& neuron, const Neuron<R>& before, float* lanes,
                                   uint32_t features = ~0U) {
#define WARPFUSE_STORE(member, name, feature)                                          \
  if ((features & (feature)) && any(bits_of(neuron.member) != bits_of(before.member))) \
    lanes_at<R>(lanes) = neuron.member;                                                \
  lanes += kLanes;
  WARPFUSE_NEURON_VARIABLES(WARPFUSE_STORE)
#undef WARPFUSE_STORE
}

/// What a pool knows the mean and the maximum of.
enum Summary : int { kCaP, kCaD, kPeakCaP, kAct, kMeanGe, kMeanGi, kSummaries };

struct Summaries {
  float mean[kSummaries];
  float max[kSummaries];
};

struct Inhibition {
  float input;
  float spike_share;
  float external;
  float fast;
  float slow;
  float facilitation;
  float slow_gi;
  /// Before and after other pools have had their say.
  float own_gi;
  float gi;
  float mean_input;
  float previous_mean_input;
  float is_clamped;
};

/// Of a layer as a whole, or of one of its pools. Every member is a float.
struct Pool {
  Inhibition inhibition;
  float has_gated;
  /// When its most active neuron first passed the threshold in this trial, or kUnset.
  float response_cycle;
  /// Of the neurons as the last cycle found them.
  Summaries now;
  Summaries minus;
  Summaries plus;
};

/// A cycle that has not come, or lies too far back to matter.
inline constexpr int32_t kNever = -(1 << 20);

/// A neuron's search for its time to learn. Cycles count from the start of the present trial.
struct Timing {
  float surge = 0;
  float peak = 0;
  int32_t rises = 0;
  int32_t peak_cycle = kNever;
  int32_t minus_start = kNever;
  int32_t minus_end = kNever;
  int32_t enabled_cycle = kNever;
  int32_t learning_cycle = kNever;
};

/// What all data share of a neuron. See LayerWeights.
struct UnitMeans {
  float mean_activity;
  float activity_share;
  float target_share;
  float target_change;
  float share_error;
};

struct LayerMeans {
  float minus_activity;
  float plus_activity;
  float max_ge;
  float max_gi;
  float gi_factor;
  /// Of the last trial, over all data. The next one takes them into the means.
  float last_minus_activity;
  float last_plus_activity;
};

}  // namespace warpfuse::spike
