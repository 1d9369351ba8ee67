#include "field/bench/benchmarks.h"

#include <fmt/core.h>

#include "field/bench/ceilings.h"
#include "field/bench/workloads.h"

namespace warpfuse::field {
namespace {

constexpr int kSmallestLog2Batch = 14;
constexpr int kLargestLog2Batch = 21;
constexpr int kPortableLog2Batch = 18;
constexpr int kCpuLog2Batch = 16;
constexpr int kCpuPeakThreads = 2;

}  // namespace

// The first three are tiny-cuda-nn's config_oneblob.json, at two widths, and config_hash.json.
std::vector<NamedModel> standard_models() {
  const AdamConfig blob_adam{.learning_rate = 1e-2F, .beta2 = 0.99F};
  const AdamConfig grid_adam{.learning_rate = 1e-2F, .beta2 = 0.99F, .epsilon = 1e-15F, .l2_reg = 1e-6F};
  const GridConfig image_grid{.log2_hashmap_size = 15, .per_level_scale = 1.5F};
  const GridConfig nerf_grid{.log2_hashmap_size = 19, .per_level_scale = 1.4473F};
  return {{"oneblob64", {OneBlobConfig{64}, {64, 5}, Loss::kRelativeL2, {blob_adam}}, 2, 3},
          {"oneblob128", {OneBlobConfig{64}, {128, 5}, Loss::kRelativeL2, {blob_adam}}, 2, 3},
          {"hash", {image_grid, {64, 2}, Loss::kRelativeL2, {grid_adam}}, 2, 3},
          {"nerf", {nerf_grid, {64, 2}, Loss::kRelativeL2, {grid_adam}}, 3, 4}};
}

measure::Benchmark field_benchmark(std::string_view group, const NamedModel& model, bool is_training,
                                   int log2_batch) {
  const int64_t batch = int64_t{1} << log2_batch;
  const auto make = is_training ? make_training_workload : make_inference_workload;
  return {
      .name = fmt::format("{}/{}/{}/2^{}", group, model.name, is_training ? "train" : "infer", log2_batch),
      .unit = "Msamples/s",
      .work_per_call = static_cast<double>(batch) / 1e6,
      .prepare = [=](const Stream& stream, uint32_t seed) { return make(stream, model, batch, seed); }};
}

void register_benchmarks(measure::Registry& registry, const NamedModel& model) {
  const ModelLayout layout(model.config, model.n_inputs, model.n_outputs);
  for (const bool is_training : {true, false}) {
    const auto at_batch = [&](int log2_batch, std::string_view path) {
      measure::Benchmark benchmark = field_benchmark("field", model, is_training, log2_batch);
      benchmark.name += path;
      return benchmark;
    };
    for (int log2_batch = kSmallestLog2Batch; log2_batch <= kLargestLog2Batch; ++log2_batch) {
      registry.add(at_batch(log2_batch, ""));
    }
    registry.add(at_batch(kPortableLog2Batch, "/sm_86"));
    registry.add(at_batch(kCpuLog2Batch, "/cpu"));

    // A grid's time goes to memory, so its share of the arithmetic peak would say nothing.
    if (layout.encoding.n_params > 0) continue;
    registry.add({.name = fmt::format("field/{}/{}/cpu", model.name, is_training ? "train" : "infer"),
                  .unit = measure::kShareOfCpuPeak,
                  .work_per_call = dense_flops(layout, is_training) * (1 << kCpuLog2Batch),
                  .prepare = at_batch(kCpuLog2Batch, "").prepare,
                  .threads = kCpuPeakThreads});
  }
}

}  // namespace warpfuse::field
