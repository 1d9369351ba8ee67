#include "spike/tasks/maze.h"

#include <algorithm>

#include "spike/tasks/settings.h"

namespace warpfuse::spike {
namespace {

constexpr float kMaxAmount = 1e6F;

Range read_range(ConfigReader& config, const std::string& prefix, Range fallback) {
  return {read_within(config, prefix + "Min", fallback.min, 0.F, kMaxAmount),
          read_within(config, prefix + "Max", fallback.max, 0.F, kMaxAmount)};
}

Range read_range_section(ConfigReader& config, std::string_view key, Range fallback) {
  ConfigReader section = config.section(key);
  const Range range = read_range(section, "", fallback);
  section.finish();
  return range;
}

Maze::Arm read_arm(ConfigReader& config, Maze::Arm arm, int rewards) {
  arm.cue = read_within(config, "CS", arm.cue, 0, kMaxNeurons);
  arm.length = read_within(config, "Length", arm.length, 1, kMaxNeurons);
  arm.reward = read_within(config, "US", arm.reward, 0, rewards - 1);
  arm.effort = read_range_section(config, "Effort", arm.effort);
  arm.reward_size = read_range_section(config, "USMag", arm.reward_size);
  arm.reward_chance = read_within(config, "USProb", arm.reward_chance, 0.F, 1.F);
  pass_over(config, "USAvail ExValue ExCost ExUtil UtilGroup BestOption");
  config.finish();
  return arm;
}

float drawn_from(Range range, PortableRandom& draws) {
  return range.min + (range.max - range.min) * draws.uniform();
}

}  // namespace

Maze::Maze(ConfigReader& environment, int rewards)
    : rewards_(rewards),
      turn_effort_(read_range(environment, "Config.Params.TurnEffort.", {0.5F, 0.5F})),
      consume_effort_(read_range(environment, "Config.Params.ConsumeEffort.", {0.5F, 0.5F})) {
  std::vector<ConfigReader> listed = environment.sections("Config.Arms");
  const int count = listed.empty() ? 2 * rewards : static_cast<int>(listed.size());
  for (int index = 0; index < count; ++index) {
    const Arm usual = {.cue = index, .reward = index % rewards};
    arms_.push_back(listed.empty() ? usual : read_arm(listed[index], usual, rewards));
  }

  environment.expect_only("Config.Params.AlwaysLeft", true);
  environment.expect_only("Config.Params.OpenArms", true);
  environment.expect_only("Config.Params.RandomStart", true);
  environment.expect_only("Config.Params.Inactive.Min", 0.F);
  environment.expect_only("Config.Params.Inactive.Max", 0.F);
  environment.expect_only("Config.NNegUSs", 0);
  // Its walker at one moment, and what it made the arms from.
  pass_over(
      environment,
      "Arm Di Dist Drives Effort HasGated JustConsumed JustGated LastAct LastCS LastUS MaxLength NData Name "
      "Pos RunRandSeed ShouldGate Tick TrgDrive USConsumed USValue Config.Debug Config.NArms "
      "Config.NDrives Config.NUSs Config.Paradigm Config.EffortRange.Min Config.EffortRange.Max "
      "Config.LengthRange.Min Config.LengthRange.Max Config.USMagRange.Min Config.USMagRange.Max "
      "Config.USProbRange.Min Config.USProbRange.Max Config.Params.ActiveDriveThr "
      "Config.Params.CostFactor Config.Params.NYReps");
}

bool Maze::holds(const Walker& walker) const {
  return walker.arm >= 0 && walker.arm < std::ssize(arms_) && walker.position >= 0 && distance(walker) >= 0 &&
         walker.wanted >= 0 && walker.wanted < rewards_;
}

std::optional<Outcome> Maze::step(Walker& walker, PortableRandom& draws) const {
  const int count = static_cast<int>(arms_.size());
  if (walker.is_episode_over != 0) {
    walker = {.arm = draws.below(count),
              .wanted = draws.below(rewards_),
              .luck = draws.uniform(),
              .is_episode_over = 0,
              .action = walker.action,
              .effort = walker.effort};
  }
  const Arm& arm = arms_[walker.arm];
  switch (walker.action) {
    case Action::kForward:
      walker.effort = drawn_from(arm.effort, draws);
      ++walker.position;
      break;
    case Action::kLeft:
    case Action::kRight:
      walker.effort = drawn_from(turn_effort_, draws);
      walker.arm = (walker.arm + (walker.action == Action::kLeft ? count - 1 : 1)) % count;
      break;
    case Action::kConsume:
      walker.effort = drawn_from(consume_effort_, draws);
      if (distance(walker) > 0 || walker.luck >= arm.reward_chance) break;
      walker.is_episode_over = 1;
      return Outcome{.index = arm.reward, .size = drawn_from(arm.reward_size, draws)};
    case Action::kNone: break;
  }
  walker.position = std::min(walker.position, arms_[walker.arm].length);
  return std::nullopt;
}

Action Maze::reflex(const Walker& walker, bool has_goal) const {
  if (distance(walker) == 0) return Action::kConsume;
  return has_goal ? Action::kForward : Action::kLeft;
}

}  // namespace warpfuse::spike
