// Lines of the analysis protocol, answered by searches of a few visits.
#include <chrono>

#include "base/text.h"
#include "fuzz/demands.h"
#include "fuzz/go_samples.h"
#include "fuzz/target.h"
#include "go/analysis/server.h"
#include "go/config/failure.h"

#include <nlohmann/json.hpp>

namespace warpfuse::fuzz {
namespace {

void read_go_analysis(std::string_view bytes) {
  using Clock = std::chrono::steady_clock;
  // A query may lift the limit on playouts.
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(100);
  go::analysis::Options options = {.parallel_searches = 2, .logs_complaints = false};
  options.defaults.search.limits.playouts = 4;
  std::vector<std::string> replies;
  go::analysis::Server server(
      least_go_engine(), options, {},
      {.send = [&](const std::string& line) { return !replies.emplace_back(line).empty(); },
       .has_hung_up = [&] { return Clock::now() > deadline; }});
  for (const std::string& line : split(bytes, '\n')) server.handle(line);
  server.finish();

  for (const std::string& line : replies) {
    demand(nlohmann::json::accept(line) && line.find('\n') == std::string::npos,
           "not a line of JSON: " + line);
    demand(line.find(R"("error":")" + std::string(go::kInternalError)) == std::string::npos, line);
  }
}

std::vector<std::string> go_analysis_seeds() {
  const auto query = [](const char* fields) {
    return R"({"id":"a","boardXSize":4,"boardYSize":3,"moves":[["B","B2"],["w","(0,0) "],["B","pass"]],)" +
           std::string(fields) + "}\n";
  };
  return {
      query(R"("rules":"japanese","komi":6.5,"analyzeTurns":[0,3],"priorities":[1,2],"maxVisits":3,"odd":1)"),
      query(R"("rules":{"ko":"POSITIONAL","hasButton":true,"komi":7},"initialStones":[["B","D1"]],)"
            R"("initialPlayer":"W","whiteHandicapBonus":"N","includePolicy":true,"includeOwnership":true,)"
            R"("includeMovesOwnershipStdev":true,"includePVVisits":true,"analysisPVLen":2)"),
      query(R"("rules":"aga","overrideSettings":{"wideRootNoise":1,"reportAnalysisWinratesAs":"BLACK"},)"
            R"("avoidMoves":[{"player":"W","moves":["C3"],"untilDepth":2}],"rootPolicyTemperature":2)"),
      query(R"("rules":"nz","allowMoves":[{"player":"W","moves":["C3"],"untilDepth":1}],"priority":3,)"
            R"("reportDuringSearchEvery":0.001)") +
          R"({"id":"b","action":"terminate","terminateId":"a","turnNumbers":[3]})",
      R"({"id":"c","action":"query_version"})"
      "\r\n"
      R"({"id":"d","action":"query_models"})"
      "\n"
      R"({"id":"e","action":"clear_cache"})"
      "\n"
      R"({"id":"f","action":"terminate_all"})"};
}

const Target kGoAnalysis("go_analysis", read_go_analysis, go_analysis_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
