// Results together with where they were measured, and their files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "warpfuse/measure/result.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::measure {

inline constexpr int64_t kMaxRunBytes = int64_t{64} << 20;

struct Run {
  std::vector<Fact> environment;
  std::vector<Fact> tags;
  std::vector<Result> results;
};

/// All that is known to bear on a speed: system_facts(), `device` and its limits, the system, and variables.
std::vector<Fact> environment_of(const Device& device);

/// What `warpfuse compare` and `warpfuse report` read.
std::string to_json(const Run& run);
/// A row for each result, which repeats the environment and the tags. No text in it can be taken for a
/// formula.
std::string to_csv(const Run& run);
/// For people.
std::string to_table(const std::vector<Result>& results);

/// `origin` names the text in messages. Throws ConfigError.
Run parse_run(std::string_view json, std::string_view origin);
/// Also throws FileError.
Run load_run(const std::filesystem::path& path);

}  // namespace warpfuse::measure
