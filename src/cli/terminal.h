// All that passes between a command and the person at the terminal. Whatever is printed makes a progress bar
// give way until it is next shown.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "warpfuse/runtime/device.h"

namespace warpfuse::cli {

/// To standard output, at once. A failure must not cost the work at hand, so it is kept for
/// check_standard_output().
void put_result(std::string_view text);
template <class... Values>
void print_result(fmt::format_string<Values...> format, Values&&... values) {
  put_result(fmt::format(format, std::forward<Values>(values)...));
}
/// The result that names an output, with any `detail` in brackets.
void print_saved(const std::filesystem::path& path, std::string_view detail = {});
/// Throws FileError if any result was lost.
void check_standard_output();

/// These write a line to standard error, and do not throw if it is closed.
void print_note(std::string_view message);
void print_error(std::string_view message);
void print_warning(std::string_view message);
void print_choice(const Device& device);

/// A bar with the rate and the time left, on standard error if that is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  /// `unit` is plural, such as "steps".
  ProgressBar(int64_t total, std::string unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// The rate counts from the first call, so start-up costs do not spoil it.
  void show(int64_t done, std::string_view note = {});

 private:
  int64_t total_;
  std::string unit_;
  bool visible_;
  int64_t first_done_ = -1;
  std::chrono::steady_clock::time_point first_time_;
  std::chrono::steady_clock::time_point drawn_time_;
};

/// While one lives, Ctrl-C and SIGTERM only set caught_signal(), so that work can be saved and files
/// finished. Another Ctrl-C, two seconds or more after the first, ends the program.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

 private:
  void (*outer_interrupt_)(int);
  void (*outer_terminate_)(int);
};

enum ExitStatus { kSuccess = 0, kFailure = 1, kBadUsage = 2, kSignalBase = 128 };

/// The first signal that a guard held back, or 0. The exit status reports it.
int caught_signal();

/// From now on, a write past `ulimit -f` fails as on a full disk, instead of ending the process.
void survive_file_size_limit();

}  // namespace warpfuse::cli
