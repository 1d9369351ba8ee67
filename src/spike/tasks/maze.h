// Arms side by side, each with a cue in sight and a reward at its far end. It knows nothing of networks.
#pragma once

#include <optional>
#include <vector>

#include "base/config_reader.h"
#include "spike/tasks/draws.h"
#include "spike/tasks/rubicon.h"

namespace warpfuse::spike {

enum class Action : int32_t { kForward, kLeft, kRight, kConsume, kNone };
inline constexpr int kActions = 5;

/// One agent's whereabouts and wants. Every member takes one word.
struct Walker {
  int32_t arm = 0;
  int32_t position = 0;
  /// The reward that it wants in this episode.
  int32_t wanted = 0;
  /// From [0, 1). A reward is there throughout this episode if its chance is above this.
  float luck = 0;
  Flag is_episode_over = true;
  /// For the next step, even if that starts another episode.
  Action action = Action::kForward;
  /// Of the last action but a pause.
  float effort = 0;
};

class Maze {
 public:
  struct Arm {
    int cue = 0;
    int length = 4;
    int reward = 0;
    Range effort = {1, 1};
    Range reward_size = {1, 1};
    float reward_chance = 1;
  };

  /// Throws ConfigError.
  Maze(ConfigReader& environment, int rewards);

  const std::vector<Arm>& arms() const { return arms_; }
  bool holds(const Walker& walker) const;
  int cue(const Walker& walker) const { return arms_[walker.arm].cue; }
  int distance(const Walker& walker) const { return arms_[walker.arm].length - walker.position; }

  /// Starts an episode if the last is over, and carries out the walker's action.
  std::optional<Outcome> step(Walker& walker, PortableRandom& draws) const;
  Action reflex(const Walker& walker, bool has_goal) const;

 private:
  int rewards_;
  std::vector<Arm> arms_;
  Range turn_effort_;
  Range consume_effort_;
};

}  // namespace warpfuse::spike
