// Runs the real binary, as a user's shell would.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/files.h"

namespace warpfuse::cli {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

inline std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nout: " << outcome.out << "\nerr: " << outcome.err;
}

/// Matches an Outcome with no results, and all of `words` in its message.
template <class... Words>
auto fails(int status, Words... words) {
  return ::testing::FieldsAre(status, "", ::testing::AllOf(::testing::HasSubstr(words)...));
}

inline auto succeeds() { return ::testing::Field(&Outcome::status, 0); }

/// A folder to work in, with `warpfuse` on the path.
class Shell {
 public:
  Outcome run(const std::string& script) const;
  /// Runs one command with standard error on a terminal, and sends `signal` once that has shown `cue`.
  Outcome interrupt(const std::string& command, const std::string& cue, int signal) const;

  std::filesystem::path operator/(const std::string& name) const { return work_ / name; }
  std::string read(const std::string& name) const;
  std::vector<std::string> files() const;

 private:
  int start(const std::string& script, const std::string& err_path) const;

  testing::TemporaryDirectory work_;
  testing::TemporaryDirectory streams_;
};

}  // namespace warpfuse::cli
