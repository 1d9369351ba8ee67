#include "spike/tasks/rubicon.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfuse::spike {
namespace {

constexpr int kTimeCost = 0;
constexpr int kEffortCost = 1;

/// Maps 0, 1 and infinity to 0, a half and 1.
float saturated(float amount) { return 1 - 1 / (1 + amount); }

float as_flag(bool is_true) { return is_true ? 1 : 0; }

}  // namespace

void Rubicon::step(Modulators& modulators, const Experience& experience) {
  if (std::ssize(experience.drives) != params_->positive_outcomes) {
    throw ShapeError(fmt::format("there are {} drives, but the model has {}, counting curiosity (NPosUSs)",
                                 experience.drives.size(), params_->positive_outcomes));
  }
  begin_step(modulators);
  modulators.goal_maintenance = experience.outlook.maintenance;
  state.gain = experience.outlook.gain;
  state.loss = experience.outlook.loss;
  track_progress(modulators, experience.distance);
  spend(modulators, experience.effort);
  if (experience.outcome) receive(modulators, *experience.outcome);
  std::ranges::copy(experience.drives, modulators.drives);
  appraise(modulators);

  if (modulators.has_reward > 0) {
    forget_giving_up(modulators);
  } else if (modulators.has_gated > 0) {
    const float chance = state.give_up_chance = weigh_giving_up();
    modulators.gives_up = as_flag(experience.draw < chance && chance > params_->giving_up.least_chance);
    // Giving up is an outcome like any other, only an empty one.
    modulators.has_reward = modulators.gives_up;
  }
  settle(modulators);
}

void Rubicon::step(Modulators& modulators, const Lesson& lesson) {
  begin_step(modulators);
  spend(modulators, lesson.effort);
  modulators.ach = lesson.ach;
  modulators.has_reward = as_flag(lesson.reward.has_value());
  modulators.dopamine = lesson.reward.value_or(modulators.dopamine);
  state.reward = lesson.reward.value_or(0);
  if (lesson.outcome) receive(modulators, *lesson.outcome);
}

void Rubicon::begin_step(Modulators& modulators) {
  state.had_reward = std::exchange(modulators.has_reward, 0);
  state.had_negative = std::exchange(state.has_negative, 0);
  state.had_positive = state.has_positive;
  state.gave_up = modulators.gives_up;
  std::ranges::fill(modulators.positive_outcomes, 0);
  predict_reward(modulators);

  const bool has_just_gated = std::exchange(modulators.just_gated, 0) > 0;
  if (state.had_reward > 0) {
    drop_goal(modulators);
  } else if (has_just_gated) {
    modulators.has_gated = 1;
    modulators.urgency = state.aimless_effort = 0;
  }
}

void Rubicon::predict_reward(Modulators& modulators) {
  const auto& habenula = params_->habenula;
  state.last_prediction = std::exchange(state.prediction, 0);
  for (int pool = 0; pool < params_->positive_outcomes; ++pool) {
    const float contrast = modulators.patch_d1[pool] - modulators.patch_d2[pool];
    state.prediction = std::max(state.prediction, habenula.prediction_gain * contrast);
  }
  // It rises at once and falls slowly.
  const float change = std::abs(state.prediction - state.last_prediction);
  float& variation = state.prediction_variation;
  variation = change > variation ? change : variation + (change - variation) / habenula.variation_tau;

  modulators.reward_error = -state.prediction;
  modulators.expected_reward = state.prediction < habenula.prediction_threshold ? 0 : state.prediction;
  state.prediction_sum += modulators.expected_reward;
}

void Rubicon::drop_goal(Modulators& modulators) {
  modulators.has_gated = 0;
  modulators.urgency = state.aimless_effort = 0;
  std::ranges::fill(modulators.gated_pools, 0);
  std::ranges::fill(modulators.maintained_goals, 0);
  std::ranges::fill(modulators.costs, 0);
  std::ranges::fill(modulators.negative_outcomes, 0);
  std::ranges::fill(state.raw_costs, 0);
  std::ranges::fill(state.raw_negatives, 0);
  state.prediction = state.last_prediction = state.prediction_sum = state.prediction_variation = 0;
  state.distance = state.last_distance = state.progress = 0;
  forget_giving_up(modulators);
}

void Rubicon::track_progress(const Modulators& modulators, float distance) {
  if (modulators.has_gated > 0) {
    state.last_distance = state.distance;
    state.progress += (state.distance - distance - state.progress) / params_->giving_up.progress_tau;
  } else {
    state.last_distance = distance;
    state.progress = 0;
  }
  state.distance = distance;
}

