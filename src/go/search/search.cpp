#include "warpfuse/go/search.h"

#include <fmt/core.h>

#include "go/search/engine_state.h"

namespace warpfuse::go {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();

/// Only what the arithmetic needs. Front ends have narrower ranges.
void check(const SearchParams& params) {
  const auto require = [](const char* name, double value, double least, double most) {
    if (!(value >= least && value <= most))
      throw ConfigError(fmt::format("search: {} is {}, but must be from {} to {}", name, value, least, most));
  };
#define WARPFUSE_REQUIRE(member, least, most) require(#member, params.member, least, most)
  constexpr double kTiny = 1e-6, kLarge = 1e6;
  WARPFUSE_REQUIRE(descents, 0, kMaxDescents);
  WARPFUSE_REQUIRE(virtual_loss, 0, kLarge);
  WARPFUSE_REQUIRE(win_utility, 0, kLarge);
  WARPFUSE_REQUIRE(static_score_utility, 0, kLarge);
  WARPFUSE_REQUIRE(dynamic_score_utility, 0, kLarge);
  WARPFUSE_REQUIRE(score_centre_zero_weight, 0, 1);
  WARPFUSE_REQUIRE(score_centre_scale, kTiny, kLarge);
  WARPFUSE_REQUIRE(no_result_utility_for_white, -kLarge, kLarge);
  WARPFUSE_REQUIRE(draw_value_for_white, 0, 1);
  WARPFUSE_REQUIRE(exploration, 0, kLarge);
  WARPFUSE_REQUIRE(exploration_log, 0, kLarge);
  WARPFUSE_REQUIRE(exploration_base, kTiny, kLarge);
  WARPFUSE_REQUIRE(deviation_prior, 0, kLarge);
  WARPFUSE_REQUIRE(deviation_prior_weight, 0, kLarge);
  WARPFUSE_REQUIRE(deviation_scale, 0, 1);
  WARPFUSE_REQUIRE(first_play_reduction, 0, kLarge);
  WARPFUSE_REQUIRE(root_first_play_reduction, 0, kLarge);
  WARPFUSE_REQUIRE(first_play_policy_power, 0, kLarge);
  WARPFUSE_REQUIRE(value_weight_exponent, 0, 1);
  WARPFUSE_REQUIRE(noise_utility_scale, kTiny, kLarge);
  WARPFUSE_REQUIRE(uncertainty_coefficient, kTiny, kLarge);
  WARPFUSE_REQUIRE(uncertainty_exponent, 0, 2);
  WARPFUSE_REQUIRE(uncertainty_max_weight, 1, kLarge);
  WARPFUSE_REQUIRE(bias_factor, 0, 1);
  WARPFUSE_REQUIRE(bias_weight_exponent, 0, 1);
  WARPFUSE_REQUIRE(bias_freed_share, 0, 1);
  WARPFUSE_REQUIRE(policy_optimism, 0, 1);
  WARPFUSE_REQUIRE(root_policy_optimism, 0, 1);
  WARPFUSE_REQUIRE(policy_temperature, kTiny, kLarge);
  WARPFUSE_REQUIRE(playout_doubling_advantage, -kLarge, kLarge);
  WARPFUSE_REQUIRE(wide_root_noise, 0, kLarge);
  WARPFUSE_REQUIRE(root_policy_temperature, kTiny, kLarge);
  WARPFUSE_REQUIRE(ending_bonus_points, -kLarge, kLarge);
  WARPFUSE_REQUIRE(lcb_deviations, 0, kLarge);
  WARPFUSE_REQUIRE(lcb_least_share, 0, 1);
#undef WARPFUSE_REQUIRE
}

}  // namespace

struct Search::State {
  explicit State(Engine::State& owner) : engine(owner), run(std::make_shared<Run>(owner.commons)) {}

  void halt() const {
    run->stop();
    run->await_end(kForever);
  }

  Engine::State& engine;
  /// A worker may hold on to it for a moment after its end.
  std::shared_ptr<Run> run;
  /// Held from halting a run until the next has begun.
  std::mutex turn;
};

Search::Search(Engine& engine) : state_(std::make_unique<State>(*engine.state_)) {
  ++state_->engine.commons.searches;
}

Search::~Search() {
  clear();
  --state_->engine.commons.searches;
}

void Search::start(SearchRequest request, std::function<void()> on_end) {
  check(request.params);
  if (request.params.descents == 0) request.params.descents = state_->engine.usual_descents;
  const std::scoped_lock lock(state_->turn);
  state_->halt();
  state_->engine.workers.start(state_->run, std::move(request), std::move(on_end));
}

void Search::stop() { state_->run->stop(); }

bool Search::wait(double seconds) {
  if (!state_->run->await_end(seconds)) return false;
  if (const std::exception_ptr failure = state_->run->take_failure()) std::rethrow_exception(failure);
  return true;
}

std::optional<SearchReport> Search::report(const ReportOptions& options) const {
  return state_->run->report(options);
}

void Search::clear() {
  const std::scoped_lock lock(state_->turn);
  state_->halt();
  state_->run->forget();
}

}  // namespace warpfuse::go
