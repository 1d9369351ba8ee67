#include "field/bench/ceilings.h"

#include <algorithm>
#include <cmath>

#include "field/cuda/kernels/ceilings.h"
#include "field/cuda/programs.h"
#include "field/formulas/activation.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {
namespace {

/// For each hidden neuron of a sample, in the forward pass and in the backward pass.
int special_functions(Activation activation, bool is_training) {
  using enum Activation;
  if (is_piecewise_linear(activation)) return 0;
  const bool slope_needs_one = activation == kSine || activation == kSoftplus || activation == kSquareplus;
  return (activation == kSoftplus ? 2 : 1) + (is_training && slope_needs_one ? 1 : 0);
}

template <class Launch>
double shortest_seconds(const Stream& stream, const Launch& launch) {
  constexpr int kTries = 20;
  double shortest = INFINITY;
  for (int i = 0; i < kTries; ++i) shortest = std::min(shortest, stream.time(launch));
  return shortest;
}

}  // namespace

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

std::vector<measure::Ceiling> Ceilings::of(const Stream& stream, const ModelLayout& layout,
                                           bool is_training) {
  const std::string device = stream.device().description();
  if (!rates_.contains(device)) rates_[device] = measure_rates(stream);
  const Rates& rates = rates_[device];
  const NetworkConfig& network = layout.network;
  std::vector<measure::Ceiling> ceilings = {
      {"tensor cores", rates.flops / dense_flops(layout, is_training) / 1e6},
      {"memory", rates.bytes / (4.0 * (layout.encoding.n_inputs + layout.n_outputs)) / 1e6}};
  const int functions =
      special_functions(network.activation, is_training) * network.n_neurons * network.n_hidden_layers;
  if (functions > 0) ceilings.push_back({"special functions", rates.special_functions / functions / 1e6});
  return ceilings;
}

Ceilings::Rates Ceilings::measure_rates(const Stream& stream) {
  // Each takes about a millisecond on an H100, and the bytes are far more than its L2 holds.
  constexpr int kRounds = 1024;
  constexpr int64_t kMemoryBlocks = 1 << 14;
  constexpr int64_t kBytes = kMemoryBlocks * kProbeThreads * kProbeChains * 16;

  cuda::Gpu& gpu = stream.device().gpu();
  const int sm_count = gpu.info().sm_count;
  const Buffer<float> result(stream.device(), 1);
  Buffer<char> data(stream.device(), kBytes, "measuring the memory's bandwidth");
  data.zero(stream);
  const auto seconds = [&](const char* name, int shared_bytes, int64_t blocks, auto argument) {
    const cuda::Kernel kernel = gpu.load(make_program(name, "ceilings.cu", "", shared_bytes));
    return shortest_seconds(stream,
                            [&] { kernel.launch(stream, blocks, kProbeThreads, argument, result.data()); });
  };
  const double thread_rounds = double{kProbeThreads} * sm_count * kRounds;
  return {.flops = thread_rounds * kProbeWidth * kProbeWidth /
                   seconds("use_tensor_cores", kProbeSharedBytes, sm_count, kRounds),
          .bytes = kBytes / seconds("use_memory", 0, kMemoryBlocks, data.data()),
          .special_functions =
              8 * thread_rounds * kProbeChains / seconds("use_special_functions", 0, sm_count, 8 * kRounds)};
}

}  // namespace warpfuse::field
