#include "go/search/explorer.h"

#include <utility>

#include "go/search/feature_options.h"
#include "go/search/prefetch.h"

namespace warpfuse::go {
namespace {

/// Whether values found under the one hold under the other.
bool values_agree(SearchParams first, const SearchParams& second) {
  first.descents = second.descents;
  return first == second;
}

void add_virtual_losses(std::span<const PathStep> steps, int count) {
  for (const PathStep& step : steps) step.node->edges[step.edge].child->virtual_losses += count;
}

}  // namespace

const Node* Explorer::find_earlier(const SearchRequest& request) const {
  if (!root_ || !values_agree(request.params, request_->params) || request.avoided != request_->avoided ||
      request.position.conventions().pass_alive_assumes_suicide !=
          request_->position.conventions().pass_alive_assumes_suicide)
    return nullptr;
  const Key key = request.position.key();
  // Avoided moves count their depths from the root.
  const int most_depth = request.avoided.empty() ? 2 : 0;
  std::vector<const Node*> level = {&root_->node};
  for (int depth = 0; depth <= most_depth; ++depth) {
    const Node* best = nullptr;
    std::vector<const Node*> next;
    for (const Node* node : level) {
      if (node->position_key == key && (best == nullptr || node->all.visits > best->all.visits)) best = node;
      for (const Edge& edge : node->edges) {
        if (edge.visits > 0) next.push_back(edge.child);
      }
    }
    if (best != nullptr) return best;
    level = std::move(next);
  }
  return nullptr;
}

void Explorer::begin(SearchRequest request) {
  avoided_ = AvoidedMoves(request.avoided, request.position.board());
  SearchParams& params = request.params;
  if (params.playout_doubling_advantage != 0 && params.advantaged_player == Color::kNone)
    params.advantaged_player = request.position.to_move();
  earlier_ = find_earlier(request);
  if (earlier_ == nullptr) forget();
  request_ = std::move(request);
  is_root_ready_ = false;
}

void Explorer::forget() {
  graph_ = {};
  root_.reset();
  earlier_ = nullptr;
  is_root_ready_ = false;
}

void Explorer::shrink(int64_t most_bytes) {
  if (is_root_ready_) graph_.shrink(root_->node, request_->params.bias_freed_share, most_bytes);
}

Question Explorer::question_at(Color to_move, int depth) const {
  const SearchParams& params = request_->params;
  return {feature_options(params, model_, to_move, depth),
          static_cast<float>(depth == 0 ? params.root_policy_optimism : params.policy_optimism),
          static_cast<float>(params.policy_temperature)};
}

void Explorer::set_root(std::shared_ptr<const NetOutput> output) {
  const SearchParams& params = request_->params;
  const double expected_score = earlier_ != nullptr ? earlier_->all.outcome.score : output->outcome.score;
  const bool was_root = root_ && earlier_ == &root_->node;
  root_ = std::make_unique<Root>(*request_, avoided_, std::move(output), std::exchange(earlier_, nullptr),
                                 was_root);
  valuation_ = Valuation(params, Utility(params, request_->position.board().points(), expected_score));
  valuation_.set_own(root_->node, root_->raw->outcome, utility().weight_of(*root_->raw));
  // Utilities are measured from the root's score, which has moved.
  graph_.keep_only(root_->node, params.bias_freed_share, [&](Node& node) {
    node.own.utility = utility().of(node.own.outcome);
    valuation_.update(node);
  });
  is_root_ready_ = true;
  kept_visits_ = visits() - 1;
}

void Explorer::set_end(Node& node, const Position& position) {
  const SearchParams& params = request_->params;
  Outcome outcome{.no_result = 1};
  if (position.status() == Status::kScored) {
    // As the network sees it, a whole score is half a point more or less, with the odds of a draw's value.
    const double score = position.white_minus_black(), draw = params.draw_value_for_white;
    const bool is_whole = score == std::round(score);
    const double mean = is_whole ? score + draw - 0.5 : score;
    outcome = {score == 0 ? 2 * draw - 1 : std::copysign(1.0, score), 0, mean,
               mean * mean + (is_whole ? draw * (1 - draw) : 0), mean};
  }
  const bool weights_vary = params.weighs_uncertainty && root_->raw->value_error != kAbsent;
  valuation_.set_own(node, outcome, weights_vary ? params.uncertainty_max_weight : 1);
  valuation_.update(node);
}

void Explorer::set_evaluation(Node& node, std::shared_ptr<const NetOutput> output, uint64_t bias_pattern) {
  valuation_.set_own(node, output->outcome, utility().weight_of(*output));
  graph_.set_output(node, std::move(output));
  if (bias_pattern != 0 && request_->params.bias_factor != 0) graph_.join_bias(node, bias_pattern);
  valuation_.update(node);
}

// Only here does a descent need the position, so only here are its moves played.
Explorer::Arrival Explorer::expand(Wave& wave) {
  const SearchParams& params = request_->params;
  Position position = request_->position;
  bool plays_on = false;
  for (const PathStep& step : path_) {
    const int point = step.node->moves[step.edge].point();
    // The opponent of such a pass may yet play, and dead stones are not yet taken to be alive.
    plays_on = point == kPass &&
               ((step.depth == 0 && params.is_conservative_pass) || position.pass_would_be_friendly());
    position.play(point);
  }
  const auto [parent, edge, depth] = path_.back();
  const Key position_key = position.key();
  Key key = params.merges_transpositions
                ? graph_key_of(position, position_key, parent->graph_key, params.repetition_bound)
                : Key{random_(), random_()};
  if (position.is_over() && plays_on) key.high = ~key.high;
  const auto [node, is_new] = graph_.find_or_add(key);
  parent->edges[edge].child = node;
  if (!is_new) return node->is_pending() ? Arrival::kBlocked : Arrival::kKnown;

  node->to_move = position.to_move();
  node->position_key = position_key;
  if (position.is_over() && !plays_on) {
    set_end(*node, position);
    return Arrival::kEnd;
  }
  const Question question = question_at(position.to_move(), depth + 1);
  const Key cache_key = question.key(position);
  if (auto output = cache_.find(cache_key)) {
    set_evaluation(*node, std::move(output), bias_pattern_of(position));
    return Arrival::kKnown;
  }
  wave.leaves.push_back({std::move(position), question, cache_key, node});
  return Arrival::kLeaf;
}

Explorer::Arrival Explorer::descend(Wave& wave, Selector& selector) {
  path_.clear();
  for (Node* node = &root_->node;;) {
    const int depth = static_cast<int>(path_.size());
    const int index = node->moves.empty() ? -1 : selector.choose(*node, depth);
    if (index < 0) {
      Valuation::repeat_own(*node);
      valuation_.update(*node);
      return Arrival::kEnd;
    }
    if (index >= std::ssize(node->edges)) node->edges.resize(index + 1);
    path_.push_back({node, index, depth});
    const auto [child, edge_visits] = node->edges[index];
    if (child == nullptr) return expand(wave);
    prefetch_lists(*child);
    prefetch_node(*child);
    if (child->is_pending()) return Arrival::kBlocked;
    // Other paths have already found out more than this edge has asked for.
    if (edge_visits < child->all.visits) return Arrival::kKnown;
    if (std::ranges::count(path_, child, &PathStep::node) > 0) return Arrival::kEnd;
    node = child;
  }
}

// Deeper nodes come first, and one that many of the paths have at the same depth is updated once for them
// all.
void Explorer::back_up(std::span<const PathStep> steps) {
  for (std::vector<Node*>& level : levels_) level.clear();
  for (const PathStep& step : steps) {
    ++step.node->edges[step.edge].visits;
    if (step.depth == std::ssize(levels_)) levels_.emplace_back();
    levels_[step.depth].push_back(step.node);
  }
  outdated_.clear();
  for (size_t depth = levels_.size(); depth-- > 0;) {
    for (Node* node : levels_[depth]) {
      if (!std::exchange(node->is_marked, true)) outdated_.push_back(node);
    }
    for (Node* node : levels_[depth]) node->is_marked = false;
  }
  constexpr size_t kAhead = 2;
  for (size_t i = 0; i < outdated_.size(); ++i) {
    if (i + 2 * kAhead < outdated_.size()) {
      prefetch_node(*outdated_[i + 2 * kAhead]);
      prefetch_lists(*outdated_[i + 2 * kAhead]);
    }
    if (i + kAhead < outdated_.size()) prefetch_children(*outdated_[i + kAhead]);
    valuation_.update(*outdated_[i]);
  }
}

void Explorer::gather(Wave& wave, int leaves, int64_t visits) {
  if (!is_root_ready_) {
    const Position& position = request_->position;
    const Question question = question_at(position.to_move(), 0);
    const Key key = question.key(position);
    if (auto output = cache_.find(key)) return set_root(std::move(output));
    wave.leaves.push_back({position, question, key, nullptr});
    return;
  }
  Selector selector(request_->params, utility(), avoided_, *root_, random_);
  // A game's end takes a leaf's place, or it would gain visits faster than the lines that wait for the
  // network. The other two bounds keep the lock short.
  for (int blocked = leaves, known = 8 * leaves; leaves > 0 && visits > 0 && blocked > 0 && known > 0;) {
    const Arrival arrival = descend(wave, selector);
    --(arrival == Arrival::kBlocked ? blocked : arrival == Arrival::kKnown ? known : leaves);
    if (arrival != Arrival::kBlocked) --visits;
    if (arrival == Arrival::kKnown || arrival == Arrival::kEnd) {
      back_up(path_);
      selector.forget();
    } else {
      add_virtual_losses(path_, 1);
      std::vector<PathStep>& kept = arrival == Arrival::kLeaf ? wave.paths : wave.blocked_paths;
      kept.insert(kept.end(), path_.begin(), path_.end());
    }
  }
  if (wave.leaves.empty()) absorb(wave);
}

void Explorer::absorb(Wave& wave) {
  for (Leaf& leaf : wave.leaves) {
    if (leaf.node == nullptr) {
      set_root(std::move(leaf.output));
    } else {
      set_evaluation(*leaf.node, std::move(leaf.output), leaf.bias_pattern);
    }
  }
  add_virtual_losses(wave.paths, -1);
  add_virtual_losses(wave.blocked_paths, -1);
  back_up(wave.paths);
  wave.leaves.clear();
  wave.paths.clear();
  wave.blocked_paths.clear();
}

}  // namespace warpfuse::go
