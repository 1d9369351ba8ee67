// Says which stones are dead and who has won, by the rules where they decide and by search where they do not.
#pragma once

#include <optional>

#include "go/gtp/game_record.h"
#include "go/gtp/scoring.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go::gtp {

class Referee {
 public:
  explicit Referee(Engine& engine) : engine_(engine) {}

  /// Until two passes, the score is the search's estimate. Asked again, it gives the same answer, so that
  /// lists of stones and the score agree.
  const Judgement& judgement_of(const GameRecord& game);
  /// As in SGF: "B+3.5", "0", or "Void" for a long cycle. Empty while the game goes on.
  std::string result_of(const GameRecord& game);

 private:
  Judgement judge_by_search(const GameRecord& game) const;

  Engine& engine_;
  std::optional<Key> judged_;
  Judgement judgement_;
};

}  // namespace warpfuse::go::gtp
