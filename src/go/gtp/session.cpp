#include "go/gtp/session.h"

#include <fmt/format.h>

#include <algorithm>

#include "go/config/failure.h"
#include "go/gtp/commands.h"

namespace warpfuse::go::gtp {
namespace {

const std::vector<Command>& all_commands();

const Command* find_command(std::string_view name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  return found == all_commands().end() ? nullptr : &*found;
}

std::string protocol_version(const Call& /*call*/) { return "2"; }

std::string engine_name(const Call& call) { return call.context.settings.name; }

std::string engine_version(const Call& call) { return call.context.settings.version; }

std::string known_command(const Call& call) {
  return fmt::to_string(find_command(call.arguments.word("the command")) != nullptr);
}

std::string list_commands(const Call& /*call*/) {
  std::vector<std::string_view> names;
  for (const Command& command : all_commands()) names.push_back(command.name);
  return fmt::to_string(fmt::join(names, "\n"));
}

std::string quit(const Call& call) {
  call.context.has_quit = true;
  return {};
}

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all = {{"protocol_version", protocol_version, kKeepsPondering},
                                {"name", engine_name, kKeepsPondering},
                                {"version", engine_version, kKeepsPondering},
                                {"known_command", known_command, kKeepsPondering},
                                {"list_commands", list_commands, kKeepsPondering},
                                {"quit", quit}};
    for (const auto group : {game_commands(), setting_commands(), search_commands()})
      all.insert(all.end(), group.begin(), group.end());
    return all;
  }();
  return commands;
}

GameRecord first_game(const Settings& settings, const ModelHeader& model) {
  Conventions conventions = settings.conventions;
  conventions.pass_alive_assumes_suicide = model.pass_alive_assumes_suicide;
  Rules rules = settings.rules;
  rules.komi = settings.forced_komi.value_or(rules.komi);
  return {Position(Board(settings.width, settings.height), rules, Color::kBlack, conventions),
          settings.cleanup};
}

std::string long_line_message() {
  return fmt::format("the line is longer than the limit of {} bytes", kMaxLineBytes);
}

}  // namespace

Context::Context(Engine& shared_engine, Settings initial, Controller other_end, std::seed_seq& seed)
    : engine(shared_engine),
      settings(std::move(initial)),
      controller(std::move(other_end)),
      game(first_game(settings, engine.model())),
      player(engine, settings.parameters, seed),
      referee(engine) {}

void Context::begin_game(GameRecord record) {
  game = std::move(record);
  clocks.fill(Clock(time_control));
  has_generated_move = {};
  player.begin_game();
}

Session::Session(Engine& engine, Settings settings, Controller controller, uint64_t seed) {
  const std::string seed_text = settings.seed.empty() ? std::to_string(seed) : settings.seed;
  std::seed_seq seeds(seed_text.begin(), seed_text.end());
  context_ = std::make_unique<Context>(engine, std::move(settings), std::move(controller), seeds);
}

Session::~Session() = default;

void Session::answer(std::string_view line) {
  const std::string_view kept = line.substr(0, kMaxLineBytes);
  std::optional<Request> request = parse_request(kept);
  if (!request) return;
  const bool is_logged = context_->settings.logs_dialogue;
  if (is_logged) context_->controller.log(fmt::format("Controller: {}", kept));
  Reply reply(context_->controller, request->id, is_logged);
  try {
    if (kept.size() < line.size()) throw Error(long_line_message());
    const Command* command = find_command(request->command);
    if (command == nullptr) throw Error("unknown command");
    if (!command->keeps_pondering) context_->player.stop();
    reply.succeed(command->run({*context_, request->arguments, reply}));
  } catch (const std::exception& error) {
    reply.fail(reason_for(error));
  }
}

void Session::refuse_long_line() {
  Reply(context_->controller, "", context_->settings.logs_dialogue).fail(long_line_message());
}

bool Session::has_quit() const { return context_->has_quit; }

}  // namespace warpfuse::go::gtp
