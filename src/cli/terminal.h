// What passes between a command and the person at the terminal, other than its results.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace warpfuse::cli {

/// These write a line to standard error, and do not throw if it is closed.
void print_note(std::string_view message);
void print_error(std::string_view message);
void print_warning(std::string_view message);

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
  /// Makes way for a line of output, until the next `show`.
  void wipe() const;

 private:
  int64_t total_;
  std::string unit_;
  bool visible_;
  int64_t first_done_ = -1;
  std::chrono::steady_clock::time_point first_time_;
  std::chrono::steady_clock::time_point drawn_time_;
};

/// While one lives, Ctrl-C and SIGTERM only set caught_signal(), so that work can be saved and files
/// finished.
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

/// The latest signal that a guard held back, or 0. The exit status reports it.
int caught_signal();

}  // namespace warpfuse::cli
