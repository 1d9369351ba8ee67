#include "measure/gpu_instruments.h"

#include <fmt/core.h>

#include <algorithm>

#include "measure/cuda/probe_programs.h"
#include "measure/statistics.h"
#include "runtime/cuda/event.h"
#include "runtime/cuda/nvml.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::measure {
namespace {

/// Finds the mean clock that the SMs ran at between two points of a stream. NVML's figure can be many
/// milliseconds old, and a clock changes as soon as its load does.
class CycleCounter {
 public:
  explicit CycleCounter(const Device& device)
      : kernel_(device.gpu().load(probe_program("mark_clocks"))),
        blocks_(device.gpu().info().sm_count),
        marks_(device, 2 * blocks_, "counts of cycles") {}

  void start(const Stream& stream) const { kernel_.launch(stream, blocks_, 1, marks_.data()); }
  void stop(const Stream& stream) const { kernel_.launch(stream, blocks_, 1, marks_.data() + blocks_); }

  /// Waits for the stream. Each SM counts from its own zero, and no block is promised any particular one.
  std::optional<double> mhz(const Stream& stream) const {
    const std::vector<ClockMark> marks = marks_.download(stream);
    const std::span stops = std::span(marks).last(blocks_);
    std::vector<double> rates;
    for (const ClockMark& start : std::span(marks).first(blocks_)) {
      const auto stop = std::ranges::find(stops, start.sm, &ClockMark::sm);
      if (stop == stops.end()) continue;
      rates.push_back(1e3 * static_cast<double>(stop->cycles - start.cycles) /
                      static_cast<double>(stop->nanoseconds - start.nanoseconds));
    }
    return rates.empty() ? std::nullopt : std::optional(median(rates));
  }

 private:
  cuda::Kernel kernel_;
  int64_t blocks_;
  Buffer<ClockMark> marks_;
};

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
    cycles_.start(stream_);
    start_.record(stream_);
    for (int64_t i = 0; i < calls; ++i) call();
    stop_.record(stream_);
    cycles_.stop(stream_);
    // The sensors are read while the GPU still works.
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
