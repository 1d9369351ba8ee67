#include "measure/cache_sweep.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/os.h"
#include "measure/gpu_instruments.h"
#include "runtime/cpu.h"
#include "warpfuse/base/portable.h"

namespace warpfuse::measure {
namespace {

constexpr int64_t kMiB = 1 << 20;

int64_t sweep_bytes(const Device& device) {
  // A server reports the cache of all its cores, of which a few threads can use only part.
  const int64_t cache_bytes =
      device.is_gpu() ? l2_bytes(device) : std::clamp(os::largest_cache_bytes(), 16 * kMiB, 128 * kMiB);
  return round_up(3 * cache_bytes, kMiB);
}

void read_on_cpu(int threads, std::span<const uint64_t> words) {
  constexpr int64_t kPieceWords = kMiB / sizeof(uint64_t);
  cpu::parallel_for(threads, std::ssize(words) / kPieceWords, [&](int64_t index, int /*worker*/) {
    const auto piece = words.subspan(index * kPieceWords, kPieceWords);
    [[maybe_unused]] const volatile uint64_t kept = std::reduce(piece.begin(), piece.end());
  });
}

}  // namespace

CacheSweep::CacheSweep(const Stream& stream, int64_t least_bytes)
    : data_(stream.device(),
            std::max(sweep_bytes(stream.device()), round_up(least_bytes, kMiB)) / int64_t{sizeof(uint64_t)},
            "a sweep of the cache") {
  data_.zero(stream);
  const std::span<uint64_t> words(data_.data(), data_.size());
  read_ = stream.device().is_gpu()
              ? make_gpu_reader(stream, words)
              : [threads = stream.device().threads(), words] { read_on_cpu(threads, words); };
}

}  // namespace warpfuse::measure
