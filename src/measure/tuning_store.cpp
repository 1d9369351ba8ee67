#include "measure/tuning_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "base/digest.h"
#include "base/json_text.h"
#include "base/os.h"
#include "runtime/cpu.h"
#include "warpfuse/io/file.h"

namespace warpfuse::measure {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int64_t kMaxFileBytes = 1 << 20;
// Powers of two then leave no size between them untuned.
constexpr double kReach = 1.5;

/// What a file must say to be meant for this.
Json identity(const Device& device, const std::string& problem) {
  return {{"format", "warpfuse tuning"},
          {"version", 1},
          {"device", device.tuning_key()},
          {"compiler", device.compiler()},
          {"problem", problem}};
}

Tuning read_tuning(const fs::path& path, const Json& expected, const SearchSpace& space) {
  const auto refuse = [&](const std::string& reason) {
    return ConfigError(fmt::format("{}: {}", path.string(), reason));
  };
  Json file = parse_json_object(io::read_file(path, kMaxFileBytes), path.string(), "a tuning");
  for (const char* key : {"format", "version", "device", "compiler", "problem"}) {
    if (file[key] != expected[key])
      throw refuse(fmt::format("its {} is {}, not {}", key, shown(file[key]), shown(expected[key])));
  }
  const Json& size = file["size"];
  const Json& settings = file["settings"];
  if (!size.is_number_integer() || size.get<int64_t>() < 1) throw refuse("its size is " + shown(size));
  if (!settings.is_object() ||
      !std::all_of(settings.begin(), settings.end(), std::mem_fn(&Json::is_number_integer)))
    throw refuse("its settings are " + shown(settings));

  Tuning tuning{space.problem, size.get<int64_t>(), settings.get<Settings>()};
  if (const std::string objection = why_unusable(space, tuning.settings); !objection.empty())
    throw refuse(objection);
  return tuning;
}

void warn_once(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> given;
  const std::scoped_lock lock(mutex);
  if (given.insert(message).second)
    static_cast<void>(std::fputs(fmt::format("warpfuse: warning: {}\n", message).c_str(), stderr));
}

}  // namespace

TuningStore::TuningStore(std::optional<fs::path> directory, WarningHandler warn)
    : directory_(std::move(directory)), warn_(warn ? std::move(warn) : warn_once) {}

std::optional<fs::path> TuningStore::default_directory() {
  if (const auto chosen = os::environment("WARPFUSE_TUNING_DIR")) return *chosen;
  if (const auto cache = os::cache_directory()) return *cache / "tunings";
  return std::nullopt;
}

fs::path TuningStore::folder_of(const Device& device, const std::string& problem) const {
  return directory_.value() / digest(device.tuning_key() + '\n' + device.compiler() + '\n' + problem);
}

std::vector<Tuning> TuningStore::find(const Device& device, const SearchSpace& space) const {
  std::vector<Tuning> tunings;
  if (!directory_) return tunings;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(device, space.problem), absent)) {
    if (entry.path().extension() != ".json" || !entry.is_regular_file(absent)) continue;
    try {
      tunings.push_back(read_tuning(entry.path(), identity(device, space.problem), space));
    } catch (const Error& error) {
      warn_(fmt::format("ignoring a tuning: {}; delete the file, or tune again", error.what()));
    }
  }
  std::ranges::sort(tunings, {}, &Tuning::size);

  // The tuner tried one kernel of those that share a problem, and perhaps from a fuller precompiled folder.
  std::vector<std::string> defects(tunings.size());
  cpu::parallel_for(device.is_gpu() ? cpu::available_threads() : 1, std::ssize(tunings),
                    [&](int64_t i, int /*worker*/) {
                      try {
                        if (!tunings[i].settings.empty()) defects[i] = space.compile(tunings[i].settings);
                      } catch (const DeviceError& error) {
                        defects[i] = error.what();
                      }
                    });
  for (size_t i = 0; i < tunings.size(); ++i) {
    if (defects[i].empty()) continue;
    warn_(fmt::format("a kernel keeps its defaults in place of the tuning {}: {}",
                      to_string(tunings[i].settings), defects[i]));
    tunings[i].settings.clear();
  }
  return tunings;
}

fs::path TuningStore::prepare(const Device& device, const SearchSpace& space) const {
  if (!directory_) throw FileError("there is nowhere to keep tunings; set WARPFUSE_TUNING_DIR");
  fs::path path = folder_of(device, space.problem) / fmt::format("{}.json", space.size);
  std::error_code failure;
  fs::create_directories(path.parent_path(), failure);
  if (failure) {
    throw FileError(fmt::format("cannot keep tunings in '{}': {}; set WARPFUSE_TUNING_DIR",
                                directory_->string(), failure.message()));
  }
  io::check_writable(path);
  return path;
}

void TuningStore::store(const Device& device, const SearchSpace& space, const Settings& settings) const {
  Json file = identity(device, space.problem);
  file["size"] = space.size;
  file["settings"] = settings;
  io::write_file(prepare(device, space), file.dump(2) + "\n");
}

std::vector<Tuning> tunings_for(const Device& device, const SearchSpace& space) {
  if (device.given_tunings() == nullptr) return TuningStore().find(device, space);
  std::vector<Tuning> tunings = *device.given_tunings();
  std::erase_if(tunings, [&](const Tuning& tuning) { return tuning.problem != space.problem; });
  for (const Tuning& tuning : tunings) {
    if (const std::string objection = why_unusable(space, tuning.settings); !objection.empty())
      throw ConfigError(fmt::format("cannot use the tuning {}: {}", to_string(tuning.settings), objection));
  }
  return tunings;
}

const Tuning* nearest(std::span<const Tuning> tunings, int64_t size) {
  const auto factor = [&](const Tuning& tuning) {
    return static_cast<double>(std::max(size, tuning.size)) /
           static_cast<double>(std::min(size, tuning.size));
  };
  const auto found = std::ranges::min_element(tunings, {}, factor);
  return found != tunings.end() && factor(*found) <= kReach && !found->settings.empty() ? &*found : nullptr;
}

std::optional<Settings> tuned_settings(const Device& device, const SearchSpace& space) {
  const std::vector<Tuning> tunings = tunings_for(device, space);
  const Tuning* tuning = nearest(tunings, space.size);
  return tuning != nullptr ? std::optional(tuning->settings) : std::nullopt;
}

}  // namespace warpfuse::measure
