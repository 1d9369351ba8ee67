// A command describes itself with these plain values, and only main.cpp pays for compiling the parser.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "warpfuse/base/error.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::cli {

/// The flags that every command takes.
struct CommonOptions {
  DeviceOptions device;
  uint32_t seed = 1337;
  /// Written for the command, from what it returns.
  std::filesystem::path json;
};

/// Opens the device that the flags ask for, and says what "auto" chose.
Device open_device(const CommonOptions& common);

/// Flags that make no sense, found after parsing. The exit status is that of bad usage.
struct UsageError : Error {
  using Error::Error;
};

inline constexpr bool kRequired = true;

/// The words that an option takes, and what each does.
using Choice = std::map<std::string, std::function<void()>>;

/// Such as "hot|cold".
std::string words_of(const Choice& choice);

struct Option {
  /// "-o,--output", or a bare word such as "IMAGE" for a positional argument.
  std::string names;
  std::variant<bool*, int64_t*, std::optional<int64_t>*, double*, std::string*, std::filesystem::path*,
               std::vector<std::string>*, std::vector<std::filesystem::path>*, Choice>
      target;
  std::string help;
  bool required = false;
  /// For integers.
  int64_t at_least = 1;
  int64_t at_most = INT64_MAX;
};

/// What --json writes.
using Results = nlohmann::ordered_json;
/// A job that failed, but has results worth keeping, puts its message under this key.
inline constexpr const char* kErrorKey = "error";

struct Command {
  /// Empty for a command at the top level.
  std::string group;
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  /// Prints its results and returns them, or null if another process reports them. It owns what `options`
  /// point to.
  std::function<Results(const CommonOptions&)> run;
};

Command bench_command();
Command compare_command();
Command field_draw_command();
Command field_eval_command();
Command field_export_command();
Command field_fit_command();
Command field_render_command();
Command field_weights_command();
Command go_analysis_command();
Command go_benchmark_command();
Command go_evaluate_command();
Command go_gtp_command();
Command go_info_command();
Command go_synthesize_command();
Command info_command();
Command precompile_command();
Command profile_command();
Command report_command();
Command spike_benchmark_command();
Command spike_model_command();
Command spike_replay_command();
Command spike_test_command();
Command spike_train_command();
Command texture_command();
Command tune_command();

}  // namespace warpfuse::cli
