#include "texture/bench/benchmarks.h"

#include <fmt/core.h>

#include "runtime/cpu.h"
#include "texture/bench/scores.h"
#include "texture/bench/workloads.h"
#include "warpfuse/texture/material_files.h"

namespace warpfuse::texture {
namespace {

namespace fs = std::filesystem;

/// The sizes of RTXNTC 0.9.2's files at a nominal 1.11, 2.5 and 5 bits a texel.
const std::vector<int> kSizesAt1k = {165'564, 348'728, 676'568};
const std::vector<int> kSizesAt2k = {601'712, 1'331'684, 2'642'576};
/// Its 100,000 steps for MetalPlates013, on an H100.
constexpr PeerResult kPeer = {.bytes = 348'728, .psnr = 37.24, .seconds = 14.6};

fs::path manifest_of(const fs::path& data, const std::string& set) {
  return data / "texture" / set / "Manifest.json";
}

/// Loads it once, when it is first needed.
MaterialSource source_of(fs::path manifest) {
  return [manifest = std::move(manifest),
          kept = std::make_shared<std::optional<Material>>()]() -> const Material& {
    if (!*kept) *kept = load_material(read_manifest(manifest), cpu::available_threads());
    return **kept;
  };
}

std::optional<measure::Benchmark> benchmark_named(const std::string& name, const fs::path& data) {
  measure::NameParts parts(name);
  if (!parts.take("texture")) return std::nullopt;
  if (data.empty())
    throw ConfigError(fmt::format("{} needs --data, a folder with texture/SET/Manifest.json", name));
  const std::string set = parts.take();
  const std::optional<int64_t> bytes = parts.take_size("B");
  const std::string work = bytes ? "" : parts.take();
  const bool is_fixed_rate = parts.take("fixed-rate");
  if (!parts.empty()) return std::nullopt;
  const fs::path manifest = manifest_of(data, set);
  if (std::error_code unreadable; !fs::exists(manifest, unreadable))
    throw ConfigError(fmt::format("{} needs '{}', which is missing", name, manifest.string()));
  const MaterialSource material = source_of(manifest);
  if (bytes) return quality_benchmark(name, material, *bytes, is_fixed_rate);
  if (work == "train") return training_benchmark(name, material, is_fixed_rate);
  if (work == "decode") return decoding_benchmark(name, material, is_fixed_rate);
  if (work == "sample") return sampling_benchmark(name, material, is_fixed_rate);
  if (work != "to-peer-quality") return std::nullopt;
  if (set != "MetalPlates013")
    throw ConfigError(fmt::format("{}: the peer's time is known only for MetalPlates013", name));
  return time_to_quality_benchmark(name, material, kPeer, is_fixed_rate);
}

}  // namespace

void register_benchmarks(measure::Registry& registry, const fs::path& data) {
  registry.add_family([data](const std::string& name) { return benchmark_named(name, data); });
  const auto list = [&](const std::string& set, const std::string& kind) {
    if (!data.empty() && fs::exists(manifest_of(data, set)))
      registry.add(benchmark_named(fmt::format("texture/{}/{}", set, kind), data).value());
  };
  for (const auto& [set, sizes] :
       {std::pair{"MetalPlates013", kSizesAt1k}, {"Ground054", kSizesAt1k}, {"ChessKing", kSizesAt2k}}) {
    for (const int bytes : sizes) list(set, fmt::format("{}B", bytes));
    list(set, fmt::format("{}B/fixed-rate", sizes[1]));
  }
  list("MetalPlates013", "to-peer-quality");
  list("MetalPlates013", "train");
  for (const char* kind : {"train", "decode", "decode/fixed-rate", "sample/fixed-rate"})
    list("ChessKing", kind);
}

}  // namespace warpfuse::texture
