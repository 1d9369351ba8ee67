#include <fmt/format.h>

#include <algorithm>

#include "spike/tasks/rubicon.h"
#include "spike/tasks/settings.h"

namespace warpfuse::spike {
namespace {

std::vector<float> read_each(ConfigReader& config, std::string_view key, int count, float fallback) {
  std::vector<float> values(count, fallback);
  config.read(key, values);
  if (std::ssize(values) != count) config.refuse(key, fmt::format("but must list {} numbers", count));
  if (std::ranges::min(values) < 0) config.refuse(key, "but none may be negative");
  return values;
}

void read_divisor(ConfigReader& config, std::string_view key, float& value) {
  config.read(key, value);
  if (value <= 0) config.refuse(key, "but must be above 0");
}

void read_at_least(ConfigReader& config, std::string_view key, float& value, float least) {
  config.read(key, value);
  if (value < least) config.refuse(key, fmt::format("but must be at least {}", least));
}

/// A negative one could bring a sum to -1, where x / (1 + x) has its pole.
void read_gain(ConfigReader& config, std::string_view key, float& value) {
  read_at_least(config, key, value, 0);
}

/// Below 1, a running mean would overshoot.
void read_tau(ConfigReader& config, std::string_view key, float& value) {
  read_at_least(config, key, value, 1);
}

}  // namespace

RubiconParams::RubiconParams(const Model& model, const WarningHandler& warn) {
  ConfigReader config(model.rubicon, model.name + ", rubicon", warn);
  positive_outcomes = read_within(config, "NPosUSs", positive_outcomes, 2, kMaxOutcomes);
  negative_outcomes = read_within(config, "NNegUSs", negative_outcomes, 1, kMaxOutcomes);
  config.expect_only("NCosts", kCosts);
  for (const char* key : {"Drive.Base", "Drive.Tau", "Drive.Satisfaction"}) {
    if (std::ranges::max(read_each(config, key, positive_outcomes, 0)) != 0) {
      config.refuse(key, "which is not supported, since the task sets the drives; remove the key");
    }
  }

  config.read("Drive.DriveMin", worth.least_drive);
  read_gain(config, "USs.PVposGain", worth.positive_gain);
  read_gain(config, "USs.PVnegGain", worth.negative_gain);
  worth.positive_weights = read_each(config, "USs.PVposWts", positive_outcomes, 1);
  worth.negative_weights = read_each(config, "USs.PVnegWts", negative_outcomes, 1);
  worth.cost_weights = read_each(config, "USs.PVcostWts", kCosts, 0.02F);
  worth.negative_gains = read_each(config, "USs.USnegGains", negative_outcomes, 2);
  worth.cost_gains = read_each(config, "USs.CostGains", kCosts, 0.1F);

  read_divisor(config, "Urgency.U50", urgency.half_effort);
  urgency.power = read_within(config, "Urgency.Power", urgency.power, 1, 6);
  config.read("Urgency.Thr", urgency.threshold);
  config.read("Urgency.DAtonic", urgency.tonic_dopamine);

  config.read("LHb.VSPatchNonRewThr", habenula.prediction_threshold);
  config.read("LHb.VSPatchGain", habenula.prediction_gain);
  read_tau(config, "LHb.VSPatchVarTau", habenula.variation_tau);
  config.read("LHb.NegThr", habenula.negative_factor);
  config.read("LHb.BurstGain", habenula.burst_gain);
  config.read("LHb.DipGain", habenula.dip_gain);

  config.read("GiveUp.ProbThr", giving_up.least_chance);
  read_divisor(config, "GiveUp.MinGiveUpSum", giving_up.least_case);
  config.read("GiveUp.Utility", giving_up.utility_weight);
  config.read("GiveUp.Timing", giving_up.timing_weight);
  config.read("GiveUp.Progress", giving_up.progress_weight);
  config.read("GiveUp.MinUtility", giving_up.least_utility);
  read_divisor(config, "GiveUp.VSPatchSumMax", giving_up.full_prediction);
  read_divisor(config, "GiveUp.VSPatchVarMax", giving_up.full_variation);
  read_tau(config, "GiveUp.ProgressRateTau", giving_up.progress_tau);

  pass_over(config,
            "Drive.Dt GiveUp.ProgressRateDt LHb.VSPatchVarDt USs.USposEst ValDecode.Clip ValDecode.Code "
            "ValDecode.Max ValDecode.Min ValDecode.MinSum ValDecode.Sigma ValDecode.Thr");
  config.finish();
}

}  // namespace warpfuse::spike
