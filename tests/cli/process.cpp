#include "cli/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "warpfuse/io/file.h"

namespace warpfuse::cli {
namespace {

std::string text_of(const std::filesystem::path& path) { return io::read_file(path, 1 << 26); }

/// Death by a signal gives minus its number.
int wait_for(pid_t process) {
  int status = 0;
  waitpid(process, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace

int Shell::start(const std::string& script, const std::string& err_path) const {
  const std::string whole =
      fmt::format("set -e; cd '{}'; PATH='{}':$PATH; exec >'{}' 2>'{}'\n{}", work_.path().string(),
                  WARPFUSE_BIN_DIR, (streams_ / "out").string(), err_path, script);
  const char* arguments[] = {"sh", "-c", whole.c_str(), nullptr};
  pid_t process = 0;
  if (posix_spawnp(&process, "sh", nullptr, nullptr, const_cast<char**>(arguments), environ) != 0) {
    throw std::runtime_error("cannot start sh");
  }
  return process;
}

Outcome Shell::run(const std::string& script) const {
  const int status = wait_for(start(script, streams_ / "err"));
  return {status, text_of(streams_ / "out"), text_of(streams_ / "err")};
}

Outcome Shell::interrupt(const std::string& command, const std::string& cue, int signal) const {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || unlockpt(terminal) != 0) throw std::runtime_error("cannot open a terminal");
  const pid_t process = start("exec " + command, ptsname(terminal));
  std::string shown;
  for (char letter = 0; ::read(terminal, &letter, 1) == 1;) {
    shown += letter;
    if (shown.ends_with(cue) && shown.find(cue) + cue.size() == shown.size()) kill(process, signal);
  }
  close(terminal);
  const int status = wait_for(process);
  return {status, text_of(streams_ / "out"), shown};
}

std::string Shell::read(const std::string& name) const { return text_of(work_ / name); }

std::vector<std::string> Shell::files() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(work_.path()))
    names.push_back(entry.path().filename());
  return names;
}

}  // namespace warpfuse::cli
