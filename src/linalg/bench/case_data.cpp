#include "linalg/bench/case_data.h"

#include <algorithm>
#include <random>

#include "linalg/number_types.h"
#include "runtime/cpu.h"

namespace warpfuse::linalg {
namespace {

// Each has its own generator, so that the numbers do not depend on the count of threads.
constexpr int64_t kChunkElements = 1 << 18;

std::vector<std::byte> random_array(const Extent& extent, uint32_t seed, int role) {
  std::vector<std::byte> bytes(extent.bytes());
  const double largest = is_integer(extent.type) ? 127 : 1;
  cpu::parallel_for(cpu::available_threads(), ceil_div(extent.elements, kChunkElements),
                    [&](int64_t chunk, int /*worker*/) {
                      std::seed_seq seeds = {int64_t{seed}, int64_t{role}, chunk};
                      std::mt19937 random(seeds);
                      const int64_t end = std::min(extent.elements, (chunk + 1) * kChunkElements);
                      with_format(extent.type, [&]<class Format>(Format /*format*/) {
                        auto* elements = reinterpret_cast<typename Format::Stored*>(bytes.data());
                        for (int64_t i = chunk * kChunkElements; i < end; ++i)
                          elements[i] = Format::encode(largest * 0x1p-31 * static_cast<int32_t>(random()));
                      });
                    });
  return bytes;
}

}  // namespace

HostArrays random_arrays(const Case& subject, uint32_t seed) {
  const ByRole<Extent> extents = extents_of(subject);
  HostArrays arrays;
  for (const Role role : {kA, kB, kC, kBiases}) arrays[role] = random_array(extents[role], seed, role);
  return arrays;
}

DeviceArrays::DeviceArrays(const Stream& stream, const Case& subject, const HostArrays& host) {
  const ByRole<Extent> extents = extents_of(subject);
  ByRole<void*> memory = {};
  for (int role = 0; role < kRoleCount; ++role) {
    if (extents[role].elements == 0) continue;
    buffers[role] = RawBuffer(stream.device(), extents[role].bytes(), 1, "a benchmark's arrays");
    if (role != kD) buffers[role].upload(stream, host[role]);
    memory[role] = buffers[role].data();
  }
  arguments = arguments_of(subject, memory);
}

}  // namespace warpfuse::linalg