/// Effort is a cost of the goal; without one, it makes finding one more urgent.
void Rubicon::spend(Modulators& modulators, float effort) {
  if (modulators.has_gated > 0) {
    state.raw_costs[kTimeCost] += 1;
    state.raw_costs[kEffortCost] += effort;
    return;
  }
  const auto& urgency = params_->urgency;
  state.aimless_effort += effort;
  float odds = 1;
  for (int i = 0; i < urgency.power; ++i) odds *= state.aimless_effort / urgency.half_effort;
  const float urge = std::isinf(odds) ? 1 : odds / (1 + odds);
  modulators.urgency = urge < urgency.threshold ? 0 : urge;
  modulators.tonic_dopamine = urgency.tonic_dopamine * modulators.urgency;
}

void Rubicon::receive(Modulators& modulators, const Outcome& outcome) {
  const bool is_positive = outcome.valence == Valence::kPositive;
  const int count = is_positive ? params_->positive_outcomes - 1 : params_->negative_outcomes;
  if (outcome.index < 0 || outcome.index >= count) {
    throw ShapeError(fmt::format("there is no {} outcome {}; the model's are 0 to {}",
                                 is_positive ? "positive" : "negative", outcome.index, count - 1));
  }
  modulators.has_reward = 1;
  if (is_positive) {
    modulators.positive_outcomes[1 + outcome.index] = outcome.size;
  } else {
    state.raw_negatives[outcome.index] = outcome.size;
    state.has_negative = 1;
  }
}

/// Sums outcomes and costs to one positive and one negative value (PV).
void Rubicon::appraise(Modulators& modulators) {
  const auto& worth = params_->worth;
  state.has_positive = state.positive_sum = state.negative_sum = 0;
  for (int i = 0; i < params_->positive_outcomes; ++i) {
    const float drive = i == 0 ? modulators.drives[0] : std::max(modulators.drives[i], worth.least_drive);
    state.positive_sum += worth.positive_weights[i] * modulators.positive_outcomes[i] * drive;
    if (modulators.positive_outcomes[i] > 0) state.has_positive = 1;
  }
  for (int i = 0; i < params_->negative_outcomes; ++i) {
    modulators.negative_outcomes[i] = saturated(worth.negative_gains[i] * state.raw_negatives[i]);
    state.negative_sum += worth.negative_weights[i] * state.raw_negatives[i];
  }
  for (int i = 0; i < kCosts; ++i) {
    modulators.costs[i] = saturated(worth.cost_gains[i] * state.raw_costs[i]);
    state.negative_sum += worth.cost_weights[i] * state.raw_costs[i];
  }
  modulators.positive_value = saturated(worth.positive_gain * state.positive_sum);
  modulators.negative_value = saturated(worth.negative_gain * state.negative_sum);
}

/// The chance of it: high when the goal has cost more than it promises, when the reward was predicted and
/// the prediction has gone quiet, and when the goal comes no nearer.
float Rubicon::weigh_giving_up() {
  const auto& rule = params_->giving_up;
  const float predicted = std::min(state.prediction_sum, rule.full_prediction) / rule.full_prediction;
  const float varying = std::min(state.prediction_variation, rule.full_variation) / rule.full_variation;
  state.utility = {rule.utility_weight * std::max(rule.least_utility, state.negative_sum),
                   rule.utility_weight * std::max(rule.least_utility, state.gain.value)};
  state.timing = {rule.timing_weight * predicted * (1 - varying),
                  rule.timing_weight * (1 - predicted) * varying};
  state.advance = {-rule.progress_weight * state.progress, rule.progress_weight * state.progress};
  state.total = {state.utility.give_up + state.timing.give_up + state.advance.give_up,
                 state.utility.go_on + state.timing.go_on + state.advance.go_on};
  return 1 / (1 + state.total.go_on / std::max(state.total.give_up, rule.least_case));
}

void Rubicon::forget_giving_up(Modulators& modulators) {
  state.gain = {};
  modulators.gives_up = state.give_up_chance = 0;
}

/// The lateral habenula's answer to an outcome: a good one is held against what was predicted for this step,
/// and a bad one costs at least all that was predicted along the way.
void Rubicon::settle(Modulators& modulators) {
  const auto& habenula = params_->habenula;
  float surprise = state.reward = 0;
  if (modulators.has_reward > 0) {
    const float good = modulators.positive_value;
    const float bad = modulators.negative_value;
    if (good > habenula.negative_factor * bad) {
      state.reward = habenula.burst_gain * good * (1 - bad);
      surprise = state.reward - state.prediction;
    } else {
      surprise = state.reward = -std::max(habenula.dip_gain * bad * (1 - good), state.prediction_sum);
    }
    modulators.expected_reward = state.prediction;
    modulators.reward_error = surprise;
  }
  modulators.lhb_dopamine = surprise;
  modulators.lhb_burst = std::max(0.F, surprise);
  modulators.lhb_dip = std::max(0.F, -surprise);
}

