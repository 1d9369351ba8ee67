// One object of a model file. Unlike ConfigReader it gives lists, text and keys that are not known
// beforehand.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse::spike {

/// In quotes, with what JSON cannot hold escaped or replaced.
std::string json_string(std::string_view text);

/// Passes on the first so many, since finding the nearest key for each of a million would take minutes.
class Warnings {
 public:
  Warnings(std::string source, WarningHandler handler)
      : source_(std::move(source)), handler_(std::move(handler)) {}

  bool wants_more() const { return handler_ && count_ < kMost; }
  void add(std::string_view place, std::string_view text);
  void add_unknown(std::string_view place, std::string_view key, std::string_view nearest);

 private:
  static constexpr int kMost = 100;

  std::string source_;
  WarningHandler handler_;
  int count_ = 0;
};

/// Keys match in any letter case, and null is as good as absent. Every error is a ConfigError that starts
/// with the key.
class JsonEntry {
 public:
  using Json = nlohmann::json;

  /// Throws unless it is an object, which must outlive this.
  explicit JsonEntry(const Json& object);

  const Json* find(std::string_view key);
  /// These are empty if the key is absent.
  const Json& object(std::string_view key);
  const Json& list(std::string_view key, size_t max_size);
  /// From a list of them, or one alone.
  std::vector<std::string> names(std::string_view key, size_t max_size);

  /// These leave the value as it is if the key is absent.
  void read(std::string_view key, std::string& value);
  void read(std::string_view key, bool& value);
  void read(std::string_view key, int& value);
  void read(std::string_view key, float& value);
  void read(std::string_view key, std::vector<int>& value);
  void read(std::string_view key, std::vector<std::vector<int>>& value);

  /// Throws if the key is absent.
  void require(std::string_view key);
  /// Of each key that nobody has asked for.
  void warn_of_the_rest(std::string_view place, Warnings& warnings) const;

 private:
  const Json& object_;
  std::vector<std::string_view> known_keys_;
};

}  // namespace warpfuse::spike
