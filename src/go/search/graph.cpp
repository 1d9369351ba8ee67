#include "go/search/graph.h"

#include <utility>

namespace warpfuse::go {
namespace {

/// With its entries in the two tables, an edge to it, and their allocators' overheads.
constexpr int64_t kNodeBytes = sizeof(Node) + 160;

/// Whether the chain at `cell` and the empty regions next to it have more than `bound` points.
bool has_room(const Board& board, int cell, Color player, int bound) {
  Bitboard reached = Bitboard::of(cell).flooded(board.cells(player)) | Bitboard::of(cell);
  while (reached.count() <= bound) {
    const Bitboard fresh = (reached.neighbours() & board.cells(Color::kNone)) - reached;
    if (!fresh.any()) return false;
    reached |= fresh;
  }
  return true;
}

}  // namespace

std::pair<Node*, bool> SearchGraph::find_or_add(Key graph_key) {
  const auto [entry, is_new] = nodes_.try_emplace(graph_key);
  entry->second.graph_key = graph_key;
  if (is_new) bytes_ += kNodeBytes;
  return {&entry->second, is_new};
}

void SearchGraph::set_output(Node& node, std::shared_ptr<const NetOutput> output) {
  bytes_ += output->bytes();
  node.set_output(std::move(output));
}

void SearchGraph::join_bias(Node& node, uint64_t pattern) {
  node.bias = &biases_[pattern];
  ++node.bias->nodes;
}

void SearchGraph::keep_only(Node& root, double freed_share, const std::function<void(Node&)>& revisit) {
  std::vector<std::pair<Node*, size_t>> path = {{&root, 0}};
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next == node->edges.size()) {
      if (revisit) revisit(*node);
      path.pop_back();
    } else if (Node* child = node->edges[next++].child; child != nullptr && !child->is_marked) {
      child->is_marked = true;
      path.emplace_back(child, 0);
    }
  }
  for (auto entry = nodes_.begin(); entry != nodes_.end();) {
    Node& node = entry->second;
    if (std::exchange(node.is_marked, false)) {
      ++entry;
      continue;
    }
    if (node.bias != nullptr) {
      node.bias->weighted_error -= freed_share * node.bias_share.weighted_error;
      node.bias->weight -= freed_share * node.bias_share.weight;
      --node.bias->nodes;
    }
    bytes_ -= kNodeBytes + (node.output ? node.output->bytes() : 0);
    entry = nodes_.erase(entry);
  }
  std::erase_if(biases_, [](const auto& entry) { return entry.second.nodes == 0; });
}

void SearchGraph::shrink(Node& root, double freed_share, int64_t most_bytes) {
  for (int64_t least_visits = 4; bytes_ > most_bytes && least_visits / 4 <= root.all.visits;
       least_visits *= 4) {
    for (auto& [key, node] : nodes_) {
      if (node.edges.empty() || node.all.visits > least_visits) continue;
      node.edges = std::vector<Edge>();
      node.own = node.all;
      node.children_weight = 0;
      // Its values now hold all that the bias stood in for.
      if (node.bias != nullptr) --std::exchange(node.bias, nullptr)->nodes;
    }
    keep_only(root, freed_share);
  }
}

Key graph_key_of(const Position& position, Key own, Key parent_key, int repetition_bound) {
  const Board& board = position.board();
  const int point = position.recent_moves() > 0 ? position.recent_point(1) : kPass;
  if (point != kPass && has_room(board, board.cell_of(point), opponent(position.to_move()), repetition_bound))
    return own;
  return {mixed(parent_key.low, own.low), mixed(parent_key.high, own.high)};
}

uint64_t bias_pattern_of(const Position& position) {
  constexpr int kReach = 2;
  if (position.recent_moves() < 2 || position.recent_point(1) == kPass) return 0;
  const Board& board = position.board_before(1);
  const int point = position.recent_point(1), x = point % board.width(), y = point / board.width();
  uint64_t hash = mixed(mixed(point, position.recent_point(2) + kCells), board.ko_cell());
  const Bitboard& breathing = board.cells(Color::kNone);
  Bitboard judged, in_atari;
  for (int row = std::max(0, y - kReach); row <= std::min(board.height() - 1, y + kReach); ++row) {
    for (int col = std::max(0, x - kReach); col <= std::min(board.width() - 1, x + kReach); ++col) {
      const int cell = row * kRowCells + col;
      const Color color = board.at(row * board.width() + col);
      if (color != Color::kNone && !judged.contains(cell)) {
        const Bitboard chain = Bitboard::of(cell).flooded(board.cells(color));
        judged |= chain;
        if ((chain.neighbours() & breathing).count() == 1) in_atari |= chain;
      }
      hash = mixed(hash, static_cast<int>(color) + (in_atari.contains(cell) ? 4 : 0));
    }
  }
  return mixed(hash, static_cast<int>(position.to_move())) | 1;
}

}  // namespace warpfuse::go
