// The arguments and the "info" lines of lz-analyze, kata-analyze and their forms that also move.
#pragma once

#include <string>
#include <vector>

#include "go/gtp/clock.h"
#include "go/gtp/request.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go::gtp {

enum class Dialect : uint8_t { kLeelaZero, kKataGo };

struct AnalysisRequest {
  Dialect dialect = Dialect::kKataGo;
  Color player = Color::kBlack;
  double interval_seconds = kForever;
  int least_moves = 0;
  int most_moves = kMaxPoints + 1;
  std::vector<AvoidedMove> avoided;

  bool shows_root = false;
  bool shows_ownership = false;
  bool shows_ownership_deviation = false;
  bool shows_moves_ownership = false;
  bool shows_moves_ownership_deviation = false;
  bool shows_variation_visits = false;
  bool shows_variation_edge_visits = false;
  bool shows_no_result = false;
};

/// "[PLAYER] [CENTISECONDS] KEY VALUE ...". It takes all the arguments.
AnalysisRequest parse_analysis(Arguments& arguments, Dialect dialect, const Position& position);

ReportOptions report_options(const AnalysisRequest& request, int variation_moves);

/// With values from the side of `perspective`, where kNone is the player to move. Empty if the report has no
/// move.
std::string info_line(const SearchReport& report, const AnalysisRequest& request, const Position& root,
                      Cleanup cleanup, Color perspective);

}  // namespace warpfuse::go::gtp
