#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "warpfuse/base/error.h"

namespace warpfuse::cli {
namespace {

constexpr const char* kWipeLine = "\r\033[K";
constexpr int kBarWidth = 16;
constexpr int kLineWidth = 79;  // A line that wraps cannot be wiped.
constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr std::chrono::seconds kInsistence(2);

std::atomic<int> first_signal;
std::atomic<std::chrono::steady_clock::time_point> first_signal_time;
std::atomic<int> output_errno;
std::atomic<bool> is_bar_drawn;

/// Programs such as `timeout` deliver one interruption twice, so only a later one means that the user
/// insists.
void note_signal(int number) {
  const auto now = std::chrono::steady_clock::now();
  if (first_signal == 0) {
    first_signal_time = now;
    first_signal = number;
    // The same Ctrl-C ends any `tee` that reads our output, which must not cost what is to be saved.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  } else if (number == SIGINT && now - first_signal_time.load() > kInsistence) {
    std::_Exit(kSignalBase + SIGINT);
  }
}

void wipe_bar() {
  if (is_bar_drawn.exchange(false)) static_cast<void>(std::fputs(kWipeLine, stderr));
}

/// Messages may be printed on the way out of a failure, so a closed stream must not throw.
void put(const std::string& text) {
  wipe_bar();
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

}  // namespace

void put_result(std::string_view text) {
  wipe_bar();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    output_errno = errno;
}

void print_saved(const std::filesystem::path& path, std::string_view detail) {
  print_result("Saved    {}{}\n", path.string(), detail.empty() ? "" : fmt::format(" ({})", detail));
}

void check_standard_output() {
  if (output_errno == 0) return;
  throw FileError("cannot write the results to standard output: " +
                  std::generic_category().message(output_errno));
}

void print_note(std::string_view message) { put(fmt::format("{}\n", message)); }
void print_error(std::string_view message) { put(fmt::format("warpfuse: error: {}\n", message)); }
void print_warning(std::string_view message) { put(fmt::format("warpfuse: warning: {}\n", message)); }
void print_choice(const Device& device) { print_note("Using " + device.description()); }

ProgressBar::ProgressBar(int64_t total, std::string unit)
    : total_(total), unit_(std::move(unit)), visible_(total > 0 && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { wipe_bar(); }

void ProgressBar::show(int64_t done, std::string_view note) {
  const auto now = std::chrono::steady_clock::now();
  if (!visible_ || (is_bar_drawn && now - drawn_time_ < kRedrawInterval)) return;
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
  put(fmt::format("{}  {}", line, note).substr(0, kLineWidth));
  is_bar_drawn = true;
}

InterruptGuard::InterruptGuard()
    : outer_interrupt_(std::signal(SIGINT, note_signal)),
      outer_terminate_(std::signal(SIGTERM, note_signal)) {}

InterruptGuard::~InterruptGuard() {
  static_cast<void>(std::signal(SIGINT, outer_interrupt_));
  static_cast<void>(std::signal(SIGTERM, outer_terminate_));
}

int caught_signal() { return first_signal; }

void survive_file_size_limit() { static_cast<void>(std::signal(SIGXFSZ, SIG_IGN)); }

}  // namespace warpfuse::cli
