#include "cli/completion/completion.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion/scripts.h"
#include "cli/terminal.h"

namespace warpfuse::cli {
namespace {

/// What may stand in the place of `typed`, after the arguments of `invocation`.
class Completion {
 public:
  Completion(Invocation invocation, std::string typed)
      : invocation_(std::move(invocation)), typed_(std::move(typed)) {
    const Command& command = *invocation_.command;
    if (command.run) options_ = joined({command.options, common_.options()});
  }

  void print() {
    const size_t equals = typed_.find('=');
    const auto [awaiting, positionals] = read_arguments();
    if (awaiting != nullptr) {
      print_values(awaiting);
    } else if (typed_.starts_with("--") && equals != std::string::npos) {
      const Option* flag = flag_named(typed_.substr(0, equals));
      typed_.erase(0, equals + 1);
      print_values(flag);
    } else if (const Option* next = positional(positionals); next != nullptr && !typed_.starts_with('-')) {
      print_values(next);
    } else {
      print_result("none\n");
      for (const Command& below : invocation_.command->subcommands) offer(below.name, below.summary);
      if (invocation_.command->run || typed_.starts_with('-')) offer_flags();
    }
  }

 private:
  const Option* flag_named(const std::string& word) const {
    const auto found = std::ranges::find_if(options_, [&](const Option& option) {
      return std::ranges::count(split(option.names, ','), word) > 0;
    });
    return found == options_.end() ? nullptr : &*found;
  }

  const Option* positional(int index) const {
    for (const Option& option : options_) {
      if (option.is_positional() && (index-- == 0 || option.takes_several())) return &option;
    }
    return nullptr;
  }

  /// The flag that still lacks its value, if any, and the number of positional arguments.
  std::pair<const Option*, int> read_arguments() const {
    const Option* awaiting = nullptr;
    int positionals = 0;
    for (const std::string& word : invocation_.arguments) {
      if (awaiting != nullptr) {
        awaiting = nullptr;
      } else if (!word.starts_with('-')) {
        ++positionals;
      } else if (const Option* flag = flag_named(word);
                 flag && !std::holds_alternative<bool*>(flag->target)) {
        awaiting = flag;
      }
    }
    return {awaiting, positionals};
  }

  void offer(const std::string& word, std::string_view description = {}) const {
    if (word.starts_with(typed_)) print_result("{}\t{}\n", word, description);
  }

  void offer_flags() const {
    const bool has_one_dash =
        invocation_.takes_single_dashes && typed_.size() > 1 && !typed_.starts_with("--");
    for (const Option& option : has_one_dash ? invocation_.command->options : options_) {
      for (const std::string& name : split(option.names, ',')) {
        if (name.starts_with("--")) offer(name.substr(has_one_dash ? 1 : 0), option.help);
      }
    }
    offer("--help", "Print the help");
    if (invocation_.names.size() == 1) offer("--version", "Print the version");
  }

  void print_values(const Option* option) const {
    print_result("{}\n", option == nullptr || !option->takes_paths() ? "none"
                         : option->is_folder                         ? "folders"
                                                                     : "files");
    if (option == nullptr) return;
    if (const auto* choice = std::get_if<Choice>(&option->target)) {
      for (const auto& [word, action] : *choice) offer(word);
    }
    if (!option->suggest) return;
    for (const std::string& word : option->suggest()) offer(word);
  }

  Invocation invocation_;
  std::string typed_;
  CommonOptions common_;
  std::vector<Option> options_;
};

}  // namespace

bool asks_for_completion(std::span<const std::string> words) {
  return words.size() >= 2 && words.back() == "--complete-last-word";
}

void print_completions(const Command& root, std::span<const std::string> words) {
  const size_t last = words.size() - 2;
  Completion(Invocation(root, words.first(last)), words[last]).print();
}

Command completion_command() {
  const auto chosen = std::make_shared<CompletionScript>();
  Choice shells;
  for (const CompletionScript& script : kCompletionScripts) shells[script.shell] = [=] { *chosen = script; };
  return {.name = "completion",
          .summary = "Print the script with which a shell completes commands, flags and values",
          .example = "warpfuse completion bash > ~/.local/share/bash-completion/completions/warpfuse",
          .options = {{"SHELL", shells, "The shell that is to read it", kRequired}},
          .run = [chosen](const CommonOptions& /*common*/) {
            print_result("{}", chosen->text);
            return Results{{"shell", chosen->shell}};
          }};
}

}  // namespace warpfuse::cli
