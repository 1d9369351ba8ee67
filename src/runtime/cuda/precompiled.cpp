#include "runtime/cuda/precompiled.h"

#include <fmt/core.h>

#include <sstream>

#include "warpfuse/io/file.h"

namespace warpfuse::cuda {
namespace {

constexpr const char* kManifest = "precompiled.txt";
constexpr std::string_view kManifestFormat = "warpfuse precompiled kernels 1";
constexpr int64_t kMaxManifestBytes = 4096;

std::string next_line(std::istream& text) {
  std::string line;
  std::getline(text, line);
  std::erase(line, '\r');
  return line;
}

}  // namespace

PrecompiledFolder::PrecompiledFolder(const std::filesystem::path& directory) : directory_(directory) {
  std::istringstream manifest;
  try {
    manifest.str(io::read_file(directory / kManifest, kMaxManifestBytes));
  } catch (const FileError& error) {
    throw FileError(fmt::format("'{}' is not a folder that `warpfuse precompile` made: {}",
                                directory.string(), error.what()));
  }
  const bool is_known = next_line(manifest).ends_with(kManifestFormat);
  compiler_name_ = next_line(manifest);
  if (!is_known || compiler_name_.empty()) {
    throw FileError(fmt::format("'{}' is damaged, or from a later warpfuse; precompile into a new folder",
                                (directory / kManifest).string()));
  }
}

PrecompiledFolder PrecompiledFolder::create(const std::filesystem::path& directory,
                                            const Compiler& compiler) {
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(directory, reported_by_the_write);
  if (!std::filesystem::exists(directory / kManifest, reported_by_the_write))
    io::write_file(directory / kManifest, fmt::format("{}\n{}\n", kManifestFormat, compiler.name()));
  io::check_writable(directory / kManifest);
  PrecompiledFolder folder(directory);
  if (folder.compiler_name_ != compiler.name()) {
    throw FileError(fmt::format("'{}' holds the kernels of {}, and this is {}; choose another folder",
                                directory.string(), folder.compiler_name_, compiler.name()));
  }
  return folder;
}

Cubin PrecompiledFolder::get(const Program& program, const Target& target) const {
  if (std::optional<Cubin> cubin = KernelCache(directory_).find(source_key(program, target)))
    return *std::move(cubin);
  throw DeviceError(
      fmt::format("'{}' has no intact kernel \"{}\" for this work; add it with this version's "
                  "`warpfuse precompile --arch sm_{} --config FILE` (or --texture FILE), and --all-calls or "
                  "--tunable if it needs them",
                  directory_.string(), program.name, target.binary_sm));
}

void PrecompiledFolder::add(const Program& program, const Target& target, const Cubin& cubin) const {
  KernelCache(directory_).write(source_key(program, target), cubin);
}

}  // namespace warpfuse::cuda
