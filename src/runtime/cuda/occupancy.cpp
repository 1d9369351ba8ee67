#include "runtime/cuda/occupancy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "warpfuse/base/portable.h"

namespace warpfuse::cuda {
namespace {

constexpr int kWarpSize = 32;
// Each quarter of an SM has its own registers, and deals them to whole warps.
constexpr int kPartitions = 4;
constexpr int kRegisterGranule = 256;

/// 0 if `phrase` is absent.
int number_before(std::string_view phrase, std::string_view text) {
  const size_t end = text.find(phrase);
  if (end == std::string_view::npos) return 0;
  int number = 0;
  std::from_chars(text.data() + text.rfind(' ', end - 1) + 1, text.data() + end, number);
  return number;
}

int most_blocks(const Arch& arch) {
  if (arch.sm == 75 || arch.sm == 86 || arch.sm == 87) return 16;
  return arch.sm == 89 || arch.sm >= 110 ? 24 : 32;
}

}  // namespace

std::string Resources::defect() const {
  if (spilled_bytes > 0) return "spills " + std::to_string(spilled_bytes) + " bytes a thread";
  return serializes_wgmma ? "the compiler serialises its wgmma" : "";
}

Resources resources_of(std::string_view kernel, std::string_view log, int dynamic_shared_bytes) {
  constexpr std::string_view kEntry = "Compiling entry function '";
  std::string_view own = log.substr(std::min(log.size(), log.find(fmt::format("{}{}'", kEntry, kernel))));
  own = own.substr(0, own.find(kEntry, 1));
  return {.registers = number_before(" registers", own),
          .shared_bytes = number_before(" bytes smem", own) + dynamic_shared_bytes,
          .spilled_bytes = number_before(" bytes spill stores", own),
          .serializes_wgmma = log.find("serialized") != std::string_view::npos};
}

Occupancy occupancy_of(const Arch& arch, const Resources& resources, int threads) {
  const int warps = ceil_div(threads, kWarpSize);
  const int warp_registers = round_up(std::max(1, resources.registers) * kWarpSize, kRegisterGranule);
  const int driver_bytes = arch.shared_bytes_per_sm - arch.shared_bytes_per_block;
  const int block_bytes = round_up(resources.shared_bytes + driver_bytes, arch.sm < 80 ? 256 : 128);
  const Occupancy limits[] = {
      {arch.threads_per_sm / kWarpSize / warps, "threads"},
      {most_blocks(arch), "blocks"},
      {Arch::kRegistersPerSm / kPartitions / warp_registers * kPartitions / warps, "registers"},
      {block_bytes > 0 ? arch.shared_bytes_per_sm / block_bytes : INT_MAX, "shared memory"}};
  return std::ranges::min(limits, {}, &Occupancy::blocks_per_sm);
}

}  // namespace warpfuse::cuda
