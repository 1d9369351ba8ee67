// The rules as one would explain them: boards are strings, and the past is a list of boards.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "warpfuse/go/position.h"

namespace warpfuse::go {

inline char other_than(char player) { return player == 'X' ? 'O' : 'X'; }

struct SlowBoard {
  int width = 0;
  /// X, O or a dot for each point.
  std::string marks;
  std::optional<int> ko;

  int points() const { return static_cast<int>(marks.size()); }
  int count(char mark) const { return static_cast<int>(std::count(marks.begin(), marks.end(), mark)); }

  std::vector<int> neighbours(int point) const {
    std::vector<int> found;
    if (point % width > 0) found.push_back(point - 1);
    if (point % width < width - 1) found.push_back(point + 1);
    if (point >= width) found.push_back(point - width);
    if (point + width < points()) found.push_back(point + width);
    return found;
  }

  /// The connected points with the same mark.
  std::vector<int> chain(int point) const {
    std::vector<int> found = {point};
    for (size_t i = 0; i < found.size(); ++i)
      for (const int next : neighbours(found[i]))
        if (marks[next] == marks[point] && std::find(found.begin(), found.end(), next) == found.end())
          found.push_back(next);
    return found;
  }

  /// The points with this mark next to a chain.
  std::set<int> around(int point, char mark) const {
    std::set<int> found;
    for (const int member : chain(point))
      for (const int next : neighbours(member))
        if (marks[next] == mark) found.insert(next);
    return found;
  }
  std::set<int> liberties(int point) const { return around(point, '.'); }

  /// Nothing if the point is taken or the suicide is refused. It pays no heed to ko.
  std::optional<SlowBoard> after(int point, char player, bool allows_suicide) const {
    if (marks[point] != '.') return std::nullopt;
    SlowBoard next{width, marks};
    next.marks[point] = player;
    std::vector<int> taken;
    const auto take_if_smothered = [&](int stone) {
      if (!next.liberties(stone).empty()) return;
      for (const int member : next.chain(stone)) {
        next.marks[member] = '.';
        taken.push_back(member);
      }
    };
    for (const int stone : neighbours(point))
      if (next.marks[stone] == other_than(player)) take_if_smothered(stone);
    if (taken.size() == 1 && next.chain(point).size() == 1 && next.liberties(point).size() == 1)
      next.ko = taken[0];
    take_if_smothered(point);
    if (next.marks[point] == '.' && (!allows_suicide || taken.size() == 1)) return std::nullopt;
    return next;
  }
};

class SlowGame {
 public:
  SlowGame(int width, int height, const Rules& game_rules)
      : rules(game_rules), board{width, std::string(width * height, '.')}, has_button(rules.has_button) {
    seen_.push_back(situation());
  }

  bool is_legal(int point) const {
    if (point == kPass || lifted_block(point)) return true;
    return board.after(point, player, rules.allows_suicide) && !is_ko_banned(point);
  }

  bool is_ko_banned(int point) const {
    if (phase > 0) return ko_captures_.contains({board.marks, player, point});
    const auto next = board.after(point, player, rules.allows_suicide);
    if (!next || board.ko == point) return board.ko == point;
    return has_superko() && std::any_of(seen_.begin(), seen_.end(), [&](const Situation& old) {
             return std::get<0>(old) == next->marks &&
                    (rules.ko == KoRule::kPositional || std::get<1>(old) != player);
           });
  }

  bool pass_would_end_phase() const {
    return last_was_pass_ || (!has_superko() && passed_in_.contains(situation()));
  }

  void play(int point) {
    const bool takes_button = point == kPass && has_button;
    const bool ends_phase = point == kPass && !takes_button && pass_would_end_phase();
    if (point == kPass) {
      board.ko.reset();
      if (takes_button || !has_superko()) seen_.clear();
      if (takes_button) earned_by_white += player == 'O' ? 0.5F : -0.5F;
      if (!takes_button) passed_in_.insert(situation());
      has_button = false;
    } else if (const auto block = lifted_block(point)) {
      blocks.erase(*block);
    } else {
      place(point);
    }
    last_was_pass_ = point == kPass && !takes_button;
    player = other_than(player);
    seen_.push_back(situation());
    if (point != kPass && !has_superko() && std::count(seen_.begin(), seen_.end(), situation()) == 3)
      status = Status::kNoResult;
    if (ends_phase) end_phase();
  }

  Rules rules;
  SlowBoard board;
  bool has_button;
  char player = 'X';
  int phase = 0;
  Status status = Status::kPlaying;
  std::set<int> blocks;
  float earned_by_white = 0;
  std::string marks_at_second_cleanup;

 private:
  using Situation = std::tuple<std::string, char, std::set<int>>;

  Situation situation() const { return {board.marks, player, blocks}; }
  bool has_superko() const { return phase == 0 && rules.ko != KoRule::kSimple; }

  std::optional<int> lifted_block(int point) const {
    for (const int stone : blocks) {
      if (board.marks[stone] == player) continue;
      if (stone == point && board.chain(stone).size() == 1 && board.liberties(stone).size() == 1)
        return stone;
      if (const auto next = board.after(point, player, false); next && next->ko == stone) return stone;
    }
    return std::nullopt;
  }

  void place(int point) {
    const std::string before = board.marks;
    board = board.after(point, player, true).value();
    if (rules.scoring == Scoring::kTerritory && phase < 2) earned_by_white += player == 'X' ? 1 : -1;
    if (phase > 0 && board.ko) {
      ko_captures_.insert({before, player, point});
      blocks.insert(point);
      board.ko.reset();
    }
    std::erase_if(blocks, [&](int stone) { return board.marks[stone] == '.'; });
  }

  void end_phase() {
    if (rules.scoring == Scoring::kArea || phase == 2) {
      status = Status::kScored;
      return;
    }
    if (++phase == 2) marks_at_second_cleanup = board.marks;
    last_was_pass_ = false;
    blocks.clear();
    passed_in_.clear();
    ko_captures_.clear();
    seen_ = {situation()};
  }

  bool last_was_pass_ = false;
  std::vector<Situation> seen_;
  std::set<Situation> passed_in_;
  std::set<std::tuple<std::string, char, int>> ko_captures_;
};

}  // namespace warpfuse::go
