#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace warpfuse::go::analysis {

/// Writes JSON straight into text, since a reply may have 100,000 numbers and be due ten times a second.
/// Keys and words must need no escapes.
class JsonWriter {
 public:
  /// With '{' or '['.
  void open(char bracket) { verbatim({&bracket, 1}); }
  void close(char bracket) { text_ += bracket; }

  JsonWriter& key(std::string_view name) {
    word(name);
    text_ += ':';
    return *this;
  }

  void verbatim(std::string_view json) {
    if (!text_.empty() && text_.back() != ':' && text_.back() != '{' && text_.back() != '[') text_ += ',';
    text_ += json;
  }

  void word(std::string_view letters) {
    verbatim("\"");
    text_ += letters;
    text_ += '"';
  }

  void flag(bool value) { verbatim(value ? "true" : "false"); }
  void integer(int64_t value) { put(value); }

  /// With the fewest digits that tell a float from its neighbours.
  void number(double value) {
    if (const auto narrow = static_cast<float>(value); std::isfinite(narrow)) {
      put(narrow);
    } else {
      verbatim("null");
    }
  }

  std::string take() { return std::move(text_); }

 private:
  template <class Number>
  void put(Number value) {
    std::array<char, 24> digits;
    verbatim({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
  }

  std::string text_;
};

}  // namespace warpfuse::go::analysis
