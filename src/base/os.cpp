#include "base/os.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <malloc.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "warpfuse/base/error.h"

namespace warpfuse::os {

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::filesystem::path> cache_directory() {
  if (const auto chosen = environment("WARPFUSE_CACHE_DIR")) return *chosen;
  if (const auto caches = environment("XDG_CACHE_HOME")) return std::filesystem::path(*caches) / "warpfuse";
  if (const auto home = environment("HOME")) return std::filesystem::path(*home) / ".cache" / "warpfuse";
  return std::nullopt;
}

int64_t largest_cache_bytes() {
  return std::max({0L, sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE)});
}

void return_freed_memory() { malloc_trim(0); }

std::string system_name() {
  utsname system{};
  uname(&system);
  return std::string(system.sysname) + " " + system.release + " " + system.machine;
}

bool matches_pattern(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

void survive_closed_pipes() { static_cast<void>(std::signal(SIGPIPE, SIG_IGN)); }

SharedLibrary::SharedLibrary(const std::filesystem::path& name)
    : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Error(dlerror());
}

void* SharedLibrary::address(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw Error(path().string() + " has no " + symbol);
  return address;
}

std::filesystem::path SharedLibrary::path() const {
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &map);
  return std::filesystem::weakly_canonical(map->l_name);
}

}  // namespace warpfuse::os
