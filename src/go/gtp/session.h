// One dialogue in the Go Text Protocol. docs/go-gtp.md lists the commands.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "go/gtp/settings.h"

namespace warpfuse::go::gtp {

/// The other end of the dialogue.
struct Controller {
  /// Returns false once nobody reads.
  std::function<bool(std::string_view text)> send;
  /// Waits up to so many seconds, and returns whether there is another line or no more to come.
  std::function<bool(double seconds)> wait;
  WarningHandler warn;
  /// Takes the lines that the settings ask to have logged.
  std::function<void(const std::string& line)> log;
};

struct Context;

class Session {
 public:
  Session(Engine& engine, Settings settings, Controller controller, uint64_t seed);
  ~Session();

  /// Sends the whole reply before it returns, so an analysis runs until the controller has another line. A
  /// command that fails gets a failure reply, and throws nothing.
  void answer(std::string_view line);
  /// For a line too long to have been kept.
  void refuse_long_line();
  bool has_quit() const;

 private:
  std::unique_ptr<Context> context_;
};

}  // namespace warpfuse::go::gtp
