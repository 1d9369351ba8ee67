// Choosing goals in a maze. Reflexes do the walking; the network decides which cue is worth pursuing.
#include <algorithm>

#include "spike/tasks/basic_task.h"
#include "spike/tasks/layers.h"
#include "spike/tasks/maze.h"

namespace warpfuse::spike {
namespace {

constexpr float kCuriosity = 0.5F;
/// With more acetylcholine and activity in the striatum than this, a decision may be on its way.
constexpr float kDecidingThreshold = 0.1F;

/// The columns of a layer without pools, or else its pools.
int codes_of(const Layer& layer) { return layer.pools() > 0 ? layer.pools() : layer.shape[1]; }
int code_of_unit(const Layer& layer, int unit) {
  return layer.pools() > 0 ? unit / (layer.units() / layer.pools()) : unit % layer.shape[1];
}

int most_active_code(const Layer& layer, std::span<const float> activity) {
  std::vector<float> sums(codes_of(layer));
  for (int unit = 0; unit < std::ssize(activity); ++unit) sums[code_of_unit(layer, unit)] += activity[unit];
  return static_cast<int>(std::ranges::max_element(sums) - sums.begin());
}

class MazeTask final : public BasicTask {
 public:
  MazeTask(Network& network, const TaskOptions& options)
      : BasicTask(
            network, options,
            {"reward", "has_reward", "wanted_reward", "action_match", "reward_pred", "dopamine", "gated"}),
        params_(model(), options.warn),
        maze_(environment_, params_.positive_outcomes - 1),
        cue_layer_(
            with_codes(input_layer("CS"), std::ranges::max(maze_.arms(), {}, &Maze::Arm::cue).cue + 1)),
        distance_layer_(with_codes(input_layer("Dist"),
                                   std::ranges::max(maze_.arms(), {}, &Maze::Arm::length).length + 1)),
        action_layer_(with_codes(input_layer("Act"), kActions)),
        motor_layer_(with_codes(layer("VL"), kActions)),
        go_layer_(layer("VMatrixGo")),
        trials_(trials_for(epoch_patterns(128))),
        agents_(network.ndata(), Agent{Rubicon(params_)}) {
    for (const char* name : {kGoalLayer, kGainLayer, kLossLayer}) layer(name);
    environment_.finish();
  }

  int64_t trials_per_epoch() const override { return trials_; }
  bool is_mastered(std::span<const Score> /*scores*/) const override { return false; }

 private:
  struct Agent {
    Rubicon rubicon;
    Walker walker;
    Flag was_deciding = 0;
    // Of this trial
    bool got_its_wish = false;
    bool foresaw_action = false;
  };

  int with_codes(int layer, int count) const {
    const Layer& found = model().layers[layer];
    if (codes_of(found) < count) {
      throw ConfigError(fmt::format("the task 'maze' needs {} columns or pools in {}, which has {}", count,
                                    found.name, codes_of(found)));
    }
    return layer;
  }

  void show(int index, int datum, int code) {
    const Layer& layer = model().layers[index];
    input_.resize(layer.units());
    for (int unit = 0; unit < std::ssize(input_); ++unit)
      input_[unit] = code_of_unit(layer, unit) == code ? 1 : 0;
    network_.set_input(index, datum, input_);
  }

  void present() override {
    const std::vector<Outlook> outlooks = read_outlooks(network_);
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      Agent& agent = agents_[datum];
      PortableRandom chance = draws(trial_, datum);
      const std::optional<Outcome> outcome = maze_.step(agent.walker, chance);
      agent.got_its_wish = outcome && outcome->index == agent.walker.wanted;
      show(cue_layer_, datum, maze_.cue(agent.walker));
      show(distance_layer_, datum, maze_.distance(agent.walker));

      std::array<float, kMaxOutcomes> drives = {kCuriosity};
      drives[1 + agent.walker.wanted] = 1;
      Modulators& modulators = network_.modulators(datum);
      agent.rubicon.step(modulators, Experience{.outlook = outlooks[datum],
                                                .distance = static_cast<float>(maze_.distance(agent.walker)),
                                                .effort = agent.walker.effort,
                                                .outcome = outcome,
                                                .drives = std::span(drives).first(params_.positive_outcomes),
                                                .draw = chance.uniform()});
      if (modulators.gives_up > 0) agent.walker.is_episode_over = 1;
    }
  }

  void act() override {
    const std::vector<float> gated = layer_values(go_layer_, "Gated");
    const std::vector<float> go_peaks = layer_values(go_layer_, "CaPMaxMax");
    const std::vector<float> motor_activity = network_.neuron_values(motor_layer_, "CaP");
    const Layer& motor = model().layers[motor_layer_];
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      Agent& agent = agents_[datum];
      const Modulators& modulators = network_.modulators(datum);
      const bool has_goal = modulators.has_gated > 0;
      const bool takes_up_goal = gated[datum] > 0 && agent.rubicon.state.has_positive == 0;
      const bool is_deciding = !takes_up_goal && !has_goal && agent.was_deciding == 0 &&
                               std::min(modulators.ach, go_peaks[datum]) > kDecidingThreshold;
      const bool pauses = takes_up_goal || is_deciding;
      agent.was_deciding = is_deciding ? 1 : 0;
      agent.walker.action = pauses ? Action::kNone : maze_.reflex(agent.walker, has_goal);

      const int action = static_cast<int>(agent.walker.action);
      agent.foresaw_action =
          pauses || most_active_code(motor, row_of(motor_activity, datum, motor.units())) == action;
      show(action_layer_, datum, action);
      if (pauses) network_.unclamp(motor_layer_, datum);
    }
  }

  void observe() override {
    for (int datum = 0; datum < network_.ndata(); ++datum) {
      const Agent& agent = agents_[datum];
      const Modulators& modulators = network_.modulators(datum);
      add_scores({agent.rubicon.state.reward, modulators.has_reward, agent.got_its_wish ? 1.0 : 0.0,
                  agent.foresaw_action ? 1.0 : 0.0, agent.rubicon.state.prediction, modulators.dopamine,
                  modulators.just_gated});
    }
  }

  Memory memory() const override {
    Memory kept;
    for (const Agent& agent : agents_) {
      kept.put(agent.rubicon.state);
      kept.put(agent.walker);
      kept.put(agent.was_deciding);
    }
    return kept;
  }

  void recall(Memory& memory) override {
    std::vector<Agent> agents = agents_;
    for (Agent& agent : agents) {
      agent.rubicon.state = memory.take<RubiconState>();
      agent.walker = memory.take<Walker>();
      agent.was_deciding = memory.take<Flag>();
      if (!maze_.holds(agent.walker)) throw ConfigError("the task's state has an agent outside this maze");
    }
    agents_ = std::move(agents);
  }

  RubiconParams params_;
  Maze maze_;
  int cue_layer_;
  int distance_layer_;
  int action_layer_;
  int motor_layer_;
  int go_layer_;
  int64_t trials_;
  std::vector<Agent> agents_;
  std::vector<float> input_;
};

}  // namespace

std::unique_ptr<Task> make_maze_task(Network& network, const TaskOptions& options) {
  return std::make_unique<MazeTask>(network, options);
}

}  // namespace warpfuse::spike
