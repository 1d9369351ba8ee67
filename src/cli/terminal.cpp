#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>

namespace warpfuse::cli {
namespace {

constexpr const char* kWipeLine = "\r\033[K";
constexpr int kBarWidth = 16;
constexpr int kLineWidth = 79;  // A line that wraps cannot be wiped.
constexpr std::chrono::milliseconds kRedrawInterval(100);

std::atomic<int> latest_signal;

void note_signal(int number) { latest_signal = number; }

/// Messages may be printed on the way out of a failure, so a closed stream must not throw.
void put(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

}  // namespace

void print_note(std::string_view message) { put(fmt::format("{}\n", message)); }
void print_error(std::string_view message) { put(fmt::format("warpfuse: error: {}\n", message)); }
void print_warning(std::string_view message) { put(fmt::format("warpfuse: warning: {}\n", message)); }

ProgressBar::ProgressBar(int64_t total, std::string unit)
    : total_(total), unit_(std::move(unit)), visible_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { wipe(); }

void ProgressBar::wipe() const {
  if (visible_) static_cast<void>(std::fputs(kWipeLine, stderr));
}

void ProgressBar::show(int64_t done, std::string_view note) {
  const auto now = std::chrono::steady_clock::now();
  if (!visible_ || now - drawn_time_ < kRedrawInterval) return;
  drawn_time_ = now;
  if (first_done_ < 0) {
    first_done_ = done;
    first_time_ = now;
  }

  const std::string bar(std::lround(kBarWidth * static_cast<double>(done) / static_cast<double>(total_)),
                        '#');
  std::string line = fmt::format("[{:.<{}}] {}/{}", bar, kBarWidth, done, total_);
  if (done > first_done_) {
    const double rate =
        static_cast<double>(done - first_done_) / std::chrono::duration<double>(now - first_time_).count();
    const int64_t left_s = std::llround(static_cast<double>(total_ - done) / rate);
    line += fmt::format("  {:.{}f} {}/s  {}:{:02} left", rate, rate < 100 ? 1 : 0, unit_, left_s / 60,
                        left_s % 60);
  }
  put(kWipeLine + fmt::format("{}  {}", line, note).substr(0, kLineWidth));
}

InterruptGuard::InterruptGuard()
    : outer_interrupt_(std::signal(SIGINT, note_signal)),
      outer_terminate_(std::signal(SIGTERM, note_signal)) {}

InterruptGuard::~InterruptGuard() {
  static_cast<void>(std::signal(SIGINT, outer_interrupt_));
  static_cast<void>(std::signal(SIGTERM, outer_terminate_));
}

int caught_signal() { return latest_signal; }

}  // namespace warpfuse::cli
