// What a measurement finds. docs/results.md describes each field, under the name that it has in files.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::measure {

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// A result held against a reference.
struct Check {
  std::string what;
  double error = 0;
  double limit = 0;

  bool passed() const { return error <= limit; }  // so a NaN fails
};

/// The state of the device during one sample.
struct Reading {
  /// Since this process first measured anything.
  double at_s = 0;
  std::optional<double> sm_mhz;
  std::optional<double> temperature_c;
  std::optional<double> power_w;
  std::vector<std::string> throttled_by;
  /// Where the host's clock is used: the share of their time that threads spent waiting for a core.
  std::optional<double> core_wait;
};

enum class Verdict { kNoDifference, kFaster, kSlower };

/// "no detectable difference", "faster" or "slower".
std::string_view name_of(Verdict verdict);

struct Ratio {
  /// Above 1 if this is faster than its baseline. The interval holds the truth 99 times in 100.
  Estimate speedup;
  Verdict verdict = Verdict::kNoDifference;
};

/// One launch within a call.
struct KernelReport {
  std::string name;
  double us = 0;
  int64_t blocks = 0;
  int threads = 0;
  int registers = 0;
  int shared_bytes = 0;
  int spilled_bytes = 0;
  bool serializes_wgmma = false;
  int blocks_per_sm = 0;
  /// Of the threads that an SM can hold.
  double occupancy = 0;
  std::string occupancy_limit;
  double waves = 0;
  /// Of the waves' room, what the last leaves empty.
  double tail_share = 0;
  /// 0 where the kernel does not declare its work.
  double flops_per_s = 0;
  double bytes_per_s = 0;
  std::string diagnosis;
};

/// Why a call takes as long as it does.
struct Explanation {
  double flops_per_call = 0;
  double bytes_per_call = 0;
  /// Measured on this device, in this run.
  double peak_flops_per_s = 0;
  double peak_bytes_per_s = 0;
  std::vector<KernelReport> kernels;
  std::string diagnosis;
};

/// Another library, which did the same work in turns with a result's own code.
struct OpponentResult {
  std::string name;
  /// Which of its kernels ran.
  std::string kernel;
  /// Why it has no time, if it has none.
  std::string error;
  std::vector<Check> checks;
  double call_us = 0;
  double tflops = 0;
  /// Of the result over it.
  std::optional<Ratio> ratio;
};

struct Result {
  std::string name;
  /// Tells apart the rows of one comparison.
  std::string variant;
  std::string unit;
  /// The median of `samples`, with its 95% interval. A wrong result has neither. In a unit such as "x cuBLAS"
  /// it is the opponent's `ratio`.
  std::optional<Estimate> estimate;
  std::vector<double> samples;
  /// One for each sample.
  std::vector<Reading> readings;
  /// Empty if there was nothing to check.
  std::optional<bool> verified;
  std::vector<Check> checks;
  /// Why it did not run, if it did not.
  std::string error;

  std::string device;
  std::string compiler;
  /// The settings that took the place of the defaults, if any did.
  std::string tuning;
  /// "hot" or "cold".
  std::string cache;

  double call_us = 0;
  std::optional<double> call_cycles;
  /// The first call, which compiles or loads kernels, and is left out of the rest.
  double first_call_s = 0;
  /// Whether the samples' second half agrees with their first.
  bool settled = true;
  /// Counts of samples. Those dropped are no longer among `samples`.
  int64_t throttled = 0;
  int64_t dropped = 0;

  std::optional<Ratio> ratio;
  std::optional<double> cpu_peak_gflops;
  /// By resource.
  std::map<std::string, double> share_of_ceiling;
  std::optional<Explanation> why;

  /// Where the work declares its FLOPs.
  std::optional<double> tflops;
  /// What the work chose to run, if it says.
  std::string kernel;
  std::optional<OpponentResult> opponent;
  /// For a result that stands for several others, how.
  std::string note;
};

}  // namespace warpfuse::measure
