#include "fuzz/target.h"

#include <fstream>
#include <utility>

#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::fuzz {
namespace {

std::vector<const Target*>& registry() {
  static std::vector<const Target*> all;
  return all;
}

}  // namespace

Target::Target(std::string name, Read* read, Seeds* seeds) : name(std::move(name)), read(read), seeds(seeds) {
  registry().push_back(this);
}

bool Target::accepts(std::string_view bytes) const try {
  read(bytes);
  return true;
} catch (const Error& refusal) {
  if (std::string_view(refusal.what()).empty()) throw;
  return false;
}

const std::vector<const Target*>& targets() { return registry(); }

std::filesystem::path scratch_path(const std::filesystem::path& name) {
  static const testing::TemporaryDirectory folder;
  return folder / name;
}

std::filesystem::path as_file(std::string_view bytes, const std::filesystem::path& name) {
  // io::write_file would wait for the disk, and so would overwriting on some file systems.
  std::filesystem::path path = scratch_path(name);
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string contents_of(const std::filesystem::path& path) { return io::read_file(path, 1 << 24); }

}  // namespace warpfuse::fuzz
