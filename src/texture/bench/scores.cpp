#include "texture/bench/scores.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/stopwatch.h"
#include "measure/statistics.h"
#include "warpfuse/texture/compress.h"

namespace warpfuse::texture {
namespace {

constexpr double kMostGpuSeconds = 5;

struct Timed {
  TextureSet set;
  double seconds;
};

Timed timed_compress(const Device& device, const Material& material, const Options& options) {
  const Stopwatch stopwatch;
  TextureSet set = compress(device, material, options);
  return {std::move(set), stopwatch.seconds()};
}

measure::Check size_check(const TextureSet& set, int64_t bytes) {
  return {"bytes", static_cast<double>(set.bytes().size()), static_cast<double>(bytes)};
}

}  // namespace

measure::Benchmark quality_benchmark(std::string name, MaterialSource material, int64_t bytes,
                                     bool is_fixed_rate) {
  const auto score = [=, material = std::move(material)](const Stream& stream, uint32_t seed) {
    const Device& device = stream.device();
    int64_t steps = 0;
    Options options{.max_bytes = bytes, .is_fixed_rate = is_fixed_rate, .steps = 1, .seed = seed};
    const double first_call_s = timed_compress(device, material(), options).seconds;
    options.steps = 0;
    options.on_progress = [&](const Progress& progress) { return (steps = progress.step) > 0; };
    const auto [set, seconds] = timed_compress(device, material(), options);

    measure::Result result{.samples = {decoded_psnr(material(), set)},
                           .checks = {size_check(set, bytes)},
                           .first_call_s = first_call_s,
                           .note = fmt::format("{} bytes, {} features, {} steps, {:.2f} s",
                                               set.bytes().size(), set.info().features, steps, seconds)};
    if (device.is_gpu()) result.checks.push_back({"seconds", seconds, kMostGpuSeconds});
    return result;
  };
  return {.name = std::move(name), .unit = "dB", .score = score};
}

measure::Benchmark time_to_quality_benchmark(std::string name, MaterialSource material, PeerResult peer,
                                             bool is_fixed_rate) {
  const auto score = [=, material = std::move(material)](const Stream& stream, uint32_t seed) {
    constexpr int64_t kFewestSteps = 25, kMostSteps = 100'000;
    Options options{
        .max_bytes = peer.bytes, .is_fixed_rate = is_fixed_rate, .steps = kFewestSteps, .seed = seed};
    while (options.steps < kMostSteps &&
           decoded_psnr(material(), compress(stream.device(), material(), options)) < peer.psnr)
      options.steps *= 2;

    std::vector<Timed> runs;
    measure::Result result;
    for (int i = 0; i < 2 * measure::kFewestSamples; ++i)
      result.samples.push_back(
          peer.seconds / runs.emplace_back(timed_compress(stream.device(), material(), options)).seconds);
    const TextureSet& set = runs.front().set;
    const double psnr = decoded_psnr(material(), set);
    const auto others =
        std::ranges::count_if(runs, [&](const Timed& run) { return run.set.bytes() != set.bytes(); });
    result.checks = {size_check(set, peer.bytes),
                     {"decibels short", peer.psnr - psnr, 0},
                     {"files that differ", static_cast<double>(others), 0}};
    result.note = fmt::format("{:.2f} dB after {} steps, in {:.1f} ms", psnr, options.steps,
                              1e3 * peer.seconds / measure::median(result.samples));
    return result;
  };
  return {.name = std::move(name), .unit = "x faster", .score = score};
}

}  // namespace warpfuse::texture
