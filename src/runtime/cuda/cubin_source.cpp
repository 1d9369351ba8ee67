#include "runtime/cuda/cubin_source.h"

#include <fmt/core.h>

#include "base/os.h"
#include "warpfuse/base/error.h"

namespace warpfuse::cuda {
namespace {

std::variant<Compiler, PrecompiledFolder> open(const std::filesystem::path& choice, int newest_major) {
  std::error_code absent;
  if (std::filesystem::is_directory(choice, absent)) return PrecompiledFolder(choice);
  if (!choice.empty()) return Compiler(choice);
  if (const auto folder = os::environment("WARPFUSE_KERNELS")) return PrecompiledFolder(*folder);
  return Compiler::find(newest_major);
}

}  // namespace

CubinSource::CubinSource(const std::filesystem::path& choice, int newest_major)
    : origin_(open(choice, newest_major)) {}

std::string CubinSource::name() const {
  const auto* compiler = std::get_if<Compiler>(&origin_);
  return compiler != nullptr ? compiler->name()
                             : std::get<PrecompiledFolder>(origin_).compiler_name() + ", precompiled";
}

std::string CubinSource::description() const {
  const auto* compiler = std::get_if<Compiler>(&origin_);
  const auto& path =
      compiler != nullptr ? compiler->path() : std::get<PrecompiledFolder>(origin_).directory();
  return fmt::format("{} ({})", name(), path.string());
}

void CubinSource::require_support(const Target& target, const std::string& gpu) const {
  const auto* compiler = std::get_if<Compiler>(&origin_);
  if (compiler == nullptr && target.arch.sm != target.binary_sm) {
    throw DeviceError(fmt::format("precompiled kernels serve only a GPU's own code path, and {} is not sm_{}",
                                  gpu, target.arch.sm));
  }
  if (compiler != nullptr && !compiler->supports(target.binary_sm)) {
    throw DeviceError(
        fmt::format("{} is too old for {}, which is sm_{}; install a newer one, or set WARPFUSE_NVRTC to it",
                    description(), gpu, target.binary_sm));
  }
}

Cubin CubinSource::get(const Program& program, const Target& target) const {
  const auto* compiler = std::get_if<Compiler>(&origin_);
  return compiler != nullptr ? KernelCache().find_or_compile(*compiler, program, target)
                             : std::get<PrecompiledFolder>(origin_).get(program, target);
}

}  // namespace warpfuse::cuda
