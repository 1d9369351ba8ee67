// Tunings on disk, and how the library finds the ones that apply.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure/search_space.h"
#include "warpfuse/base/error.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::measure {

/// A folder for each device, compiler and problem, and in it a file for each size. Processes can share it,
/// since files appear by atomic rename and none is ever changed in place.
class TuningStore {
 public:
  /// With no directory it is empty. By default, each warning goes to standard error once in a process.
  explicit TuningStore(std::optional<std::filesystem::path> directory = default_directory(),
                       WarningHandler warn = {});

  /// WARPFUSE_TUNING_DIR, or else "tunings" in the kernel cache.
  static std::optional<std::filesystem::path> default_directory();

  /// Those of the space's problem, at any size. A file that is damaged, made for something else or at odds
  /// with the space is left out, with a warning. One that does not compile well becomes the defaults, also
  /// with a warning.
  std::vector<Tuning> find(const Device& device, const SearchSpace& space) const;

  /// Where the space's own tuning belongs. Makes the folder, and throws FileError unless it can be written.
  std::filesystem::path prepare(const Device& device, const SearchSpace& space) const;
  /// Empty settings say that the defaults are best at this size, whatever is stored for a nearby one.
  void store(const Device& device, const SearchSpace& space, const Settings& settings) const;

 private:
  std::filesystem::path folder_of(const Device& device, const std::string& problem) const;

  std::optional<std::filesystem::path> directory_;
  WarningHandler warn_;
};

/// Those that the device was given or, if it was given none, the stored ones.
std::vector<Tuning> tunings_for(const Device& device, const SearchSpace& space);

/// The one whose size is nearest, if that is within a factor of 1.5 and it has settings. Otherwise null.
const Tuning* nearest(std::span<const Tuning> tunings, int64_t size);

/// Those of the tuning that applies at the space's own size.
std::optional<Settings> tuned_settings(const Device& device, const SearchSpace& space);

}  // namespace warpfuse::measure
