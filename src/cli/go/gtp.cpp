#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/go/engine_setup.h"
#include "cli/terminal.h"
#include "go/gtp/session.h"
#include "io/line_channel.h"

namespace warpfuse::cli {
namespace {

struct GtpFlags {
  EngineFlags engine;
  std::string version;
};

Results serve_gtp(const GtpFlags& flags, const CommonOptions& common) {
  // First, so that a warning to a closed standard error is not a fatal signal.
  io::LineChannel channel;
  go::Config config = load_config(flags.engine);
  go::gtp::Settings settings = go::gtp::read_settings(config);
  if (!flags.version.empty()) settings.version = flags.version;
  const OpenEngine open = open_engine(flags.engine, config, common);
  const std::string& model = open.engine->model().name;
  if (settings.announces_start)
    print_note(fmt::format("Model name: {}\nGTP ready, beginning main protocol loop", model));

  go::gtp::Session session(*open.engine, std::move(settings),
                           {.send = [&](std::string_view text) { return channel.send(text); },
                            .wait = [&](double seconds) { return channel.wait(seconds); },
                            .warn = print_warning,
                            .log = print_note},
                           common.seed);
  while (!session.has_quit()) {
    const std::optional<io::LineChannel::Line> line = channel.next();
    if (!line) break;
    if (line->is_too_long) {
      session.refuse_long_line();
    } else {
      session.answer(line->text);
    }
  }
  return server_results(open.devices.front(), *open.engine, channel);
}

}  // namespace

Command go_gtp_command() {
  const auto flags = std::make_shared<GtpFlags>();

  return {
      .name = "gtp",
      .summary = "Play and analyse for a GUI or a server, in the Go Text Protocol with KataGo's extensions",
      .example = "warpfuse go gtp -model net.bin.gz -config gtp.cfg -override-config gtpName=KataGo",
      .options = joined({engine_options(flags->engine),
                         {{"--override-version", &flags->version, "The reply to `version`"}}}),
      .run = [flags](const CommonOptions& common) { return serve_gtp(*flags, common); }};
}

}  // namespace warpfuse::cli
