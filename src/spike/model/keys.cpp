// The tables that parameters.h declares. The keys are emer/axon's.
#include <fmt/core.h>

#include <limits>
#include <vector>

#include "spike/model/names.h"
#include "spike/model/parameters.h"

namespace warpfuse::spike {
namespace {

struct Bounds {
  double min;
  double max = std::numeric_limits<float>::max();
};

constexpr Bounds kFinite = {std::numeric_limits<float>::lowest()};
constexpr Bounds kNotNegative = {0};
constexpr Bounds kDivisor = {1e-6F};
constexpr Bounds kShare = {0, 1};
/// Below 1, a running mean would overshoot.
constexpr Bounds kTau = {1};
constexpr Bounds kVoltage = {-1000, 1000};
constexpr Bounds kCycles = {0, kMaxTrialCycles};
constexpr Bounds kInterval = {1, 1e9};

/// Lists members of one struct, each under the prefix that was last begun.
class KeyTable {
 public:
  explicit KeyTable(const void* params) : params_(static_cast<const char*>(params)) {}

  KeyTable& under(std::string_view prefix) {
    prefix_ = fmt::format("{}.", prefix);
    return *this;
  }
  KeyTable& number(std::string_view key, const float& member, Bounds bounds = kNotNegative) {
    return add(key, &member, Parameter::Kind::kNumber, bounds);
  }
  KeyTable& whole(std::string_view key, const int32_t& member, Bounds bounds) {
    return add(key, &member, Parameter::Kind::kWhole, bounds);
  }
  KeyTable& flag(std::string_view key, const Flag& member) {
    return add(key, &member, Parameter::Kind::kFlag, kShare);
  }
  template <class Enum>
  KeyTable& choice(std::string_view key, const Enum& member, std::span<const std::string_view> names) {
    add(key, &member, Parameter::Kind::kChoice, {0, static_cast<double>(names.size()) - 1});
    parameters_.back().choices = names;
    return *this;
  }
  /// "{}" in the key and the link counts from 1.
  KeyTable& layers(std::string_view key, std::string_view link, std::span<const int32_t> members) {
    for (size_t i = 0; i < members.size(); ++i) {
      add(fmt::format(fmt::runtime(key), i + 1), &members[i], Parameter::Kind::kLayer, {kNoLayer});
      parameters_.back().link = fmt::format(fmt::runtime(link), i + 1);
    }
    return *this;
  }
  KeyTable& derived(std::string_view key, const float& member) { return number(key, member).as_derived(); }
  KeyTable& as_derived() {
    parameters_.back().is_derived = true;
    return *this;
  }
  /// A time constant and the rate that follows from it.
  KeyTable& tau(std::string_view stem, const float& tau, const float& rate) {
    return number(fmt::format("{}Tau", stem), tau, kTau).derived(fmt::format("{}Dt", stem), rate);
  }

  std::vector<Parameter> take() { return std::move(parameters_); }

 private:
  KeyTable& add(std::string_view key, const void* member, Parameter::Kind kind, Bounds bounds) {
    parameters_.push_back({.key = fmt::format("{}{}", prefix_, key),
                           .kind = kind,
                           .offset_bytes = static_cast<size_t>(static_cast<const char*>(member) - params_),
                           .min = bounds.min,
                           .max = bounds.max});
    return *this;
  }

