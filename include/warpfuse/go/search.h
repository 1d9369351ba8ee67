// Monte-Carlo graph search from one position at a time.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "warpfuse/go/engine.h"
#include "warpfuse/go/position.h"
#include "warpfuse/go/search_report.h"

namespace warpfuse::go {

/// The first that is reached ends a search, but not before the root has been evaluated.
struct SearchLimits {
  /// Those kept from earlier searches count.
  int64_t visits = std::numeric_limits<int64_t>::max();
  /// New visits.
  int64_t playouts = std::numeric_limits<int64_t>::max();
  double seconds = std::numeric_limits<double>::infinity();
};

/// `move` is not tried within the first `until_depth` moves from the root.
struct AvoidedMove {
  Move move;
  int until_depth = 1;

  bool operator==(const AvoidedMove&) const = default;
};

struct SearchRequest {
  /// It is searched even if its game is over.
  Position position;
  SearchParams params;
  SearchLimits limits;
  std::vector<AvoidedMove> avoided;
  /// Leaves out moves inside either player's pass-alive area. It is for an opponent who keeps passing.
  bool prunes_useless_moves = false;
};

/// It has no thread of its own, so there may be thousands. Any thread may call any function.
class Search {
 public:
  explicit Search(Engine& engine);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  /// Stops, and waits until `on_end` has returned.
  ~Search();

  /// Returns at once; an earlier search is first stopped and awaited. If the position is the last root or up
  /// to two moves after it, and nothing else but the limits differs, what is known of it is kept. Throws
  /// ConfigError for a setting out of range.
  ///
  /// `on_end` is called once, by one of the engine's threads, and so must be quick and throw nothing. It may
  /// call report(), but neither wait for this search, nor start or destroy it.
  void start(SearchRequest request, std::function<void()> on_end = {});
  /// Returns at once. The search ends when its descents in flight have.
  void stop();
  /// Returns whether the search has ended and its `on_end` has returned. Throws, once, what made it fail,
  /// such as a DeviceError.
  bool wait(double seconds = std::numeric_limits<double>::infinity());

  /// During or after a search. Nothing until its root has been evaluated.
  std::optional<SearchReport> report(const ReportOptions& options = {}) const;
  /// Stops, waits, and forgets the graph.
  void clear();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::go