std::vector<Global> Rubicon::globals(const Modulators& modulators) const {
  const std::pair<std::string_view, float> scalars[] = {
      {"ACh", modulators.ach},
      {"AChRaw", modulators.raw_ach},
      {"CeMneg", modulators.cem_negative},
      {"CeMpos", modulators.cem_positive},
      {"ContProgress", state.advance.go_on},
      {"ContSum", state.total.go_on},
      {"ContTiming", state.timing.go_on},
      {"ContUtility", state.utility.go_on},
      {"DA", modulators.dopamine},
      {"DAtonic", modulators.tonic_dopamine},
      {"Effort", state.raw_costs[kEffortCost]},
      {"GaveUp", state.gave_up},
      {"GiveUp", modulators.gives_up},
      {"GiveUpProb", state.give_up_chance},
      {"GiveUpProgress", state.advance.give_up},
      {"GiveUpSum", state.total.give_up},
      {"GiveUpTiming", state.timing.give_up},
      {"GiveUpUtility", state.utility.give_up},
      {"GoalDistEst", state.distance},
      {"GoalDistPrev", state.last_distance},
      {"GoalMaint", modulators.goal_maintenance},
      {"HadNegUSOutcome", state.had_negative},
      {"HadPosUS", state.had_positive},
      {"HadRew", state.had_reward},
      {"HasPosUS", state.has_positive},
      {"HasRew", modulators.has_reward},
      {"LHbBurst", modulators.lhb_burst},
      {"LHbDip", modulators.lhb_dip},
      {"LHbPVDA", modulators.lhb_dopamine},
      {"NegUSOutcome", state.has_negative},
      {"PVneg", modulators.negative_value},
      {"PVnegEst", state.loss.value},
      {"PVnegSum", state.negative_sum},
      {"PVnegVar", state.loss.uncertainty},
      {"PVpos", modulators.positive_value},
      {"PVposEst", state.gain.value},
      {"PVposSum", state.positive_sum},
      {"PVposVar", state.gain.uncertainty},
      {"ProgressRate", state.progress},
      {"Rew", state.reward},
      {"RewPred", state.prediction},
      {"Time", state.raw_costs[kTimeCost]},
      {"Urgency", modulators.urgency},
      {"UrgencyRaw", state.aimless_effort},
      {"VSMatrixHasGated", modulators.has_gated},
      {"VSMatrixJustGated", modulators.just_gated},
      {"VSPatchPos", state.prediction},
      {"VSPatchPosPrev", state.last_prediction},
      {"VSPatchPosRPE", modulators.reward_error},
      {"VSPatchPosSum", state.prediction_sum},
      {"VSPatchPosThr", modulators.expected_reward},
      {"VSPatchPosVar", state.prediction_variation},
      {"VtaDA", modulators.vta_dopamine},
      // Nothing in these models sets the rest.
      {"CuriosityPoolGated", 0},
      {"NE", 0},
      {"PrevPred", 0},
      {"Ser", 0},
  };
  std::vector<Global> all;
  for (const auto& [name, value] : scalars) all.push_back({name, {value}});
  const auto add_list = [&](std::string_view name, const float* first, int count) {
    all.push_back({name, {first, first + count}, true});
  };
  add_list("Cost", modulators.costs, kCosts);
  add_list("CostRaw", state.raw_costs, kCosts);
  add_list("USneg", modulators.negative_outcomes, params_->negative_outcomes);
  add_list("USnegRaw", state.raw_negatives, params_->negative_outcomes);
  add_list("Drives", modulators.drives, params_->positive_outcomes);
  add_list("USpos", modulators.positive_outcomes, params_->positive_outcomes);
  add_list("OFCposPTMaint", modulators.maintained_goals, params_->positive_outcomes);
  add_list("VSMatrixPoolGated", modulators.gated_pools, params_->positive_outcomes);
  add_list("VSPatchD1", modulators.patch_d1, params_->positive_outcomes);
  add_list("VSPatchD2", modulators.patch_d2, params_->positive_outcomes);
  return all;
}

}  // namespace warpfuse::spike
