#include "runtime/cuda/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include "base/os.h"
#include "base/text.h"
#include "warpfuse/base/error.h"

namespace warpfuse::cuda {
namespace {

namespace fs = std::filesystem;

// The empty path stands for the loader's own search.
std::vector<fs::path> library_directories() {
  std::vector<fs::path> directories = {""};
  for (const std::string& directory : split(os::environment("WARPFUSE_NVRTC_DIRS").value_or(""), ':'))
    directories.emplace_back(directory);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const auto root = os::environment(variable)) {
      directories.push_back(fs::path(*root) / "lib64");
      directories.push_back(fs::path(*root) / "lib");
    }
  }
  directories.emplace_back("/usr/local/cuda/lib64");
  return directories;
}

int count(std::string_view text, std::string_view phrase) {
  int found = 0;
  for (size_t at = text.find(phrase); at != std::string_view::npos; at = text.find(phrase, at + 1)) ++found;
  return found;
}

}  // namespace

bool Cubin::spills() const {
  return count(log, " bytes spill stores") != count(log, " 0 bytes spill stores");
}

bool Cubin::serializes_wgmma() const { return count(log, "serialized") > 0; }

Compiler::Compiler(const fs::path& library) {
  try {
    const os::SharedLibrary nvrtc(library);
#define WARPFUSE_RESOLVE(name, symbol, ...) nvrtc.resolve(api_.name, #symbol);
    WARPFUSE_NVRTC_FUNCTIONS(WARPFUSE_RESOLVE)
#undef WARPFUSE_RESOLVE
    api_.get_version(&major_, &minor_);
    path_ = nvrtc.path();

    // NVRTC opens its companion by bare name, which fails outside the loader's path unless it is loaded
    // already.
    const fs::path builtins = path_.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_);
    if (fs::exists(builtins)) const os::SharedLibrary preloaded(builtins);
  } catch (const Error& error) {
    throw DeviceError(fmt::format("cannot load {} as NVRTC: {}", library.string(), error.what()));
  }
  build_ = fmt::format("{} {} {}", name(), fs::file_size(path_),
                       fs::last_write_time(path_).time_since_epoch().count());
}

Compiler Compiler::find(int newest_major) {
  if (const auto chosen = os::environment("WARPFUSE_NVRTC")) return Compiler(*chosen);
  newest_major = std::clamp(newest_major, kOldestMajor, kNewestMajor);
  for (int major = newest_major; major >= kOldestMajor; --major) {
    for (const fs::path& directory : library_directories()) {
      try {
        return Compiler(directory / fmt::format("libnvrtc.so.{}", major));
      } catch (const DeviceError&) {
        continue;
      }
    }
  }
  throw DeviceError(
      fmt::format("NVRTC, the kernel compiler, was not found; "
                  "install CUDA {0}'s (the toolkit, the package cuda-nvrtc, or with pip 'warpfuse[cu{0}]'), "
                  "or set WARPFUSE_NVRTC to the path of libnvrtc.so.{0}",
                  newest_major));
}

std::string Compiler::name() const { return fmt::format("NVRTC {}.{}", major_, minor_); }

bool Compiler::supports(int sm) const {
  int n_archs = 0;
  api_.get_arch_count(&n_archs);
  std::vector<int> archs(n_archs);
  api_.get_archs(archs.data());
  return std::ranges::count(archs, sm) > 0;
}

std::vector<std::string> Compiler::options(const Target& target) const {
  std::vector<std::string> options = {
      fmt::format("--gpu-architecture=sm_{}{}", target.binary_sm, target.arch.has_wgmma() ? "a" : ""),
      fmt::format("-DWARPFUSE_ARCH={}", target.arch.sm),
      "--std=c++20",
      "--device-as-default-execution-space",
      "--prec-div=false",
      "--prec-sqrt=false",
      "--ptxas-options=--verbose"};
  // NVRTC's own cache would duplicate ours, and starts the driver even when we only compile.
  if (std::pair(major_, minor_) >= std::pair(12, 9)) options.emplace_back("--no-cache");
  return options;
}

Cubin Compiler::compile(const Program& program, const Target& target) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const SourceFile& file : program.files) {
    names.push_back(file.name);
    texts.push_back(file.text);
  }
  void* handle = nullptr;
  if (api_.create(&handle, program.text.c_str(), "program.cu", static_cast<int>(names.size()), texts.data(),
                  names.data()) != 0) {
    throw DeviceError(fmt::format("{} refused the source of {}", name(), program.name));
  }
  const std::unique_ptr<void*, decltype(api_.destroy)> owner(&handle, api_.destroy);

  std::vector<std::string> words = options(target);
  if (program.has_fast_math) words.emplace_back("--use_fast_math");
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](const std::string& word) { return word.c_str(); });
  const int status = api_.compile(handle, static_cast<int>(arguments.size()), arguments.data());

  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    get_size(handle, &size);
    std::string bytes(size, '\0');
    get(handle, bytes.data());
    return bytes;
  };
  std::string log = fetch(api_.get_log_size, api_.get_log);
  std::erase(log, '\0');
  if (status != 0) {
    throw DeviceError(
        fmt::format("{} could not compile {} for sm_{}:\n{}", name(), program.name, target.binary_sm, log));
  }
  return {fetch(api_.get_cubin_size, api_.get_cubin), std::move(log)};
}

}  // namespace warpfuse::cuda
