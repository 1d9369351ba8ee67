#include "field/bench/benchmarks.h"

#include <fmt/core.h>

#include "field/bench/workloads.h"
#include "field/layout.h"

namespace warpfuse::field {
namespace {

constexpr int kSmallestLog2Batch = 14;
constexpr int kLargestLog2Batch = 21;
constexpr int kPortableLog2Batch = 18;
constexpr int kCpuLog2Batch = 16;
constexpr int kCpuPeakThreads = 2;

/// The network's multiplications and additions for one sample, without padding. Training adds each layer's
/// weight gradient and, except in the first layer, its input gradient.
double dense_flops(const ModelLayout& layout, bool is_training) {
  double flops = 0;
  for (size_t i = 0; i < layout.layers.size(); ++i) {
    const int inputs = i == 0 ? layout.encoding.n_features : layout.layers[i].cols;
    const int outputs = i + 1 == layout.layers.size() ? layout.n_outputs : layout.layers[i].rows;
    const int products = !is_training ? 1 : i == 0 ? 2 : 3;
    flops += 2.0 * inputs * outputs * products;
  }
  return flops;
}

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

void register_benchmarks(measure::Registry& registry, const NamedModel& model) {
  const ModelLayout layout(model.config, model.n_inputs, model.n_outputs);
  for (const bool is_training : {true, false}) {
    const std::string stem = fmt::format("field/{}/{}", model.name, is_training ? "train" : "infer");
    const auto at_batch = [&](int log2_batch, std::string_view path) {
      const int64_t batch = int64_t{1} << log2_batch;
      const auto make = is_training ? make_training_workload : make_inference_workload;
      return measure::Benchmark{
          .name = fmt::format("{}/2^{}{}", stem, log2_batch, path),
          .unit = "Msamples/s",
          .work_per_call = static_cast<double>(batch) / 1e6,
          .prepare = [=](const Stream& stream, uint32_t seed) { return make(stream, model, batch, seed); }};
    };
    for (int log2_batch = kSmallestLog2Batch; log2_batch <= kLargestLog2Batch; ++log2_batch) {
      registry.add(at_batch(log2_batch, ""));
    }
    registry.add(at_batch(kPortableLog2Batch, "/sm_86"));
    registry.add(at_batch(kCpuLog2Batch, "/cpu"));

    // A grid's time goes to memory, so its share of the arithmetic peak would say nothing.
    if (layout.encoding.n_params > 0) continue;
    registry.add({.name = stem + "/cpu",
                  .unit = measure::kShareOfCpuPeak,
                  .work_per_call = dense_flops(layout, is_training) * (1 << kCpuLog2Batch),
                  .prepare = at_batch(kCpuLog2Batch, "").prepare,
                  .threads = kCpuPeakThreads});
  }
}

}  // namespace warpfuse::field
