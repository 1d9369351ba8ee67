#include "field/bench/benchmarks.h"

#include <fmt/core.h>

#include <bit>
#include <memory>

#include "field/bench/ceilings.h"
#include "field/bench/workloads.h"
#include "field/tuning.h"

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
                                   int64_t batch) {
  const auto layout = std::make_shared<const ModelLayout>(model.config, model.n_inputs, model.n_outputs);
  const auto make = is_training ? make_training_workload : make_inference_workload;
  const auto bits = static_cast<uint64_t>(batch);
  measure::Benchmark benchmark{
      .name = fmt::format(
          "{}/{}/{}/{}", group, model.name, is_training ? "train" : "infer",
          std::has_single_bit(bits) ? fmt::format("2^{}", std::countr_zero(bits)) : std::to_string(batch)),
      .unit = "Msamples/s",
      .work_per_call = static_cast<double>(batch) / 1e6,
      .prepare = [=](const Stream& stream, uint32_t seed) { return make(stream, model, batch, seed); },
      .search_space =
          [=](const Device& device) {
            const auto loss = is_training ? std::optional(model.config.loss) : std::nullopt;
            return search_space(device, *layout, model.method, loss, batch);
          }};
  declare_demands(benchmark, *layout, model.config.optimizer, is_training, batch);
  return benchmark;
}

void register_benchmarks(measure::Registry& registry, const NamedModel& model) {
  const ModelLayout layout(model.config, model.n_inputs, model.n_outputs);
  for (const bool is_training : {true, false}) {
    const auto at_batch = [&](int log2_batch, std::string_view path) {
      measure::Benchmark benchmark = field_benchmark("field", model, is_training, int64_t{1} << log2_batch);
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
    measure::Benchmark share = at_batch(kCpuLog2Batch, "");
    share.name = fmt::format("field/{}/{}/cpu", model.name, is_training ? "train" : "infer");
    share.unit = measure::kShareOfCpuPeak;
    share.work_per_call = share.arithmetic.amount;
    share.threads = kCpuPeakThreads;
    registry.add(share);
  }
}

void register_benchmarks(measure::Registry& registry, const NamedModel& model, int64_t batch) {
  for (const bool is_training : {true, false}) {
    measure::Benchmark benchmark = field_benchmark("field", model, is_training, batch);
    registry.add(benchmark);
    benchmark.name += "/cpu";
    registry.add(benchmark);
  }
}

}  // namespace warpfuse::field
