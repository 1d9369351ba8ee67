// Whole GTP sessions, with searches of a few visits and no files.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "fuzz/demands.h"
#include "fuzz/go_samples.h"
#include "fuzz/target.h"
#include "go/config/failure.h"
#include "go/gtp/request.h"
#include "go/gtp/session.h"

namespace warpfuse::fuzz {
namespace {

/// The network takes a hundred times as long as the rest, so only sessions of a multiple of this length may
/// ask it.
constexpr size_t kAskingLength = 16;

bool may_ask_network(const std::string& command) {
  return std::ranges::any_of(
      std::array{"genmove", "search", "analyze", "raw-nn", "final_", "printsgf", "cache"},
      [&](const char* part) { return command.find(part) != std::string::npos; });
}

bool names_a_file(const go::gtp::Request& request) {
  return request.command.ends_with("sgf") && request.arguments.left() > 0;
}

void read_go_gtp(std::string_view bytes) {
  constexpr int kPlayouts = 4;
  std::string reply;
  int waits = 0;
  const go::gtp::Controller controller = {
      .send = [&](std::string_view text) { return !(reply += text).empty(); },
      .wait = [&](double /*seconds*/) { return ++waits % 3 == 0; },
      .warn = [](const std::string& text) { demand(!text.starts_with(go::kInternalError), text); }};
  go::gtp::Settings settings = {.width = 5, .height = 5};
  settings.parameters.search.limits.playouts = settings.parameters.pondering.playouts = kPlayouts;
  go::gtp::Session session(least_go_engine(), settings, controller, 1);

  for (const std::string& line : split(bytes, '\n')) {
    const std::optional<go::gtp::Request> request = go::gtp::parse_request(line);
    if (!request || names_a_file(*request) || request->arguments.peek().starts_with("maxPlayouts")) continue;
    if (bytes.size() % kAskingLength != 0 && may_ask_network(request->command)) continue;
    reply.clear();
    session.answer(line);
    demand(reply.starts_with('=') || reply.starts_with('?'), "no status in " + reply);
    demand(reply.find("\n\n") == reply.size() - 2, "not one blank line, at the end, in " + reply);
    demand(!reply.substr(reply.find(' ') + 1).starts_with(go::kInternalError), reply);
  }
}

std::vector<std::string> go_gtp_seeds() {
  std::vector<std::string> seeds = {
      "1 protocol_version\nname\nversion # Ours\nknown_command play\r\nlist_commands\nkata-list-params\nquit",
      R"(boardsize 7
fixed_handicap 2
komi 0.5
play w D4
genmove b
undo
showboard
printsgf
clear_board
place_free_handicap 3
get_komi)",
      R"(rectangular_boardsize 3 2
set_position b A1 w (2,0)
play b pass
play w pass
final_score
final_status_list dead
kgs-genmove_cleanup b)",
      R"(kata-set-rules {"ko":"SIMPLE","scoring":"TERRITORY"}
kata-set-rule suicide true
kgs-rules japanese
kata-get-rules
set_free_handicap A1 B2
reg_genmove w
kata-raw-nn 5 0.5
clear_cache)",
      R"(time_settings 60 10 5
time_left b 3 2
kata-search b
kgs-time_settings byoyomi 0 5 3
genmove w
kata-time_settings fischer-capped 60 2 90 10
kata-list_time_settings
genmove b)",
      R"(kata-set-param ponderingEnabled true
kata-set-param cpuctExploration 2
kata-get-param maxTime
kata-genmove_analyze b 1 rootInfo true ownership true movesOwnershipStdev true pvVisits true minmoves 2
lz-analyze interval 1 avoid w A1,pass 2
stop
kata-search_analyze w 1 allow w B2,C3 1 maxmoves 1)"};
  for (std::string& seed : seeds) seed.append(kAskingLength - seed.size() % kAskingLength, '\n');
  return seeds;
}

const Target kGoGtp("go_gtp", read_go_gtp, go_gtp_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
