#include "texture/files/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/letter_case.h"

namespace warpfuse::texture {
namespace {

constexpr size_t kMaxStemBytes = 200;

bool is_windows_device(const std::string& name) {
  std::string stem = lower_case(name.substr(0, name.find('.')));
  stem.erase(stem.find_last_not_of(' ') + 1);
  if (stem.size() == 4 && stem[3] >= '0' && stem[3] <= '9')
    return stem.starts_with("com") || stem.starts_with("lpt");
  return stem == "con" || stem == "prn" || stem == "aux" || stem == "nul";
}

}  // namespace

std::vector<std::string> distinct(std::vector<std::string> names) {
  std::set<std::string> seen;
  std::set<std::string> taken;
  for (const std::string& name : names) taken.insert(lower_case(name));
  for (std::string& name : names) {
    if (seen.insert(lower_case(name)).second) continue;
    int number = 2;
    while (!taken.insert(fmt::format("{}_{}", lower_case(name), number)).second) ++number;
    name += fmt::format("_{}", number);
  }
  return names;
}

std::string safe_file_name(std::string name) {
  const auto is_forbidden = [](unsigned char c) {
    return c < ' ' || c == 127 || std::string_view(R"(/\:*?"<>|)").find(c) != std::string_view::npos;
  };
  std::ranges::replace_if(name, is_forbidden, '_');
  size_t size = std::min(name.size(), kMaxStemBytes);
  while (size > 0 && size < name.size() && (name[size] & 0xc0) == 0x80) --size;  // Inside a UTF-8 character.
  name.resize(size);
  return name.empty() || name.starts_with('.') || is_windows_device(name) ? '_' + name : name;
}

}  // namespace warpfuse::texture
