#include "io/line_reader.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cmath>
#include <system_error>
#include <utility>

#include "base/stopwatch.h"

namespace warpfuse::io {
namespace {

std::string without_mark(std::string line) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  return line;
}

}  // namespace

LineReader::LineReader(const std::filesystem::path& path) {
  if (path.empty() || path == "-") return;
  name_ = fmt::format("'{}'", path.string());
  owned_.reset(std::fopen(path.string().c_str(), "rb"));
  if (!owned_) throw_errno();
  file_ = owned_.get();
}

std::optional<std::string> LineReader::next() {
  while (std::optional<std::string> line = next_even_if_blank()) {
    if (line->find_first_not_of(" \t\r") != std::string::npos) return line;
  }
  return std::nullopt;
}

std::string LineReader::place() const { return fmt::format("{}, line {}", name_, line_number_); }

std::optional<std::string> LineReader::next_even_if_blank() {
  ++line_number_;
  while (!gather_line()) read_more();
  std::string line = std::exchange(line_, {});
  if (line.empty()) return std::nullopt;
  if (line.ends_with('\n')) line.pop_back();
  if (line.size() > kMaxLineBytes) {
    is_inside_long_line_ = true;
    throw LongLineError(fmt::format("{}: longer than the limit of {} bytes; is this the right file?", place(),
                                    kMaxLineBytes));
  }
  return without_mark(std::move(line));
}

bool LineReader::wait(double seconds) {
  const Stopwatch stopwatch;
  while (!gather_line()) {
    const double left_ms = std::clamp<double>(std::ceil(1000 * (seconds - stopwatch.seconds())), 0, INT_MAX);
    pollfd input{.fd = fileno(file_), .events = POLLIN, .revents = 0};
    if (poll(&input, 1, static_cast<int>(left_ms)) <= 0) return false;
    read_more();
  }
  return true;
}

bool LineReader::gather_line() {
  const auto is_done = [&] { return has_ended_ || line_.ends_with('\n') || line_.size() > kMaxLineBytes; };
  for (; !is_done() && !ungathered_.empty(); ungathered_.remove_prefix(1)) {
    if (is_inside_long_line_) {
      is_inside_long_line_ = ungathered_.front() != '\n';
    } else {
      line_ += ungathered_.front();
    }
  }
  return is_done();
}

// Not through stdio, whose buffer poll() cannot see.
void LineReader::read_more() {
  const ssize_t count = read(fileno(file_), buffer_.data(), buffer_.size());
  if (count < 0) throw_errno();
  ungathered_ = {buffer_.data(), static_cast<size_t>(count)};
  has_ended_ = count == 0;
}

void LineReader::throw_errno() const {
  throw FileError(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace warpfuse::io
