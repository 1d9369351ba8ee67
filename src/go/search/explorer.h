// One search's graph, and the descents through it. One thread at a time may use it.
//
// Descents go in waves. `gather` takes some to positions that need the network, and leaves virtual losses on
// their paths so that the next go elsewhere. The caller evaluates those positions while other waves are
// gathered, and then `absorb` takes the whole wave's values back to the root.
#pragma once

#include <optional>
#include <random>

#include "go/search/evaluation_cache.h"
#include "go/search/root.h"
#include "go/search/selection.h"
#include "go/search/valuation.h"

namespace warpfuse::go {

struct Leaf {
  Position position;
  Question question;
  /// In the cache.
  Key key;
  /// Null for the root.
  Node* node;

  // These two are for the caller to fill in.
  std::shared_ptr<const NetOutput> output;
  uint64_t bias_pattern = 0;
};

struct PathStep {
  Node* node;
  int edge;
  int depth;
};

struct Wave {
  std::vector<Leaf> leaves;
  /// To those, and to leaves that another descent had reached first.
  std::vector<PathStep> paths;
  std::vector<PathStep> blocked_paths;
};

class Explorer {
 public:
  Explorer(const ModelHeader& model, const EvaluationCache& cache, uint64_t seed)
      : model_(model), cache_(cache), random_(seed) {}

  /// No wave may be out. Throws ConfigError, and changes nothing, if the request is unsound.
  void begin(SearchRequest request);
  /// No wave may be out, unless it will never be absorbed.
  void forget();
  void shrink(int64_t most_bytes);

  /// Adds up to `leaves` to an empty wave, and makes no more than `visits` in all. Visits that need no
  /// network are complete on return.
  void gather(Wave& wave, int leaves, int64_t visits);
  /// Leaves the wave empty.
  void absorb(Wave& wave);

  const SearchRequest& request() const { return request_.value(); }
  /// Null until it has been evaluated.
  const Root* root() const { return is_root_ready_ ? root_.get() : nullptr; }
  const Utility& utility() const { return valuation_.utility(); }
  int64_t visits() const { return is_root_ready_ ? root_->node.all.visits : 0; }
  /// The visits since `begin`.
  int64_t playouts() const { return is_root_ready_ ? visits() - kept_visits_ : 0; }
  /// With the root.
  int64_t nodes() const { return graph_.nodes() + 1; }
  int64_t bytes() const { return graph_.bytes(); }

 private:
  enum class Arrival { kLeaf, kBlocked, kKnown, kEnd };

  const Node* find_earlier(const SearchRequest& request) const;
  Question question_at(Color to_move, int depth) const;
  void set_root(std::shared_ptr<const NetOutput> output);
  Arrival descend(Wave& wave, Selector& selector);
  Arrival expand(Wave& wave);
  void set_end(Node& node, const Position& position);
  void set_evaluation(Node& node, std::shared_ptr<const NetOutput> output, uint64_t bias_pattern);
  void back_up(std::span<const PathStep> steps);

  const ModelHeader& model_;
  const EvaluationCache& cache_;
  std::mt19937_64 random_;
  std::optional<SearchRequest> request_;
  AvoidedMoves avoided_;
  Valuation valuation_;
  SearchGraph graph_;
  /// Until it is ready, this is the last search's, and `earlier_` is the node there that it will replace.
  std::unique_ptr<Root> root_;
  bool is_root_ready_ = false;
  const Node* earlier_ = nullptr;
  int64_t kept_visits_ = 0;
  /// Of the descent in progress.
  std::vector<PathStep> path_;
  /// For `back_up`: the nodes of its paths by depth, and then in the order of their updates.
  std::vector<std::vector<Node*>> levels_;
  std::vector<Node*> outdated_;
};

}  // namespace warpfuse::go
