#include "warpfuse/go/search.h"

#include <fmt/core.h>

#include "go/search/engine_state.h"
#include "go/search/ranges.h"

namespace warpfuse::go {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();

void check(const SearchParams& params) {
  for_each_number(params, [](const char* key, double value, double least, double most) {
    if (!(value >= least && value <= most))
      throw ConfigError(fmt::format("search: {} is {}, but must be from {} to {}", key, value, least, most));
  });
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
