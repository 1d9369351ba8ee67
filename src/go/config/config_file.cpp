#include "go/config/config_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/json_text.h"
#include "base/text.h"
#include "go/rules/spelling.h"
#include "warpfuse/io/file.h"

namespace warpfuse::go {
namespace {

// Both are for a config with all that it includes, so that they also end any cycle.
constexpr int64_t kMaxConfigBytes = 1 << 20;
constexpr int kMaxIncludes = 64;
constexpr std::string_view kInclude = "@include";

std::string_view before_comment(std::string_view text) { return trimmed(text.substr(0, text.find('#'))); }

bool is_key(std::string_view text) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !text.empty() && std::ranges::all_of(text, is_allowed);
}

/// Of what follows the equals sign. Nothing if the quotes do not enclose it all.
std::optional<std::string> value_of(std::string_view text) {
  if (!text.starts_with('"')) return std::string(before_comment(text));
  std::string value;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"')
      return before_comment(text.substr(i + 1)).empty() ? std::optional(value) : std::nullopt;
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    value += text[i];
  }
  return std::nullopt;
}

Setting setting_of(std::string_view line, const std::string& origin) {
  const size_t equals = line.find('=');
  const std::string key(trimmed(line.substr(0, equals)));
  if (equals == std::string_view::npos || !is_key(key))
    throw ConfigError(
        fmt::format("{}: '{}' is not of the form key = value", origin, abridged(std::string(line))));
  const std::string_view rest = trimmed(line.substr(equals + 1));
  const std::optional<std::string> value = value_of(rest);
  if (!value) {
    throw ConfigError(fmt::format("{}: {} is '{}', whose quotes do not enclose it", origin, key,
                                  abridged(std::string(rest))));
  }
  if (value->empty())
    throw ConfigError(fmt::format("{}: {} has no value; give one or remove it", origin, key));
  return {.key = key, .value = *value, .origin = origin};
}

std::string_view included_name(std::string_view line, const std::string& origin) {
  std::string_view name = before_comment(line.substr(kInclude.size()));
  if (name.starts_with('=')) name = trimmed(name.substr(1));
  if (name.size() >= 2 && name.front() == name.back() && (name.front() == '"' || name.front() == '\''))
    name = name.substr(1, name.size() - 2);
  if (name.empty()) throw ConfigError(fmt::format("{}: {} needs a file's name", origin, kInclude));
  return name;
}

std::string contents_of(const std::filesystem::path& file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const std::string text = io::read_file(file, kMaxConfigBytes);
  if (text.find('\0') != std::string::npos)
    throw FileError(fmt::format("'{}' is not UTF-8 text; if it is a config, save it as that", file.string()));
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

struct FileWalk {
  const WarningHandler& warn;
  std::vector<Setting> settings;
  int includes = 0;
  int64_t bytes = 0;

  void add(const std::filesystem::path& file, const std::string& text) {
    bytes += std::ssize(text);
    std::map<std::string, std::string, KeyOrder> own_values;
    int number = 0;
    for (const std::string& whole_line : split(text, text.find('\n') != std::string::npos ? '\n' : '\r')) {
      const std::string origin = fmt::format("'{}', line {}", file.string(), ++number);
      const std::string_view line = trimmed(whole_line);
      if (before_comment(line).empty()) continue;
      if (line.starts_with(kInclude)) {
        include(file.parent_path() / included_name(line, origin), origin);
        continue;
      }
      const Setting& setting = settings.emplace_back(setting_of(line, origin));
      std::string& earlier = own_values[setting.key];
      if (!earlier.empty() && earlier != setting.value && warn) {
        warn(fmt::format("{}: {} is set again, and '{}' replaces '{}'", origin, setting.key,
                         abridged(setting.value), abridged(earlier)));
      }
      earlier = setting.value;
    }
  }

  void include(const std::filesystem::path& file, const std::string& origin) {
    if (++includes > kMaxIncludes) {
      throw ConfigError(
          fmt::format("{}: more than {} files are included; does one include itself?", origin, kMaxIncludes));
    }
    std::string text;
    try {
      text = contents_of(file);
    } catch (const FileError& error) {
      throw FileError(fmt::format("{}: {}", origin, error.what()));
    }
    if (bytes + std::ssize(text) > kMaxConfigBytes) {
      throw ConfigError(
          fmt::format("{}: the included files are past the limit of {} bytes; does one include itself?",
                      origin, kMaxConfigBytes));
    }
    add(file, text);
  }
};

}  // namespace

std::vector<Setting> read_config_file(const std::filesystem::path& file, const WarningHandler& warn) {
  FileWalk walk{.warn = warn};
  walk.add(file, contents_of(file));
  return std::move(walk.settings);
}

}  // namespace warpfuse::go
