// A command describes itself with these plain values. The parser, the help and the shells' completion are all
// made from them, and only parser.cpp pays for compiling CLI11.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "warpfuse/base/error.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::cli {

/// Flags that make no sense. The exit status is that of bad usage.
struct UsageError : Error {
  using Error::Error;
};

inline constexpr bool kRequired = true;

/// The words that an option takes, and what each does.
using Choice = std::map<std::string, std::function<void()>>;

/// Such as "hot|cold".
std::string words_of(const Choice& choice);

using Words = std::vector<std::string>;
using Paths = std::vector<std::filesystem::path>;

struct Option {
  /// "-o,--output", or a bare word such as "IMAGE" for a positional argument.
  std::string names;
  std::variant<bool*, int*, uint32_t*, int64_t*, std::optional<int64_t>*, double*, std::string*, Words*,
               std::filesystem::path*, Paths*, Choice>
      target;
  std::string help;
  bool required = false;
  /// For integers.
  int64_t at_least = 1;
  int64_t at_most = INT64_MAX;
  /// For a path.
  bool is_folder = false;
  /// Values for a shell to offer, where others are allowed too.
  std::function<Words()> suggest;

  bool is_positional() const { return !names.starts_with('-'); }
  bool takes_paths() const;
  bool takes_several() const;
};

Option folder_option(std::string names, std::filesystem::path* folder, std::string help);
Option suggesting(Option option, std::function<Words()> suggest);
std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists);

/// The flags that every command takes.
struct CommonOptions {
  DeviceOptions device;
  uint32_t seed = 1337;
  /// Written for the command, from what it returns.
  std::filesystem::path json;

  std::vector<Option> options();
  /// Never 0.
  int threads() const;
};

/// Opens the device that the flags ask for, and says what "auto" chose.
Device open_device(const CommonOptions& common);

/// What --json writes.
using Results = nlohmann::ordered_json;
/// A job that failed, but has results worth keeping, puts its message under this key.
inline constexpr const char* kErrorKey = "error";

/// It has either `subcommands`, or `options` and something to `run`.
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  /// Prints its results and returns them, or null if another process reports them. It owns what `options`
  /// point to.
  std::function<Results(const CommonOptions&)> run;
  std::vector<Command> subcommands;
  /// The long flags of its subcommands may have one dash, as KataGo's do.
  bool takes_single_dashes = false;
};

/// A command line, cut where the names of commands end.
struct Invocation {
  Invocation(const Command& root, std::span<const std::string> words);

  const Command* command;
  /// From the root's, such as "warpfuse", "go" and "gtp".
  Words names;
  /// Long flags all have two dashes here.
  Words arguments;
  bool takes_single_dashes = false;
};

}  // namespace warpfuse::cli
