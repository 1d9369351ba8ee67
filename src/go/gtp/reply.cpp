#include "go/gtp/reply.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpfuse::go::gtp {

void Reply::open() {
  is_open_ = true;
  controller_.send(fmt::format("={}\n", id_));
}

bool Reply::stream(const std::string& line) { return line.empty() || controller_.send(line + '\n'); }

void Reply::succeed(const std::string& text) { close('=', text); }

void Reply::fail(std::string message) {
  // A message may quote a file, and an empty line in it would end the reply.
  std::ranges::replace_if(
      message, [](unsigned char byte) { return byte < ' '; }, ' ');
  if (is_open_ && controller_.warn) controller_.warn(message);
  close('?', is_open_ ? "" : message);
}

void Reply::close(char status, const std::string& text) {
  const std::string rest = is_open_ ? text : fmt::format("{}{} {}", status, id_, text);
  if (is_logged_ && !rest.empty()) controller_.log("Reply: " + rest);
  controller_.send(rest.empty() ? "\n" : rest + "\n\n");
}

}  // namespace warpfuse::go::gtp
