#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "io/line_reader.h"

namespace warpfuse::io {

/// Standard input and output, for a dialogue with another program. A process may have one. From then on a
/// closed pipe is a failed write, and no longer a fatal signal. One thread reads, and any may send.
class LineChannel {
 public:
  struct Line {
    /// Without its LF or CRLF, or a byte-order mark. It may be blank.
    std::string text;
    /// It was past LineReader::kMaxLineBytes, and `text` is empty.
    bool is_too_long = false;
  };

  LineChannel();

  /// Waits for a line. Gives nothing at the end of the input, and soon after a send() has failed.
  std::optional<Line> next();
  /// Waits up to so many `seconds`, and returns whether next() would return at once.
  bool wait(double seconds);
  /// Writes and flushes `text`, in one piece whichever threads call. Returns false once nobody reads.
  bool send(std::string_view text);
  /// Whether a send() has failed.
  bool is_broken() const { return is_broken_; }
  /// Whether the output's reader has gone. It needs no send() to find out.
  static bool has_hung_up();

 private:
  LineReader reader_{"-"};
  /// Some systems report a client that has gone as an error.
  bool has_read_failed_ = false;
  std::atomic<bool> is_broken_ = false;
  std::mutex output_mutex_;
};

}  // namespace warpfuse::io
