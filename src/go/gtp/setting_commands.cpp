#include <fmt/format.h>

#include "go/gtp/commands.h"
#include "go/gtp/sides.h"
#include "go/rules/query.h"
#include "go/rules/spelling.h"

namespace warpfuse::go::gtp {
namespace {

std::string komi(const Call& call) {
  const float given = checked_komi(call.arguments.number("the komi", -kMaxKomi, kMaxKomi));
  call.arguments.finish();
  Rules rules = call.context.game.rules();
  rules.komi = call.context.settings.forced_komi.value_or(given);
  call.context.game.set_rules(rules);
  return {};
}

std::string get_komi(const Call& call) { return fmt::format("{:.1f}", call.context.game.rules().komi); }

std::string get_rules(const Call& call) { return to_json_text(call.context.game.rules()); }

/// Only `komi` changes the komi.
std::string change_rules(const Call& call, Rules rules) {
  rules.komi = call.context.game.rules().komi;
  call.context.game.set_rules(rules);
  return {};
}

std::string set_rules(const Call& call) {
  return change_rules(call, rules_of_text(call.arguments.text("the rules")));
}

std::string set_one_rule(const Call& call) {
  const std::string key = call.arguments.word("the rule"), value = call.arguments.word("the value");
  call.arguments.finish();
  Rules rules = call.context.game.rules();
  set_rule(rules, key, value);
  return change_rules(call, rules);
}

/// KGS enforces superko under Chinese rules.
std::string kgs_rules(const Call& call) {
  const std::string name = call.arguments.text("the rules");
  return change_rules(call, parse_rules(upper_case(name) == "CHINESE" ? "chinese-kgs" : name));
}

std::string get_param(const Call& call) {
  return parameter_value(call.context.settings.parameters, call.arguments.text("the parameter"));
}

std::string set_param(const Call& call) {
  const std::string key = call.arguments.word("the parameter");
  set_parameter(call.context.settings.parameters, key, call.arguments.text("the value"));
  return {};
}

std::string list_params(const Call& /*call*/) { return fmt::to_string(fmt::join(parameter_names(), " ")); }

template <auto Parse>
std::string time_settings(const Call& call) {
  const TimeControl control = Parse(call.arguments);
  call.arguments.finish();
  call.context.time_control = control;
  call.context.clocks.fill(Clock(control));
  return {};
}

std::string list_time_settings(const Call& /*call*/) { return std::string(kTimeControlKinds); }

std::string time_left(const Call& call) {
  const Color player = call.arguments.player();
  const double seconds = call.arguments.number("the time", -kMaxClockSeconds, kMaxClockSeconds);
  const auto count = static_cast<int>(call.arguments.integer("the count", 0, kMaxClockCount));
  call.arguments.finish();
  call.context.clocks[index_of(player)].set_left(seconds, count);
  return {};
}

constexpr auto kSettingCommands = std::to_array<Command>({
    {"komi", komi},
    {"get_komi", get_komi, kKeepsPondering},
    {"kata-get-rules", get_rules, kKeepsPondering},
    {"kata-set-rules", set_rules},
    {"kata-set-rule", set_one_rule},
    {"kgs-rules", kgs_rules},
    {"kata-get-param", get_param, kKeepsPondering},
    {"kata-set-param", set_param},
    {"kata-list-params", list_params, kKeepsPondering},
    {"time_settings", time_settings<parse_canadian_control>, kKeepsPondering},
    {"kgs-time_settings", time_settings<parse_named_control>, kKeepsPondering},
    {"kata-time_settings", time_settings<parse_named_control>, kKeepsPondering},
    {"kata-list_time_settings", list_time_settings, kKeepsPondering},
    {"time_left", time_left, kKeepsPondering},
});

}  // namespace

std::span<const Command> setting_commands() { return kSettingCommands; }

}  // namespace warpfuse::go::gtp
