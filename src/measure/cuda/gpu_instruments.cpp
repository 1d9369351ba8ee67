#include "measure/gpu_instruments.h"

#include <fmt/core.h>

#include "measure/cuda/probe_programs.h"
#include "runtime/cuda/event.h"
#include "runtime/cuda/nvml.h"

namespace warpfuse::measure {
namespace {

// Some 30,000 cycles: enough to tell the clock to 0.2%, and too few for it to change.
constexpr long long kCountingNs = 20'000;

class GpuTimer final : public Timer {
 public:
  explicit GpuTimer(const Stream& stream)
      : stream_(stream),
        start_(stream.device()),
        stop_(stream.device()),
        cycles_(stream.device()),
        sensors_(stream.device().gpu().info().pci_bus_id) {}

  void wait() override { stream_.synchronize(); }

  Sample time(int64_t calls, const Call& call) override {
    const double start_s = now_s();
    start_.record(stream_);
    for (int64_t i = 0; i < calls; ++i) call();
    stop_.record(stream_);
    cycles_.queue(stream_, kCountingNs);
    // The sensors are read while the GPU still works, and the clock straight after.
    Reading reading{.at_s = start_s,
                    .temperature_c = sensors_.temperature_c(),
                    .power_w = sensors_.power_w(),
                    .throttled_by = sensors_.throttle_reasons()};
    reading.sm_mhz = cycles_.mhz(stream_);
    return {stop_.seconds_since(start_) / static_cast<double>(calls), std::move(reading)};
  }

 private:
  Stream stream_;
  cuda::Event start_;
  cuda::Event stop_;
  CycleCounter cycles_;
  cuda::Sensors sensors_;
};

}  // namespace

std::unique_ptr<Timer> make_gpu_timer(const Stream& stream) { return std::make_unique<GpuTimer>(stream); }

Call make_gpu_reader(const Stream& stream, std::span<uint64_t> zeros) {
  return [=, kernel = stream.device().gpu().load(probe_program("read_zeros"))] {
    kernel.launch(stream, static_cast<int64_t>(zeros.size_bytes()) / kReadBlockBytes, kReadThreads,
                  zeros.data());
  };
}

int64_t l2_bytes(const Device& device) { return device.gpu().info().l2_bytes; }

std::vector<Fact> gpu_facts(const Device& device) {
  const cuda::Gpu& gpu = device.gpu();
  std::vector<Fact> facts = {{"compiler", gpu.cubin_source().description()},
                             {"code path", fmt::format("sm_{}", gpu.arch().sm)},
                             {"l2", fmt::format("{} MiB", gpu.info().l2_bytes >> 20)}};
  if (const auto version = cuda::Sensors::driver_version()) facts.push_back({"driver version", *version});
  if (const auto watts = cuda::Sensors(gpu.info().pci_bus_id).power_limit_w())
    facts.push_back({"power limit", fmt::format("{:.0f} W", *watts)});
  return facts;
}

}  // namespace warpfuse::measure
