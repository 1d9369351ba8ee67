#include "runtime/cuda/arch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "runtime/arch_names.h"
#include "warpfuse/base/error.h"

namespace warpfuse::cuda {
namespace {

constexpr int kKiB = 1024;

// From the CUDA programming guide's table of technical specifications.
constexpr Arch kArchs[] = {
    {75, 64 * kKiB, 64 * kKiB, 1024},    {80, 163 * kKiB, 164 * kKiB, 2048},
    {86, 99 * kKiB, 100 * kKiB, 1536},   {87, 163 * kKiB, 164 * kKiB, 1536},
    {89, 99 * kKiB, 100 * kKiB, 1536},   {90, 227 * kKiB, 228 * kKiB, 2048},
    {100, 227 * kKiB, 228 * kKiB, 2048}, {103, 227 * kKiB, 228 * kKiB, 2048},
    {110, 227 * kKiB, 228 * kKiB, 1536}, {120, 99 * kKiB, 100 * kKiB, 1536},
    {121, 99 * kKiB, 100 * kKiB, 1536},
};

}  // namespace

Arch arch_named(std::string_view name) {
  for (const Arch& arch : kArchs) {
    const std::string plain = fmt::format("sm_{}", arch.sm);
    if (name == plain || (arch.has_wgmma() && name == plain + "a")) return arch;
  }
  throw ConfigError(
      fmt::format("unknown architecture \"{}\"; use one of {}", name, fmt::join(arch_names(), ", ")));
}

}  // namespace warpfuse::cuda

std::vector<std::string> warpfuse::arch_names() {
  std::vector<std::string> names;
  for (const cuda::Arch& arch : cuda::kArchs) names.push_back(fmt::format("sm_{}", arch.sm));
  return names;
}
