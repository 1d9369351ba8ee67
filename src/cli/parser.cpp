#include "cli/parser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/edit_distance.h"
#include "base/parse_number.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "warpfuse/base/version.h"

namespace warpfuse::cli {
namespace {

[[noreturn]] void refuse_value(const Option& option, std::string_view expected, std::string_view text) {
  throw UsageError(fmt::format("{}: expected {}, not '{}'", option.names, expected, text));
}

/// CLI11's own conversion reads "010" as octal and lets an overflow pass.
int64_t integer_for(const Option& option, const std::string& text) {
  const std::optional<int64_t> value = whole_number(text);
  if (value && *value >= option.at_least && *value <= option.at_most) return *value;
  refuse_value(option,
               option.at_most == INT64_MAX
                   ? fmt::format("a whole number of at least {}", option.at_least)
                   : fmt::format("a whole number from {} to {}", option.at_least, option.at_most),
               text);
}

double real_for(const Option& option, const std::string& text) {
  const std::optional<double> value = parse_number<double>(text);
  if (!value) refuse_value(option, "a number", text);
  return *value;
}

/// An empty one, as from a shell's variable that is not set, would pass for a flag that was not given.
std::filesystem::path path_for(const Option& option, const std::string& text) {
  if (text.empty()) refuse_value(option, "a path", text);
  return text;
}

/// `option` must outlive `app`.
CLI::Option* add_option(CLI::App& app, const Option& option) {
  const auto each_value = [&](const std::string& kind, const std::function<void(const std::string&)>& take) {
    if (!option.takes_several())
      return app.add_option_function<std::string>(option.names, take, option.help)->type_name(kind);
    const auto take_all = [take](const Words& texts) { std::ranges::for_each(texts, take); };
    // A flag takes one value each time, and leaves the words after it to the positional arguments.
    return app.add_option_function<Words>(option.names, take_all, option.help)
        ->type_name(kind)
        ->allow_extra_args(option.is_positional());
  };
  const std::string path_kind = option.is_folder ? "FOLDER" : "FILE";
  const auto add = [&]<class T>(const T& target) {
    if constexpr (std::is_same_v<T, bool*>) {
      return app.add_flag(option.names, *target, option.help);
    } else if constexpr (std::is_same_v<T, Choice>) {
      return each_value(words_of(target), [&](const std::string& text) {
        if (!target.contains(text)) refuse_value(option, words_of(target), text);
        target.at(text)();
      });
    } else if constexpr (std::is_same_v<T, std::string*>) {
      return each_value("TEXT", [&](const std::string& text) { *target = text; });
    } else if constexpr (std::is_same_v<T, Words*>) {
      return each_value("TEXT", [&](const std::string& text) { target->push_back(text); });
    } else if constexpr (std::is_same_v<T, std::filesystem::path*>) {
      return each_value(path_kind, [&](const std::string& text) { *target = path_for(option, text); });
    } else if constexpr (std::is_same_v<T, Paths*>) {
      return each_value(path_kind,
                        [&](const std::string& text) { target->push_back(path_for(option, text)); });
    } else if constexpr (std::is_same_v<T, double*>) {
      return each_value("X", [&](const std::string& text) { *target = real_for(option, text); });
    } else {
      return each_value("N", [&](const std::string& text) { *target = integer_for(option, text); });
    }
  };
  return std::visit(add, option.target)->required(option.required);
}

/// Such as "; did you mean --steps?", or nothing if no name is near.
std::string hint_for(std::string_view word, const Words& names) {
  if (names.empty()) return "";
  const auto distance = [&](const std::string& name) { return edit_distance(word, name); };
  const std::string nearest = std::ranges::min(names, {}, distance);
  const bool is_near = distance(nearest) <= std::max<size_t>(2, word.size() / 3);
  return is_near ? fmt::format("; did you mean {}?", nearest) : "";
}

/// For the one command that was named. Its subcommands are only listed.
class Parser {
 public:
  Parser(const Invocation& invocation, CommonOptions& common)
      : invocation_(invocation),
        command_(*invocation.command),
        common_options_(command_.run ? common.options() : std::vector<Option>()),
        app_(command_.summary, fmt::to_string(fmt::join(invocation.names, " "))) {
    app_.footer("Example:\n  " + command_.example);
    if (invocation.names.size() == 1)
      app_.set_version_flag("--version", fmt::format("warpfuse {}", version()));
    for (const Command& below : command_.subcommands) app_.add_subcommand(below.name, below.summary);
    for (const Option& option : command_.options) add_option(app_, option);
    for (const Option& option : common_options_) add_option(app_, option)->group("Common options");
  }

  std::string help() const { return app_.help(); }

  bool parse() try {
    const Words& arguments = invocation_.arguments;
    if (!command_.run && !arguments.empty() && !arguments.front().starts_with('-'))
      refuse_command(arguments.front());
    app_.parse(Words(arguments.rbegin(), arguments.rend()));
    return true;
  } catch (const CLI::CallForVersion& request) {
    print_result("{}\n", request.what());
    return false;
  } catch (const CLI::Success&) {
    app_.clear();  // or the help would be that of a subcommand which is only listed
    print_result("{}", help());
    return false;
  } catch (const CLI::ArgumentMismatch& error) {
    // CLI11's message starts with the flag, and the rest is hard to read.
    throw UsageError(fmt::format("give {} exactly one value", split(error.what(), ':').front()));
  } catch (const CLI::Error& error) {
    // A misspelt flag is the cause of whatever else is wrong, such as that a required one is missing.
    if (const Words left = app_.remaining(); !left.empty()) refuse_words(left);
    throw UsageError(error.what());
  }

 private:
  [[noreturn]] void refuse_command(const std::string& word) const {
    Words names;
    for (const Command& below : command_.subcommands) names.push_back(below.name);
    throw UsageError(fmt::format("there is no command '{}'{}", word, hint_for(word, names)));
  }

  [[noreturn]] void refuse_words(const Words& left) const {
    const auto is_flag = [](const std::string& word) { return word.starts_with('-') && word != "--"; };
    const auto given = std::ranges::find_if(left, is_flag);
    if (given == left.end()) throw UsageError(fmt::format("'{}' is one argument too many", left.back()));
    if (!command_.run)
      throw UsageError(fmt::format("'{}' needs a command before {}", app_.get_name(), *given));
    const std::string flag = given->substr(0, given->find('='));
    Words names;
    for (const CLI::Option* option : app_.get_options()) {
      for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    }
    throw UsageError(
        fmt::format("there is no flag {}{}", flag,
                    flag.size() > 2 ? hint_for(flag.starts_with("--") ? flag : "-" + flag, names) : ""));
  }

  const Invocation& invocation_;
  const Command& command_;
  std::vector<Option> common_options_;
  CLI::App app_;
};

}  // namespace

bool parse(const Invocation& invocation, CommonOptions& common) try {
  if (!Parser(invocation, common).parse()) return false;
  check(common.device);
  return true;
} catch (const ConfigError& error) {
  throw UsageError(error.what());
}

std::string help_text(const Invocation& invocation) {
  CommonOptions unused;
  return Parser(invocation, unused).help();
}

}  // namespace warpfuse::cli
