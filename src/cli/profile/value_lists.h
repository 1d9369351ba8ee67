// The values of cutlass_profiler's flags. Each function names `flag` in the UsageError that it throws.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::cli {

/// The most values of one flag, and the most problems of all together.
inline constexpr int64_t kMaxSweep = 10'000;

/// Between commas, in lower case.
std::vector<std::string> words_in(std::string_view flag, std::string_view text);

/// Between commas, each a number or START:END[:STEP] with END included. All are from `least` to 2^31 - 1.
std::vector<int64_t> integers_in(std::string_view flag, std::string_view text, int64_t least = 1);

/// Between commas, and finite.
std::vector<float> reals_in(std::string_view flag, std::string_view text);

}  // namespace warpfuse::cli
