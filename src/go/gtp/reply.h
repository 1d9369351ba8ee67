// The framing of replies: "=ID text" or "?ID text", and an empty line.
#pragma once

#include <string>

#include "go/gtp/session.h"

namespace warpfuse::go::gtp {

class Reply {
 public:
  Reply(const Controller& controller, std::string id, bool is_logged)
      : controller_(controller), id_(std::move(id)), is_logged_(is_logged) {}

  /// Reports success now, for a command that has lines to send while it works.
  void open();
  /// After open(). Sends nothing for an empty line, and returns false once nobody reads.
  bool stream(const std::string& line);
  void succeed(const std::string& text);
  void fail(std::string message);

 private:
  void close(char status, const std::string& text);

  const Controller& controller_;
  std::string id_;
  bool is_logged_;
  bool is_open_ = false;
};

}  // namespace warpfuse::go::gtp
