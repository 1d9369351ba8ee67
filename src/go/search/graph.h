// The positions that a search knows, and their memory.
//
// Several edges may lead to one node, so a node's values are not running sums of what passed through it. They
// are worked out afresh from its own evaluation and its children's values, each weighted by the visits that
// this node gave it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "go/search/net_output.h"

namespace warpfuse::go {

/// Of some visits.
struct Tally {
  Outcome outcome;
  double utility = 0;
  double utility_variance = 0;
  double weight = 0;
  double weight_squares = 0;
  int64_t visits = 0;
};

/// How far the network has been off after one local pattern of moves, wherever in the graph it occurs.
struct Bias {
  double weighted_error = 0;
  double weight = 0;
  int nodes = 0;
};

struct Node;

struct Edge {
  /// Null for a move that was avoided when its turn came.
  Node* child = nullptr;
  int64_t visits = 0;
};

struct Node {
  bool is_pending() const { return all.visits == 0; }
  double sign() const { return to_move == Color::kWhite ? 1 : -1; }
  void set_output(std::shared_ptr<const NetOutput> evaluation) {
    output = std::move(evaluation);
    moves = output->moves;
  }

  /// `own` and the children together.
  Tally all;
  /// Of its edges, when `all` was worked out.
  double children_weight = 0;
  /// Descents in flight that pass through it.
  int virtual_losses = 0;
  Color to_move = Color::kBlack;
  bool is_marked = false;
  /// The output's, which a descent so reaches with one cache miss fewer.
  std::span<const Candidate> moves;
  /// For the first of those.
  std::vector<Edge> edges;
  /// Null, or where it adds `bias_share`.
  Bias* bias = nullptr;
  /// Its evaluation, the visits that ended here, or all that it knew when its children were forgotten.
  Tally own;
  Bias bias_share;
  /// Null while it is pending, and at the end of a game.
  std::shared_ptr<const NetOutput> output;
  Key position_key;
  /// Also covers the moves that led to it, for as long as those could be repeated.
  Key graph_key;
};

/// The part of a child's weight that belongs to this edge.
inline double weight_of(const Edge& edge) {
  if (edge.visits == 0) return 0;
  return edge.child->all.weight * static_cast<double>(edge.visits) /
         static_cast<double>(edge.child->all.visits);
}

class SearchGraph {
 public:
  /// And whether it is new.
  std::pair<Node*, bool> find_or_add(Key graph_key);
  void set_output(Node& node, std::shared_ptr<const NetOutput> output);
  void join_bias(Node& node, uint64_t pattern);

  /// Frees what cannot be reached from `root`, which is not one of the graph's nodes. Calls `revisit` for
  /// each that can, after its children. `freed_share` of what the others knew of biases goes with them.
  void keep_only(Node& root, double freed_share, const std::function<void(Node&)>& revisit = {});
  /// Lets the least visited nodes forget their children, but not their values, until it has `most_bytes`.
  void shrink(Node& root, double freed_share, int64_t most_bytes);

  int64_t nodes() const { return std::ssize(nodes_); }
  int64_t bytes() const { return bytes_; }

 private:
  struct Hash {
    size_t operator()(const Key& key) const { return key.low; }
  };

  std::unordered_map<Key, Node, Hash> nodes_;
  std::unordered_map<uint64_t, Bias> biases_;
  int64_t bytes_ = 0;
};

/// That of a position with the key `own`, which `parent_key`'s led to. Positions share one only if no cycle
/// shorter than `repetition_bound` can pass through their last move, so that the graph seldom has any.
Key graph_key_of(const Position& position, Key own, Key parent_key, int repetition_bound);

/// Of the last two moves and the stones round the last, or 0 if there are none to speak of.
uint64_t bias_pattern_of(const Position& position);

}  // namespace warpfuse::go
