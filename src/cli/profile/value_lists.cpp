#include "cli/profile/value_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/letter_case.h"
#include "base/text.h"
#include "cli/command.h"

namespace warpfuse::cli {

std::vector<std::string> words_in(std::string_view flag, std::string_view text) {
  std::vector<std::string> words = split(lower_case(std::string(text)), ',');
  if (std::ranges::count(words, "") > 0)
    throw UsageError(fmt::format("--{}={} has an empty item", flag, text));
  return words;
}

std::vector<int64_t> integers_in(std::string_view flag, std::string_view text, int64_t least) {
  std::vector<int64_t> values;
  for (const std::string& item : words_in(flag, text)) {
    std::vector<int64_t> numbers;
    for (const std::string& part : split(item, ':')) numbers.push_back(whole_number(part).value_or(-1));
    if (numbers.size() == 1) numbers.push_back(numbers.front());
    if (numbers.size() == 2) numbers.push_back(1);
    if (numbers.size() != 3 || numbers[0] < least || numbers[1] < numbers[0] || numbers[2] < 1 ||
        std::ranges::max(numbers) > INT32_MAX) {
      throw UsageError(fmt::format(
          "--{} takes whole numbers from {} to 2^31 - 1, or a rising START:END:STEP of them, not '{}'", flag,
          least, item));
    }
    for (int64_t value = numbers[0]; value <= numbers[1]; value += numbers[2]) {
      if (std::ssize(values) == kMaxSweep)
        throw UsageError(
            fmt::format("--{}={} is more than {} values; take longer steps", flag, text, kMaxSweep));
      values.push_back(value);
    }
  }
  return values;
}

std::vector<float> reals_in(std::string_view flag, std::string_view text) {
  std::vector<float> values;
  for (const std::string& item : words_in(flag, text)) {
    float& value = values.emplace_back();
    const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), value);
    if (error != std::errc{} || *end != '\0' || !std::isfinite(value))
      throw UsageError(fmt::format("--{} takes finite numbers, not '{}'", flag, item));
  }
  return values;
}

}  // namespace warpfuse::cli
