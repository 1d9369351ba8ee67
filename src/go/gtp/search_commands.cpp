#include <fmt/format.h>

#include "base/stopwatch.h"
#include "go/config/reporting.h"
#include "go/gtp/analysis.h"
#include "go/gtp/commands.h"
#include "go/gtp/displays.h"
#include "go/gtp/sides.h"
#include "go/search/feature_options.h"

namespace warpfuse::go::gtp {
namespace {

/// The wait for a line must be finite, even for an analysis that reports nothing.
constexpr double kSilentWaitSeconds = 1;

enum class Purpose : uint8_t { kPlay, kCleanUp, kSuggest };

void log_search(const Context& context, Color player, const std::string& answer, const SearchReport& report) {
  context.controller.log(fmt::format(
      "{} {}: {} visits, {} of them new, in {:.2f} s; winrate {:.1f}%, lead {:.1f}",
      player == Color::kBlack ? "Black" : "White", answer, report.visits, report.playouts, report.seconds,
      50 * (1 + sign_for(player) * report.values.win_minus_loss), sign_for(player) * report.values.lead));
}

/// Returns a vertex or "resign".
std::string take_turn(Context& context, Turn turn, Purpose purpose) {
  const Stopwatch stopwatch;
  Clock& clock = context.clocks[index_of(turn.player)];
  turn.seconds = clock.seconds_for_move(context.game.board(), context.settings.parameters.lag_seconds);
  turn.must_clean_up = purpose == Purpose::kCleanUp;
  const Decision decision = context.player.decide(context.game, turn);
  std::string answer = decision.resigns ? "resign" : point_name(decision.point, context.game.board());
  if (context.settings.logs_searches) log_search(context, turn.player, answer, decision.report);
  if (decision.resigns || purpose == Purpose::kSuggest) return answer;

  context.game.play({turn.player, decision.point});
  context.has_generated_move[index_of(turn.player)] = true;
  clock.charge_move(stopwatch.seconds());
  context.player.ponder(context.game);
  return answer;
}

template <Purpose Aim>
std::string genmove(const Call& call) {
  const Color player = call.arguments.player();
  call.arguments.finish();
  return take_turn(call.context, {.player = player}, Aim);
}

double wait_seconds(const AnalysisRequest& request) {
  return request.interval_seconds == kForever ? kSilentWaitSeconds : request.interval_seconds;
}

/// Returns false once nobody reads.
bool stream_report(const Call& call, const AnalysisRequest& request, const Search& search) {
  if (request.interval_seconds == kForever) return true;
  const Settings& settings = call.context.settings;
  const auto report = search.report(report_options(request, 1 + settings.parameters.variation_moves));
  const Position root = call.context.game.position_for(request.player);
  return !report ||
         call.reply.stream(info_line(*report, request, root, settings.cleanup, settings.perspective));
}

template <Dialect Form, Purpose Aim>
std::string genmove_analyze(const Call& call) {
  const AnalysisRequest request = parse_analysis(call.arguments, Form, call.context.game.position());
  call.reply.open();
  // A line that is already waiting comes from a script, which wants the whole search.
  const bool is_scripted = call.context.controller.wait(0);
  const auto watch = [&](const Search& search) {
    const bool is_interrupted = !is_scripted && call.context.controller.wait(0);
    return stream_report(call, request, search) && !is_interrupted;
  };
  const Turn turn{.player = request.player,
                  .avoided = request.avoided,
                  .watch = watch,
                  .watch_seconds = wait_seconds(request)};
  return "play " + take_turn(call.context, turn, Aim);
}

template <Dialect Form>
std::string analyze(const Call& call) {
  Context& context = call.context;
  const AnalysisRequest request = parse_analysis(call.arguments, Form, context.game.position());
  Search& search = context.player.analyse(context.game.position_for(request.player), request.avoided);
  call.reply.open();
  while (!context.controller.wait(wait_seconds(request))) {
    // This throws if the search has failed.
    search.wait(0);
    if (!stream_report(call, request, search)) break;
  }
  context.player.stop();
  return {};
}

std::string raw_nn(const Call& call) {
  Arguments& arguments = call.arguments;
  const SearchParams& params = call.context.settings.parameters.search.params;
  int first = 0, last = kSymmetries - 1;
  if (arguments.peek() == "all") {
    arguments.word("the symmetry");
  } else {
    first = last = static_cast<int>(arguments.integer("the symmetry, unless it is 'all',", first, last));
  }
  const double optimism =
      arguments.left() > 0 ? arguments.number("the optimism", 0, 1) : params.root_policy_optimism;
  arguments.finish();

  Engine& engine = call.context.engine;
  const Position& position = call.context.game.position();
  const Features features =
      features_of(position, feature_options(params, engine.model(), position.to_move(), 0));
  std::vector<std::string> displays;
  for (int asked = first; asked <= last; ++asked) {
    const int symmetry = raw_nn_symmetry(asked, position.width(), position.height());
    const Evaluation evaluation =
        evaluation_of(engine.evaluate(transformed(features, symmetry)), position, engine.model(),
                      {.symmetry = symmetry, .optimism = static_cast<float>(optimism)});
    displays.push_back(evaluation_display(evaluation, asked, position.board()));
  }
  return fmt::to_string(fmt::join(displays, "\n"));
}

std::string clear_cache(const Call& call) {
  call.context.player.clear_graph();
  call.context.engine.clear_cache();
  return {};
}

/// By now the line itself has ended any analysis or pondering.
std::string stop(const Call& /*call*/) { return {}; }

constexpr auto kSearchCommands = std::to_array<Command>({
    {"genmove", genmove<Purpose::kPlay>},
    {"kgs-genmove_cleanup", genmove<Purpose::kCleanUp>},
    {"reg_genmove", genmove<Purpose::kSuggest>},
    {"kata-search", genmove<Purpose::kSuggest>},
    {"lz-genmove_analyze", genmove_analyze<Dialect::kLeelaZero, Purpose::kPlay>},
    {"kata-genmove_analyze", genmove_analyze<Dialect::kKataGo, Purpose::kPlay>},
    {"kata-search_analyze", genmove_analyze<Dialect::kKataGo, Purpose::kSuggest>},
    {"lz-analyze", analyze<Dialect::kLeelaZero>},
    {"kata-analyze", analyze<Dialect::kKataGo>},
    {"kata-raw-nn", raw_nn},
    {"clear_cache", clear_cache},
    {"stop", stop},
});

}  // namespace

std::span<const Command> search_commands() { return kSearchCommands; }

}  // namespace warpfuse::go::gtp