  const char* params_;
  std::string prefix_;
  std::vector<Parameter> parameters_;
};

void list_currents(KeyTable& table, const Currents& p, Bounds bounds) {
  table.number("E", p.excitatory, bounds)
      .number("L", p.leak, bounds)
      .number("I", p.inhibitory, bounds)
      .number("K", p.potassium, bounds);
}

void list_membrane(KeyTable& table, const LayerParams& p) {
  table.under("Acts.Spikes")
      .number("Thr", p.spike.threshold, kVoltage)
      .number("VmR", p.spike.reset, kVoltage)
      .whole("Tr", p.spike.refractory_cycles, {1, kMaxTrialCycles})
      .tau("R", p.spike.reset_tau, p.spike.reset_rate)
      .flag("Exp", p.spike.is_exponential)
      .number("ExpSlope", p.spike.slope, kDivisor)
      .number("ExpThr", p.spike.peak, kVoltage)
      .number("MaxHz", p.spike.max_hz, kDivisor)
      .tau("ISI", p.spike.interval_tau, p.spike.interval_rate);
  table.under("Acts.Dend")
      .number("GExp", p.dendrite.spike_current_share)
      .number("GR", p.dendrite.refractory_leak)
      .number("SSGi", p.dendrite.slow_inhibition)
      .number("ModGain", p.dendrite.modulation_gain)
      .flag("ModACh", p.dendrite.modulation_needs_ach)
      .number("ModBase", p.dendrite.modulation_base);
  table.flag("HasMod", p.dendrite.is_modulated).as_derived();
  table.under("Acts.Init")
      .number("Vm", p.initial.vm, kVoltage)
      .number("Act", p.initial.act)
      .number("GeBase", p.initial.ge_base)
      .number("GiBase", p.initial.gi_base)
      .number("GeVar", p.initial.ge_deviation)
      .number("GiVar", p.initial.gi_deviation);
  table.under("Acts.Decay")
      .number("Act", p.decay.activity, kShare)
      .number("Glong", p.decay.slow_conductances, kShare)
      .number("AHP", p.decay.adaptation, kShare)
      .number("LearnCa", p.decay.calcium, kShare)
      .flag("OnRew", p.decay.on_reward)
      .flag("GBuffs", p.decay.clears_pathways);
  table.under("Acts.Dt")
      .number("Integ", p.time.step, kDivisor)
      .number("VmC", p.time.capacitance, kTau)
      .number("VmDendC", p.time.dendrite_capacitance, kTau)
      .whole("VmSteps", p.time.vm_steps, {1, 64})
      .tau("Ge", p.time.ge_tau, p.time.ge_rate)
      .tau("Gi", p.time.gi_tau, p.time.gi_rate)
      .tau("Int", p.time.mean_tau, p.time.mean_rate)
      .tau("LongAvg", p.time.long_mean_tau, p.time.long_mean_rate)
      .whole("MaxCycStart", p.time.settling_cycles, kCycles)
      .derived("VmDt", p.time.vm_rate)
      .derived("VmDendDt", p.time.dendrite_rate)
      .derived("DtStep", p.time.vm_step_share)
      .derived("MaxI", p.time.max_current);
  list_currents(table.under("Acts.Gbar"), p.conductance, kNotNegative);
  list_currents(table.under("Acts.Erev"), p.reversal, kVoltage);
  table.under("Acts.VmRange").number("Min", p.vm_range.min, kVoltage).number("Max", p.vm_range.max, kVoltage);
}

void list_inputs(KeyTable& table, const LayerParams& p) {
  table.under("Acts.Clamp")
      .number("Ge", p.clamp.ge)
      .flag("Add", p.clamp.adds)
      .number("ErrThr", p.clamp.error_threshold);
  table.under("Acts.Noise")
      .flag("On", p.noise.is_on)
      .number("GeHz", p.noise.ge_hz)
      .number("Ge", p.noise.ge)
      .number("GiHz", p.noise.gi_hz)
      .number("Gi", p.noise.gi)
      .derived("GeExpInt", p.noise.ge_limit)
      .derived("GiExpInt", p.noise.gi_limit);
  table.under("Acts.SMaint")
      .flag("On", p.self_maintenance.is_on)
      .number("NNeurons", p.self_maintenance.neurons, kDivisor)
      .number("Ge", p.self_maintenance.ge)
      .number("Inhib", p.self_maintenance.inhibition)
      .number("ISI.Min", p.self_maintenance.interval.min)
      .number("ISI.Max", p.self_maintenance.interval.max);
  table.under("Acts.PopCode")
      .number("Ge", p.code.ge)
      .number("Min", p.code.range.min, kFinite)
      .number("Max", p.code.range.max, kFinite)
      .number("MinAct", p.code.min_act)
      .number("MinSigma", p.code.width.min, kDivisor)
      .number("MaxSigma", p.code.width.max, kDivisor)
      .flag("Clip", p.code.clips);
}

void list_sodium_gate(KeyTable& table, const SodiumGateParams& p) {
  table.flag("On", p.is_on)
      .number("Gk", p.gk)
      .number("Rise", p.rise_tau, kTau)
      .number("Decay", p.decay_tau, kTau)
      .derived("DtRise", p.rise_rate)
      .derived("DtDecay", p.decay_rate);
}

void list_nmda(KeyTable& table, const NmdaParams& p) {
  table.number("Ge", p.ge)
      .tau("", p.tau, p.rate)
      .number("MgC", p.magnesium)
      .number("Voff", p.offset, kVoltage)
      .derived("MgFact", p.block);
}

void list_channels(KeyTable& table, const LayerParams& p) {
  table.under("Acts.Mahp")
      .number("Gk", p.medium_ahp.gk)
      .number("Off", p.medium_ahp.offset, kVoltage)
      .number("Slope", p.medium_ahp.slope, kDivisor)
      .number("TauMax", p.medium_ahp.max_tau, kTau)
      .number("Tadj", p.medium_ahp.temperature_factor, kDivisor)
      .derived("DtMax", p.medium_ahp.min_rate);
  table.under("Acts.Sahp")
      .number("Gk", p.slow_ahp.gk)
      .tau("Ca", p.slow_ahp.calcium_tau, p.slow_ahp.calcium_rate)
      .number("Off", p.slow_ahp.offset, kFinite)
      .number("Slope", p.slow_ahp.slope, kDivisor);
  table.under("Acts.KNa").flag("On", p.kna.is_on).flag("TrialSlow", p.kna.slow_steps_by_trial);
  list_sodium_gate(table.under("Acts.KNa.Med"), p.kna.medium);
  list_sodium_gate(table.under("Acts.KNa.Slow"), p.kna.slow);
  table.under("Acts.Kir")
      .number("Gk", p.kir.gk)
      .number("MinfOff", p.kir.open_offset, kVoltage)
      .number("MinfTau", p.kir.open_slope, kDivisor)
      .number("RiseOff", p.kir.rise_offset, kVoltage)
      .number("RiseTau", p.kir.rise_slope, kDivisor)
      .number("DecayOff", p.kir.decay_offset, kVoltage)
      .number("DecayTau", p.kir.decay_slope, kDivisor)
      .derived("Mrest", p.kir.resting);
  list_nmda(table.under("Acts.NMDA"), p.nmda);
  list_nmda(table.under("Acts.MaintNMDA"), p.maintenance_nmda);
  table.under("Acts.GabaB")
      .number("Gk", p.gaba_b.gk)
      .number("Rise", p.gaba_b.rise_tau, kTau)
      .number("Decay", p.gaba_b.decay_tau, kTau)
      .number("Gbase", p.gaba_b.base)
      .number("GiSpike", p.gaba_b.spikes_per_gi)
      .derived("TauFact", p.gaba_b.peak_factor)
      .derived("RiseDt", p.gaba_b.rise_rate)
      .derived("DecayDt", p.gaba_b.decay_rate);
  table.under("Acts.VGCC").number("Ge", p.vgcc.ge).number("Ca", p.vgcc.calcium);
  table.under("Acts.AK")
      .number("Gk", p.ak.gk)
      .number("Hf", p.ak.height)
      .number("Mf", p.ak.steepness)
      .number("Voff", p.ak.offset, kVoltage)
      .number("Vmax", p.ak.max_vm, kVoltage);
  table.under("Acts.SKCa")
      .number("Gk", p.sk.gk)
      .number("C50", p.sk.half_calcium, kDivisor)
      .number("Rise", p.sk.rise_tau, kTau)
      .number("Decay", p.sk.decay_tau, kTau)
      .number("KCaR", p.sk.released_share)
      .tau("CaRDecay", p.sk.release_tau, p.sk.release_rate)
      .number("CaInThr", p.sk.refill_threshold)
      .tau("CaIn", p.sk.refill_tau, p.sk.refill_rate)
      .derived("RiseDt", p.sk.rise_rate)
      .derived("DecayDt", p.sk.decay_rate);
}

void list_pool_inhibition(KeyTable& table, const InhibitionParams& p) {
  table.flag("On", p.is_on)
      .number("Gi", p.gi)
      .number("FB", p.feedback)
      .tau("FS", p.fast_tau, p.fast_rate)
      .number("SS", p.slow_gain)
      .tau("SSf", p.facilitation_tau, p.facilitation_rate)
      .tau("SSi", p.slow_tau, p.slow_rate)
      .number("FS0", p.fast_threshold)
      .tau("FFAvg", p.input_mean_tau, p.input_mean_rate)
      .number("FFPrv", p.previous_input_gain)
      .number("ClampExtMin", p.min_clamp);
}

void list_inhibition(KeyTable& table, const LayerParams& p) {
  table.under("Inhib.ActAvg")
      .number("Nominal", p.activity.nominal, {kDivisor.min, 1})
      .number("RTThr", p.activity.response_threshold)
      .flag("AdaptGi", p.activity.adapts)
      .number("Offset", p.activity.offset, kFinite)
      .number("HiTol", p.activity.high_tolerance)
      .number("LoTol", p.activity.low_tolerance)
      .number("AdaptRate", p.activity.adaptation_rate)
      .number("AdaptMax", p.activity.max_adaptation);
  list_pool_inhibition(table.under("Inhib.Layer"), p.layer_inhibition);
  list_pool_inhibition(table.under("Inhib.Pool"), p.pool_inhibition);
  table.under("LayInhib").layers("Index{}", "LayInhib{}Name", p.rivals);
}

void list_cascade(KeyTable& table, const CascadeParams& p) {
  table.tau("Dt.M", p.m_tau, p.m_rate).tau("Dt.P", p.p_tau, p.p_rate).tau("Dt.D", p.d_tau, p.d_rate);
}

void list_learning(KeyTable& table, const LayerParams& p) {
  table.under("Learn.CaSpike")
      .number("SpikeCaM", p.spike_calcium.gain)
      .number("SpikeCaSyn", p.spike_calcium.synaptic_gain)
      .tau("CaSyn", p.spike_calcium.synaptic_tau, p.spike_calcium.synaptic_rate);
  list_cascade(table, p.spike_calcium.cascade);
  table.under("Learn.CaLearn")
      .number("Norm", p.learning_calcium.norm, kDivisor)
      .flag("SpikeVGCC", p.learning_calcium.vgcc_follows_spikes)
      .number("SpikeVgccCa", p.learning_calcium.vgcc_per_spike)
      .tau("Vgcc", p.learning_calcium.vgcc_tau, p.learning_calcium.vgcc_rate)
      .number("PosBias", p.learning_calcium.potentiation_bias)
      .tau("ETrace", p.learning_calcium.eligibility_tau, p.learning_calcium.eligibility_rate)
      .number("ETraceScale", p.learning_calcium.eligibility_gain)
      .derived("NormInv", p.learning_calcium.inverse_norm);
  list_cascade(table, p.learning_calcium.cascade);
  list_nmda(table.under("Learn.LearnNMDA"), p.learning_nmda);
  table.under("Learn.Timing")
      .flag("On", p.timing.is_on)
      .whole("SynCaCycles", p.timing.coincidence_cycles, {kBinCycles, kMaxTrialCycles})
      .number("LearnThr", p.timing.threshold)
      .flag("Refractory", p.timing.is_refractory)
      .flag("EnableAtEnd", p.timing.enables_at_end)
      .whole("MinusWindow", p.timing.minus_cycles, kCycles)
      .whole("NUps", p.timing.rises, kCycles)
      .whole("MaxUpGap", p.timing.max_rise_gap, kCycles)
      .whole("EnableWindow", p.timing.enable_cycles, kCycles)
      .whole("LearnCycles", p.timing.delay_cycles, kCycles)
      .tau("TimeDiff", p.timing.surge_tau, p.timing.surge_rate);
  table.under("Learn.TrgAvgAct")
      .number("GiBaseInit", p.target_activity.gi_base)
      .flag("RescaleOn", p.target_activity.rescales)
      .number("ErrLRate", p.target_activity.error_rate)
      .number("SynScaleRate", p.target_activity.scaling_rate)
      .number("SubMean", p.target_activity.mean_subtraction, kShare)
      .flag("Permute", p.target_activity.permutes)
      .flag("Pool", p.target_activity.is_by_pool)
      .number("TrgRange.Min", p.target_activity.range.min)
      .number("TrgRange.Max", p.target_activity.range.max);
  table.under("Learn.RLRate")
      .flag("On", p.receiver_rate.is_on)
      .flag("SigmoidLinear", p.receiver_rate.is_linear)
      .number("SigmoidMin", p.receiver_rate.min_slope)
      .flag("Diff", p.receiver_rate.uses_change)
      .number("SpikeThr", p.receiver_rate.min_calcium)
      .number("DiffThr", p.receiver_rate.min_change)
      .number("Min", p.receiver_rate.floor);
  table.under("Learn.NeuroMod")
      .choice("DAMod", p.neuromodulation.receptor, kReceptorNames)
      .choice("Valence", p.neuromodulation.valence, kValenceNames)
      .number("DAModGain", p.neuromodulation.dopamine_gain)
      .flag("DALRateSign", p.neuromodulation.dopamine_signs_learning)
      .number("DALRateMod", p.neuromodulation.dopamine_learning_share, kShare)
      .number("AChLRateMod", p.neuromodulation.ach_learning_share, kShare)
      .number("AChDisInhib", p.neuromodulation.ach_disinhibition)
      .number("BurstGain", p.neuromodulation.burst_gain)
      .number("DipGain", p.neuromodulation.dip_gain);
}

void list_layer_types(KeyTable& table, const LayerParams& p) {
  table.under("Bursts")
      .number("ThrRel", p.burst.relative_threshold, kShare)
      .number("ThrAbs", p.burst.threshold);
  table.under("CT")
      .number("GeGain", p.context.gain)
      .number("DecayTau", p.context.decay_tau)
      .flag("OFCposPT", p.context.reports_goals)
      .derived("DecayDt", p.context.decay_rate);
  table.under("Pulvinar")
      .number("DriveScale", p.pulvinar.drive)
      .number("FullDriveAct", p.pulvinar.full_drive_activity, kDivisor)
      .layers("DriveLayIndex", "DriveLayName", {&p.pulvinar.driver, 1});
  table.under("Striatum")
      .number("GateThr", p.striatum.gate_threshold)
      .layers("OtherIndex", "OtherName", {&p.striatum.partner, 1})
      .layers("ThalLay{}Index", "ThalLay{}Name", p.striatum.thalami);
  table.under("LDT")
      .number("SrcThr", p.ldt.source_threshold)
      .number("MaintInhib", p.ldt.maintenance_inhibition)
      .layers("SrcLay{}Index", "SrcLay{}Name", p.ldt.sources);
  table.under("VTA")
      .number("CeMGain", p.vta.cem_gain)
      .number("LHbGain", p.vta.lhb_gain)
      .number("AChThr", p.vta.ach_threshold);
  table.under("RWDa").number("TonicGe", p.vta.tonic_ge);
}

std::vector<Parameter> list_layer() {
  const LayerParams p;
  KeyTable table(&p);
  for (const auto list :
       {list_membrane, list_inputs, list_channels, list_inhibition, list_learning, list_layer_types})
    list(table, p);
  return table.take();
}

std::vector<Parameter> list_path() {
  // A weight is at most twice its slow weight, and starts at most at its mean plus its spread.
  constexpr Bounds kHalfWeight = {0, kMaxWeight / 2};
  const PathParams p;
  KeyTable table(&p);
  table.under("Com").choice("GType", p.inlet, kInletNames).whole("Delay", p.delay, {0, kMaxDelay});
  table.under("PathScale").number("Rel", p.relative_strength).number("Abs", p.absolute_strength);
  table.under("GScale").derived("Scale", p.scale);
  table.under("SWts.Init")
      .number("SPct", p.initial.slow_share, kShare)
      .number("Mean", p.initial.mean, kHalfWeight)
      .number("Var", p.initial.spread, kHalfWeight)
      .flag("Sym", p.initial.is_symmetric);
  table.under("SWts.Adapt")
      .flag("On", p.slow.adapts)
      .number("LRate", p.slow.rate)
      .number("SubMean", p.slow.mean_subtraction, kShare)
      .number("HiMeanDecay", p.slow.high_mean_decay)
      .number("HiMeanThr", p.slow.high_mean)
      .number("SigGain", p.slow.sigmoid_gain, kDivisor);
  table.under("SWts.Limit")
      .number("Min", p.slow.range.min, kHalfWeight)
      .number("Max", p.slow.range.max, kHalfWeight);
  table.under("Learn").flag("Learn", p.learning.is_on);
  table.under("Learn.LRate")
      .number("Base", p.learning.base_rate)
      .number("Sched", p.learning.schedule)
      .number("Mod", p.learning.modulation)
      .derived("Eff", p.learning.rate);
  table.under("Learn.DWt")
      .number("SubMean", p.learning.mean_subtraction, kShare)
      .tau("SynTrace", p.learning.trace_tau, p.learning.trace_rate)
      .number("LearnThr", p.learning.threshold)
      .flag("SynCa20", p.learning.pairs_bins)
      .number("CaPScale", p.learning.potentiation_gain);
  table.under("Learn.Hebb").flag("On", p.hebb.is_on).number("Up", p.hebb.up).number("Down", p.hebb.down);
  table.under("VSMatrix")
      .number("Credit", p.matrix.credit)
      .number("Delta", p.matrix.delta)
      .flag("RewActLearn", p.matrix.learns_from_reward_activity);
  table.under("BLA")
      .number("NegDeltaLRate", p.bla.negative_share)
      .number("AChThr", p.bla.ach_threshold)
      .number("USTrace", p.bla.us_share);
  return table.take();
}

std::vector<Parameter> list_schedule() {
  const Schedule p;
  return KeyTable(&p)
      .whole("MinusCycles", p.minus_cycles, {kBinCycles, kMaxTrialCycles})
      .whole("PlusCycles", p.plus_cycles, {kBinCycles, kMaxTrialCycles})
      .whole("SlowInterval", p.slow_interval, kInterval)
      .whole("AdaptGiInterval", p.inhibition_interval, kInterval)
      .whole("NData", p.ndata, {1, kMaxData})
      .take();
}

}  // namespace

std::span<const Parameter> layer_parameters() {
  static const std::vector<Parameter> parameters = list_layer();
  return parameters;
}

std::span<const Parameter> path_parameters() {
  static const std::vector<Parameter> parameters = list_path();
  return parameters;
}

std::span<const Parameter> schedule_parameters() {
  static const std::vector<Parameter> parameters = list_schedule();
  return parameters;
}

bool is_unused_key(std::string_view key) {
  static constexpr auto kGroups = std::to_array<std::string_view>(
      {"DSMatrix", "GP", "Hip", "IO", "Nuclear", "RandCounter", "RLPred", "RWPred", "TDDa", "TDInteg"});
  static constexpr auto kKeys = std::to_array<std::string_view>(
      {// Of layers
       "Acts.GabaB.MaxTime", "Acts.MaintNMDA.IDt", "Acts.MaintNMDA.ITau", "Acts.NMDA.IDt", "Acts.NMDA.ITau",
       "Acts.Noise.MaintGe", "Acts.PopCode.On", "Acts.Sahp.DtMax", "Acts.Sahp.TauMax", "LDT.Rew",
       "Learn.LearnNMDA.IDt", "Learn.LearnNMDA.ITau", "RWDa.RWPredLayIndex", "Striatum.PFIndex",
       // Of pathways
       "Com.DelLen", "Com.MaxDelay", "GScale.Rel",
       // Of the context
       "AdaptGiCounter", "Cycle", "CyclesTotal", "MinusPhase", "Mode", "PhaseCycle", "PlusPhase",
       "SlowCounter", "Testing", "ThetaCycles", "ThetaStart", "Time", "TimePerCycle", "TrialsTotal"});
  return position_of(key.substr(0, key.find('.')), kGroups) || position_of(key, kKeys);
}

}  // namespace warpfuse::spike
