// Times and compares any work, as `warpfuse bench` does ours. It only reads the GPU's state, and never
// changes a setting. docs/measuring.md gives the method.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "warpfuse/measure/result.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::measure {

enum class Cache {
  kHot,   ///< calls run back to back
  kCold,  ///< a GPU's L2, or a CPU's caches, are emptied before each
};

enum class Clock {
  kDevice,  ///< until the work is done
  kHost,    ///< until it is queued
};

struct Options {
  /// Sampling ends when the interval is within this share of the estimate, on either side...
  double precision = 0.005;
  /// ...or after this long for each subject, though never with fewer than 6 samples.
  double seconds = 1;
  /// A ratio this near to 1 is no difference, however tight its interval.
  double threshold = 0.005;
  Cache cache = Cache::kHot;
  Clock clock = Clock::kDevice;
  /// Otherwise throttled samples are only counted.
  bool drops_throttled = false;
  uint32_t seed = 1337;
  /// Asked between samples. Once it is true, sampling ends as if time were up.
  std::function<bool()> is_interrupted;
  /// In the place of `precision` and `seconds`: at least so many calls of each are timed, in the fewest
  /// samples. With a cold cache a sample is still one call.
  std::optional<int64_t> timed_calls;
  /// In the place of waiting for times and clocks to settle.
  std::optional<int64_t> warm_up_calls;
};

/// Throws ConfigError if a number is out of range.
void check(const Options& options);

struct Subject {
  std::string name;
  /// Does the work, or queues it on the stream. Work on other streams must be joined to that one.
  std::function<void()> call;
  /// Optional. Comes straight after a finished call. If a check fails, the subject gets no time.
  std::function<std::vector<Check>()> verify;
  /// With a `unit` such as "GB/s", what one call does in it times seconds. Otherwise results are
  /// microseconds.
  double work_per_call = 0;
  std::string unit;
};

/// What a subject throws is passed on.
Result time(const Stream& stream, const Subject& subject, const Options& options = {});

/// Runs two or more in turns. Each result has the first one's name, its own as `variant`, and from the second
/// on a ratio to the first, unless either is wrong.
std::vector<Result> compare(const Stream& stream, const std::vector<Subject>& subjects,
                            const Options& options = {});

}  // namespace warpfuse::measure
