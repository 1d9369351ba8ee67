#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace warpfuse::go::analysis {

/// Reads the fields of a JSON object, and remembers which it was asked for. Throws QueryError.
class Fields {
 public:
  /// The object must outlive it.
  explicit Fields(const nlohmann::json& object) : object_(object) {}

  /// Null if it is absent.
  const nlohmann::json* find(const std::string& field);
  const nlohmann::json& require(const std::string& field);

  std::optional<bool> flag(const std::string& field);
  std::optional<int64_t> integer(const std::string& field, int64_t low, int64_t high);
  std::optional<std::vector<int64_t>> integers(const std::string& field, int64_t low, int64_t high);
  std::optional<double> number(const std::string& field, double low, double high);
  const std::string& required_text(const std::string& field);

  std::vector<std::string> unread() const;

 private:
  const nlohmann::json& object_;
  std::set<std::string> asked_;
};

/// Throws "`field`: VALUE is not `expected`".
[[noreturn]] void refuse(const std::string& field, const nlohmann::json& value, const std::string& expected);

/// On one line, with any invalid UTF-8 replaced.
std::string json_text(const nlohmann::json& value);

}  // namespace warpfuse::go::analysis
