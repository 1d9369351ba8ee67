#include "base/os.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>

#include <cstdlib>

#include "warpfuse/base/error.h"

namespace warpfuse::os {

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::filesystem::path> user_cache_directory() {
  if (const auto directory = environment("XDG_CACHE_HOME")) return *directory;
  if (const auto home = environment("HOME")) return std::filesystem::path(*home) / ".cache";
  return std::nullopt;
}

bool matches_pattern(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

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
