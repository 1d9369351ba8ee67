#include "linalg/bench/benchmarks.h"

#include <fmt/core.h>

#include <random>

#include "linalg/bench/case_names.h"
#include "linalg/bench/trial.h"

namespace warpfuse::linalg {
namespace {

using Kind = measure::Aggregate::Kind;

/// A transformer's layer, squares that do and do not fill their waves, ragged edges, and long and thin ones.
std::vector<std::string> standard_shapes() {
  std::vector<std::string> names;
  for (const char* shape : {"3072x2048x768", "1024x1024x1024", "2048x2048x2048", "2176x2176x2176",
                            "4096x4096x4096", "8192x8192x8192", "3000x2000x760", "262144x128x128",
                            "128x128x262144", "16x4096x4096", "5776x384x192"}) {
    for (const char* layout : {"", "/row-b"}) names.push_back(fmt::format("gemm/f16/{}{}", shape, layout));
  }
  return names;
}

/// The same on every platform, which the standard's distributions are not.
std::vector<std::string> random_shapes(unsigned multiple) {
  constexpr int kCount = 30;
  constexpr unsigned kShortest = 64;
  constexpr unsigned kLongest = 8192;
  std::mt19937 random(multiple);
  const auto side = [&] { return kShortest + random() % ((kLongest - kShortest) / multiple + 1) * multiple; };
  std::vector<std::string> names(kCount);
  for (std::string& name : names) {
    const std::array sides = {side(), side(), side()};
    name = fmt::format("gemm/f16/{}x{}x{}/untuned", sides[0], sides[1], sides[2]);
  }
  return names;
}

std::optional<measure::Benchmark> benchmark_named(const std::string& name,
                                                  const measure::Demand& half_tensor_cores) {
  const std::optional<NamedCase> named = case_named(name);
  if (!named) return std::nullopt;
  const Trial trial(named->subject);
  measure::Benchmark benchmark = trial.benchmark(name);
  benchmark.is_untuned = named->is_untuned;
  if (bytes_of(named->subject.a) == 2)
    benchmark.arithmetic = {half_tensor_cores.resource, trial.problem().flops(),
                            half_tensor_cores.measure_rate};
  if (trial.problem().convolution) return benchmark;
  benchmark.opponent.value().is_the_unit = true;
  if (measure::code_path(name) == "cpu") {
    benchmark.unit = measure::kShareOfCpuPeak;
    benchmark.work_per_call = trial.problem().flops();
  }
  return benchmark;
}

}  // namespace

void register_benchmarks(measure::Registry& registry, const measure::Demand& half_tensor_cores) {
  const auto named = [=](const std::string& name) { return benchmark_named(name, half_tensor_cores); };
  const auto list = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) registry.add(named(name).value());
    return names;
  };
  registry.add_family(named);

  registry.add_aggregate({"gemm/f16/geomean", Kind::kGeometricMean, list(standard_shapes())});
  registry.add_aggregate({"gemm/f16/worst", Kind::kWorst, standard_shapes()});
  list({"gemm/f16-bias-relu/3072x2048x768", "gemm/f16/3072x2048x768/sm_80", "gemm/f32/1024x1024x1024/cpu"});
  for (const char* type : {"bf16", "e4m3", "s8", "tf32", "3xtf32", "f32"})
    list({fmt::format("gemm/{}/4096x4096x4096", type)});
  registry.add_aggregate({"gemm/f16/untuned-geomean", Kind::kGeometricMean, list(random_shapes(1))});
  registry.add_aggregate({"gemm/f16/untuned-aligned-geomean", Kind::kGeometricMean, list(random_shapes(8))});
  for (const int channels : {256, 192, 96}) {
    for (const int batch : {1, 8, 16, 48, 128, 256})
      list({fmt::format("conv/f16/19x19x{}/{}", channels, batch)});
  }
}

}  // namespace warpfuse::linalg
