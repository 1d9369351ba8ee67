// The part of the Rubicon model of goals that is arithmetic and not neurons: what an outcome is worth, what
// its pursuit has cost, when to give up, and the dopamine that follows. The equations are emer/axon's.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "warpfuse/spike/network.h"

namespace warpfuse::spike {

/// Time, and then effort.
inline constexpr int kCosts = 2;

struct RubiconParams {
  /// From Model::rubicon. Throws ConfigError.
  explicit RubiconParams(const Model& model, const WarningHandler& warn = {});

  /// Each has a drive. The first is curiosity.
  int positive_outcomes = 2;
  int negative_outcomes = 1;

  struct Worth {
    float least_drive = 0.5F;
    float positive_gain = 2;
    float negative_gain = 1;
    std::vector<float> positive_weights;
    std::vector<float> negative_weights;
    std::vector<float> cost_weights;
    /// These two only scale what the layers are shown.
    std::vector<float> negative_gains;
    std::vector<float> cost_gains;
  } worth;

  struct Urgency {
    float half_effort = 10;
    int power = 4;
    float threshold = 0.2F;
    float tonic_dopamine = 50;
  } urgency;

  struct Habenula {
    float prediction_threshold = 0.1F;
    float prediction_gain = 4;
    float variation_tau = 2;
    float negative_factor = 1;
    float burst_gain = 1;
    float dip_gain = 1;
  } habenula;

  struct GivingUp {
    float least_chance = 0.5F;
    float least_case = 0.1F;
    float utility_weight = 1;
    float timing_weight = 2;
    float progress_weight = 1;
    float least_utility = 0.2F;
    float full_prediction = 1;
    float full_variation = 0.5F;
    float progress_tau = 2;
  } giving_up;
};

/// A number read off a population code, and how far the code is from a clean one.
struct Estimate {
  float value = 0;
  float uncertainty = 0;
};

/// How firmly a network holds a goal, and what it expects of it.
struct Outlook {
  float maintenance = 0;
  Estimate gain;
  Estimate loss;
};

inline constexpr const char* kGoalLayer = "PLutilPT";
inline constexpr const char* kGainLayer = "PVposP";
inline constexpr const char* kLossLayer = "PVnegP";

/// Between trials: for each datum, from those three layers.
std::vector<Outlook> read_outlooks(Network& network);

/// A reward or punishment (US).
struct Outcome {
  /// Positive or negative.
  Valence valence = Valence::kPositive;
  /// Curiosity is not counted.
  int index = 0;
  float size = 1;
};

/// A step of an agent that works out its own dopamine, as in the maze.
struct Experience {
  Outlook outlook;
  float distance = 0;
  float effort = 0;
  std::optional<Outcome> outcome;
  /// One for each positive outcome, curiosity first.
  std::span<const float> drives;
  /// From [0, 1). A goal is given up if this is below the chance of that, and the chance is high enough.
  float draw = 0;
};

/// A step of an agent whose neuromodulators the task dictates, as in go/no-go.
struct Lesson {
  float effort = 0;
  float ach = 0;
  /// Becomes the dopamine, which otherwise keeps its level.
  std::optional<float> reward;
  std::optional<Outcome> outcome;
};

/// What Modulators lacks because no layer reads it. Every member is a float.
struct RubiconState {
  /// A reason for giving up and one for going on.
  struct Balance {
    float give_up = 0;
    float go_on = 0;
  };

  float reward = 0;
  float has_positive = 0;
  float has_negative = 0;
  float had_reward = 0;
  float had_positive = 0;
  float had_negative = 0;
  float gave_up = 0;

  float aimless_effort = 0;
  float raw_costs[kCosts] = {};
  float raw_negatives[kMaxOutcomes] = {};
  float positive_sum = 0;
  float negative_sum = 0;

  Estimate gain;
  Estimate loss;
  float distance = 0;
  float last_distance = 0;
  float progress = 0;

  float prediction = 0;
  float last_prediction = 0;
  float prediction_sum = 0;
  float prediction_variation = 0;

  Balance utility;
  Balance timing;
  Balance advance;
  Balance total;
  float give_up_chance = 0;
};

/// One of emer/axon's global variables.
struct Global {
  std::string_view name;
  std::vector<float> values;
  /// Otherwise it has just one value.
  bool is_list = false;
};

/// For one datum. Call one `step` before each trial, with that datum's modulators.
class Rubicon {
 public:
  /// `params` must outlive it.
  explicit Rubicon(const RubiconParams& params) : params_(&params) {}

  /// Both throw ShapeError for an outcome or a number of drives that the model does not have.
  void step(Modulators& modulators, const Experience& experience);
  void step(Modulators& modulators, const Lesson& lesson);

  std::vector<Global> globals(const Modulators& modulators) const;

  RubiconState state;

 private:
  void begin_step(Modulators& modulators);
  void predict_reward(Modulators& modulators);
  void drop_goal(Modulators& modulators);
  void track_progress(const Modulators& modulators, float distance);
  void spend(Modulators& modulators, float effort);
  void receive(Modulators& modulators, const Outcome& outcome);
  void appraise(Modulators& modulators);
  float weigh_giving_up();
  void forget_giving_up(Modulators& modulators);
  void settle(Modulators& modulators);

  const RubiconParams* params_;
};

}  // namespace warpfuse::spike
