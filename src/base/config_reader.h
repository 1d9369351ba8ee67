// Reads settings from JSON as people write it: with a byte-order mark, CRLF or comments, and with keys and
// names in any letter case. Every error is a ConfigError that gives the origin, the key's path or the line,
// and the value.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse {

/// One object of a JSON document. It remembers the keys it was asked for, so that finish() can report the
/// rest. A key that is absent leaves the caller's value, its default, as it is.
class ConfigReader {
 public:
  static constexpr int64_t kMaxBytes = 1 << 20;

  using Names = std::span<const std::string_view>;

  /// `origin`, usually a file's name, starts every message.
  ConfigReader(std::string_view text, std::string_view origin, WarningHandler warn = {});

  /// The object under `key`; an empty one if the key is absent.
  ConfigReader section(std::string_view key);
  /// The objects in the list under `key`; none if the key is absent.
  std::vector<ConfigReader> sections(std::string_view key);
  bool has(std::string_view key) { return find(key) != nullptr; }
  bool has_list(std::string_view key);

  void read(std::string_view key, bool& value);
  void read(std::string_view key, int& value);
  void read(std::string_view key, float& value);
  void read(std::string_view key, std::string& text);
  void read(std::string_view key, std::vector<float>& values);
  /// The position in `names` of the name under `key`. `unsupported` are real names that cannot be honoured.
  size_t choose(std::string_view key, Names names, size_t fallback, Names unsupported = {});

  /// Refuses an option that cannot be honoured, unless it has the value that turns it off.
  template <class T>
  void expect_only(std::string_view key, T off) {
    T value = off;
    read(key, value);
    if (value != off) refuse(key, "which is not supported; remove the key");
  }

  /// Throws "ORIGIN: PATH is VALUE, `reason`". The key must be present.
  [[noreturn]] void refuse(std::string_view key, std::string_view reason);

  /// Warns of each key that nobody asked for, and names the nearest one that somebody did.
  void finish() const;

 private:
  const nlohmann::json* find(std::string_view key);
  ConfigReader inner(const nlohmann::json& object, std::string_view path) const;

  std::shared_ptr<const nlohmann::json> object_;
  std::string prefix_;  // "ORIGIN: PATH."
  WarningHandler warn_;
  std::vector<std::string> known_keys_;
};

}  // namespace warpfuse
