#include "io/line_channel.h"

#include <poll.h>
#include <unistd.h>

#include <utility>

#include "base/os.h"

namespace warpfuse::io {

LineChannel::LineChannel() {
  os::survive_closed_pipes();
  // Finds a closed input before another file can take its number.
  wait(0);
}

std::optional<LineChannel::Line> LineChannel::next() {
  // In short waits, since another thread's send() may fail meanwhile.
  constexpr double kWaitSeconds = 0.1;
  while (!wait(kWaitSeconds)) {
  }
  if (is_broken_ || has_read_failed_) return std::nullopt;
  try {
    std::optional<std::string> text = reader_.next_even_if_blank();
    if (!text) return std::nullopt;
    if (text->ends_with('\r')) text->pop_back();
    return Line{.text = std::move(*text)};
  } catch (const LongLineError&) {
    return Line{.is_too_long = true};
  }
}

bool LineChannel::wait(double seconds) {
  try {
    return is_broken_ || has_read_failed_ || reader_.wait(seconds);
  } catch (const FileError&) {
    has_read_failed_ = true;
    return true;
  }
}

bool LineChannel::send(std::string_view text) {
  const std::lock_guard lock(output_mutex_);
  is_broken_ = is_broken_ || std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
               std::fflush(stdout) != 0;
  return !is_broken_;
}

bool LineChannel::has_hung_up() {
  // With no events asked for, only errors and hang-ups are reported.
  pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  return poll(&output, 1, 0) > 0;
}

}  // namespace warpfuse::io
