// Settings in the form of KataGo's .cfg files: lines of `key = value`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse::go {

/// Letter case makes no difference.
struct KeyOrder {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  bool operator()(std::string_view a, std::string_view b) const;
};

struct Setting {
  std::string key;
  std::string value;
  /// Such as "'gtp.cfg', line 3". It starts every message, unless it is empty.
  std::string origin;
};

/// It remembers the keys that it was asked for, so that the rest can be reported. The last setting of a key
/// counts. Every error is a ConfigError that gives the origin, the key and the value, or a FileError.
class Config {
 public:
  /// With the files that it includes. `warn` is told of a key that one file sets to two values.
  void load(const std::filesystem::path& file, const WarningHandler& warn = {});
  /// "key=value,key=value". An empty value unsets its key.
  void override_with(std::string_view list, const std::string& origin);
  void set(Setting setting);
  /// Makes `alias` another spelling of `key`. If both are set, the later counts.
  void merge_alias(std::string_view alias, std::string_view key);

  // Each read returns whether the key is set, and otherwise leaves `value`, the default, as it is.

  bool read(std::string_view key, std::string& value);
  bool read(std::string_view key, bool& value);
  bool read(std::string_view key, int& value, int low, int high);
  bool read(std::string_view key, int64_t& value, int64_t low, int64_t high);
  bool read(std::string_view key, double& value, double low, double high);
  /// The position in `names` of the value, in any letter case.
  std::optional<size_t> choose(std::string_view key, std::span<const std::string_view> names);

  /// Throws "ORIGIN: KEY is 'VALUE', `reason`". The key must be set.
  [[noreturn]] void refuse(std::string_view key, std::string_view reason) const;

  /// Those that nobody has asked for, in the order in which they were set.
  std::vector<Setting> unread() const;
  const std::set<std::string, KeyOrder>& asked_keys() const { return asked_keys_; }

 private:
  const Setting* find(std::string_view key);
  void unset(std::string_view key);

  /// In the order of setting.
  std::map<int64_t, Setting> settings_;
  std::map<std::string, int64_t, KeyOrder> places_;
  int64_t next_place_ = 0;
  std::set<std::string, KeyOrder> asked_keys_;
};

}  // namespace warpfuse::go
