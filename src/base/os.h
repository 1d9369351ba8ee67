// What the standard library cannot ask of the operating system. A port starts here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace warpfuse::os {

/// Nothing if the variable is unset or empty.
std::optional<std::string> environment(const char* name);

/// Where we keep what we can make again: WARPFUSE_CACHE_DIR, or else "warpfuse" among the user's caches.
/// Nothing if the user has no home.
std::optional<std::filesystem::path> cache_directory();

/// The size of the processor's largest cache, or 0 if the system does not say.
int64_t largest_cache_bytes();

/// Hands the heap's free pages back to the system.
void return_freed_memory();

/// Such as "Linux 6.1.0 x86_64".
std::string system_name();

/// Whether `text` matches a pattern with the shell's `*`, `?` and `[...]`. A `*` matches `/` too.
bool matches_pattern(const std::string& pattern, const std::string& text);

/// From now on, writing to a pipe that nobody reads fails instead of ending the process.
void survive_closed_pipes();

/// Stays loaded until the process ends, since drivers and compilers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// A bare file name is searched for as the system's loader does. Throws Error with the loader's reason.
  explicit SharedLibrary(const std::filesystem::path& name);

  /// Throws Error if there is no such symbol.
  template <class Function>
  void resolve(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(address(symbol));
  }

  /// The file that the loader chose.
  std::filesystem::path path() const;

 private:
  void* address(const char* symbol) const;

  void* handle_;
};

}  // namespace warpfuse::os
