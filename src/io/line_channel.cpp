#include "io/line_channel.h"

#include <poll.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/os.h"
#include "io/line_reader.h"

namespace warpfuse::io {
namespace {

std::optional<LineChannel::Line> read_line(LineReader& reader) {
  try {
    std::optional<std::string> text = reader.next_even_if_blank();
    if (!text) return std::nullopt;
    if (text->ends_with('\r')) text->pop_back();
    return LineChannel::Line{.text = std::move(*text)};
  } catch (const LongLineError&) {
    return LineChannel::Line{.is_too_long = true};
  } catch (const FileError&) {
    return std::nullopt;  // Some systems report a client that has gone as an error.
  }
}

}  // namespace

struct LineChannel::State {
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Line> line;
  bool has_input_ended = false;
  bool is_broken = false;
  std::mutex output_mutex;

  bool is_ready() const { return line || has_input_ended || is_broken; }

  void read_input() {
    LineReader reader("-");
    for (bool has_ended = false; !has_ended;) {
      std::optional<Line> next = read_line(reader);
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return !line; });
      has_ended = has_input_ended = !next;
      line = std::move(next);
      changed.notify_all();
    }
  }
};

LineChannel::LineChannel() : state_(std::make_shared<State>()) {
  os::survive_closed_pipes();
  std::thread([state = state_] { state->read_input(); }).detach();
}

std::optional<LineChannel::Line> LineChannel::next() {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait(lock, [&] { return state_->is_ready(); });
  if (state_->is_broken) return std::nullopt;
  state_->changed.notify_all();
  return std::exchange(state_->line, std::nullopt);
}

bool LineChannel::wait(double seconds) {
  std::unique_lock lock(state_->mutex);
  return state_->changed.wait_for(lock, std::chrono::duration<double>(seconds),
                                  [&] { return state_->is_ready(); });
}

bool LineChannel::send(std::string_view text) {
  const std::lock_guard output_lock(state_->output_mutex);
  if (is_broken()) return false;
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return true;
  const std::lock_guard lock(state_->mutex);
  state_->is_broken = true;
  state_->changed.notify_all();
  return false;
}

bool LineChannel::is_broken() const {
  const std::lock_guard lock(state_->mutex);
  return state_->is_broken;
}

bool LineChannel::has_hung_up() {
  // With no events asked for, only errors and hang-ups are reported.
  pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  return poll(&output, 1, 0) > 0;
}

}  // namespace warpfuse::io
