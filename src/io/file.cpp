// The only file of this part that calls the operating system.
#include "warpfuse/io/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

namespace warpfuse::io {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

File open_file(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (!file) throw_errno();
  return file;
}

void write_all(const File& file, std::initializer_list<std::string_view> pieces) {
  for (const std::string_view bytes : pieces) {
    if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file.get()) != 1) throw_errno();
  }
  if (std::fflush(file.get()) != 0) throw_errno();
}

/// One that vanishes with the process, however that ends. Null where the file system has none, as on NFS, or
/// where it could not be given a name later.
File open_nameless(const fs::path& folder) {
  if (access("/proc/self/fd", X_OK) != 0) return nullptr;
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  return File(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"));
}

void give_name(const File& nameless, const fs::path& path) {
  const std::string link = fmt::format("/proc/self/fd/{}", fileno(nameless.get()));
  if (linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0) throw_errno();
}

/// A new file beside `path`'s real place, so that a rename can replace it. It is removed unless published.
class Draft {
 public:
  explicit Draft(const fs::path& path) : destination_(fs::weakly_canonical(fs::absolute(path))) {
    std::random_device random;
    path_ = destination_.parent_path() / fmt::format(".warpfuse-{:08x}{:08x}.tmp", random(), random());
    file_ = open_nameless(destination_.parent_path());
    is_nameless_ = file_ != nullptr;
    if (!is_nameless_) file_ = open_file(path_, "wbx");
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { static_cast<void>(std::remove(path_.c_str())); }

  /// An empty file can be made even on a full disk.
  void check_for_room() const { write_all(file_, {"?"}); }

  void publish(std::initializer_list<std::string_view> pieces) {
    const fs::file_status replaced = fs::status(destination_);
    if (fs::exists(replaced) && fchmod(fileno(file_.get()), static_cast<mode_t>(replaced.permissions())) != 0)
      throw_errno();
    write_all(file_, pieces);
    // Without this a power cut could leave the new name on an empty file.
    if (fsync(fileno(file_.get())) != 0) throw_errno();
    if (is_nameless_) give_name(file_, path_);
    file_.reset();
    fs::rename(path_, destination_);
  }

 private:
  fs::path destination_;
  fs::path path_;
  File file_;
  bool is_nameless_ = false;
};

/// Calls `write` with whether `path` is a pipe or device, which a rename would destroy.
void with_destination(const fs::path& path, const std::function<void(bool is_stream)>& write) {
  const auto refusal = [&](std::string_view reason) {
    return FileError(fmt::format("cannot write '{}': {}", path.string(), reason));
  };
  try {
    const fs::file_status status = fs::status(path);
    if (fs::is_directory(status) || !path.has_filename())
      throw refusal("give the name of a file, not a folder");
    if (path.has_parent_path() && !fs::exists(path.parent_path())) {
      throw refusal(
          fmt::format("the folder '{}' does not exist; create it first", path.parent_path().string()));
    }
    if (fs::exists(status) && access(path.c_str(), W_OK) != 0) throw_errno();
    write(fs::is_other(status));
  } catch (const std::system_error& error) {
    throw refusal(error.code().message());
  }
}

}  // namespace

std::string read_file(const fs::path& path, int64_t max_bytes) try {
  const auto check_size = [&](uintmax_t size) {
    if (size <= static_cast<uintmax_t>(max_bytes)) return;
    throw FileError(
        fmt::format("cannot read '{}': it is longer than the limit of {} bytes; is it the right file?",
                    path.string(), max_bytes));
  };
  const File file = open_file(path, "rb");
  const uintmax_t known_size = fs::is_regular_file(path) ? fs::file_size(path) : 0;
  check_size(known_size);

  std::string bytes;
  bytes.reserve(known_size);
  std::array<char, 1 << 16> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    check_size(bytes.size() + count);
    bytes.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) throw_errno();
  return bytes;
} catch (const std::system_error& error) {
  throw FileError(fmt::format("cannot read '{}': {}", path.string(), error.code().message()));
} catch (const std::bad_alloc&) {
  throw FileError(
      fmt::format("cannot read '{}': it does not fit in memory; is it the right file?", path.string()));
}

void write_file(const fs::path& path, std::string_view bytes) { write_pieces(path, {bytes}); }

void write_pieces(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  with_destination(path, [&](bool is_stream) {
    is_stream ? write_all(open_file(path, "wb"), pieces) : Draft(path).publish(pieces);
  });
}

void check_writable(const fs::path& path) {
  with_destination(path, [&](bool is_stream) {
    if (!is_stream) Draft(path).check_for_room();
  });
}

void create_folder(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error)
    throw FileError(fmt::format("cannot create the folder '{}': {}", path.string(), error.message()));
}

}  // namespace warpfuse::io
