// Chooses moves, ponders and analyses, with one search graph that it keeps from each to the next.
#pragma once

#include <functional>
#include <random>

#include "go/gtp/clock.h"
#include "go/gtp/outlook.h"

namespace warpfuse::go::gtp {

struct Turn {
  Color player = Color::kBlack;
  /// What the clock allows.
  double seconds = kForever;
  std::vector<AvoidedMove> avoided;
  /// It may neither resign nor pass while the opponent has dead stones.
  bool must_clean_up = false;
  /// Called at this interval, and when the search has ended. It stops the search by returning false.
  std::function<bool(const Search&)> watch;
  double watch_seconds = kForever;
};

struct Decision {
  int point = kPass;
  bool resigns = false;
  SearchReport report;
};

class Player {
 public:
  /// It reads `parameters` anew for every search.
  Player(Engine& engine, const Parameters& parameters, std::seed_seq& seed);

  Decision decide(const GameRecord& game, const Turn& turn);
  /// These two return at once, and the search goes on until stop() or the next one.
  void ponder(const GameRecord& game);
  Search& analyse(const Position& position, std::vector<AvoidedMove> avoided);
  void stop();

  void begin_game() { outlook_ = {}; }
  void clear_graph() { search_.clear(); }

 private:
  SearchParams params_for(Color player) const;
  SearchLimits limits_for(const GameRecord& game, const Turn& turn) const;
  SearchReport report_with_a_move(SearchRequest request);
  int with_manners(int point, const GameRecord& game, const Turn& turn, const SearchRequest& request);
  int cleanup_move(SearchRequest request, const SearchReport& report);

  Engine& engine_;
  const Parameters& parameters_;
  Search search_;
  Outlook outlook_;
  std::mt19937_64 random_;
};

}  // namespace warpfuse::go::gtp
