#include "warpfuse/runtime/buffer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>

#include "runtime/device_state.h"
#include "warpfuse/base/error.h"

namespace warpfuse {
namespace {

using cuda::address_of;
using cuda::check;
using cuda::driver;
using Scope = cuda::Gpu::Scope;
using Memory = std::unique_ptr<void, std::function<void(void*)>>;

constexpr std::align_val_t kAlignment{256};

/// Rounded up, so that nothing is said to need 0.
double mebibytes(size_t bytes) { return std::ceil(static_cast<double>(bytes) / (1 << 20)); }

Memory allocate_on_host(size_t bytes, std::string_view purpose) {
  void* data = ::operator new(bytes, kAlignment, std::nothrow);
  if (data == nullptr) {
    throw OutOfMemoryError(
        fmt::format("too little memory for {}, which needs {:.0f} MiB; use a smaller model or batch", purpose,
                    mebibytes(bytes)));
  }
  return {data, [](void* owned) { ::operator delete(owned, kAlignment); }};
}

Memory allocate_on_gpu(const Device& device, size_t bytes, std::string_view purpose) {
  const Scope scope(device.gpu());
  cuda::Address address = 0;
  const cuda::Result result = driver().allocate(&address, bytes);
  if (result == cuda::kOutOfMemory) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    driver().get_free_memory(&free_bytes, &total_bytes);
    throw OutOfMemoryError(
        fmt::format("too little GPU memory for {}, which needs {:.0f} MiB: {} has {:.0f} of {:.0f} MiB free; "
                    "use a smaller model or batch, or the CPU",
                    purpose, mebibytes(bytes), device.name(), mebibytes(free_bytes), mebibytes(total_bytes)));
  }
  check(result, "allocating memory");
  return {reinterpret_cast<void*>(address), [device](void* owned) {  // NOLINT(performance-no-int-to-ptr)
            const Scope owner_scope(device.gpu());
            driver().free(address_of(owned));
          }};
}

}  // namespace

void zero_memory(const Stream& stream, void* data, int64_t bytes) {
  if (bytes == 0) return;
  if (stream.device().is_gpu()) {
    const Scope scope(stream.device().gpu());
    check(driver().fill(address_of(data), 0, bytes, stream.native()), "clearing memory");
  } else {
    std::fill_n(static_cast<std::byte*>(data), bytes, std::byte{});
  }
}

RawBuffer::RawBuffer(std::span<std::byte> borrowed)
    : memory_(borrowed.data(), [](void* /*not_ours*/) {}), size_bytes_(std::ssize(borrowed)) {}

RawBuffer::RawBuffer(const Device& device, int64_t count, int64_t element_bytes, std::string_view purpose) {
  if (count < 0 || count > std::numeric_limits<int64_t>::max() / element_bytes) {
    throw ShapeError(fmt::format("{} cannot have {} elements", purpose, count));
  }
  size_bytes_ = count * element_bytes;
  if (size_bytes_ == 0) return;
  if (device.allocator_) {
    const std::shared_ptr<void> owner = (*device.allocator_)(size_bytes_);
    memory_ = {owner.get(), [owner](void* /*goes_with_owner*/) {}};
  } else {
    memory_ = (device.is_gpu() ? allocate_on_gpu(device, size_bytes_, purpose)
                               : allocate_on_host(size_bytes_, purpose));
  }
  ++device.state_->allocation_count;
}

void RawBuffer::check_fits(size_t bytes) const {
  if (bytes > static_cast<size_t>(size_bytes())) {
    throw ShapeError(fmt::format("cannot copy {} bytes to or from a buffer of {}", bytes, size_bytes()));
  }
}

void RawBuffer::upload(const Stream& stream, std::span<const std::byte> source) {
  check_fits(source.size());
  if (stream.device().is_gpu() && !source.empty()) {
    const Scope scope(stream.device().gpu());
    check(driver().upload(address_of(data()), source.data(), source.size(), stream.native()),
          "copying to the GPU");
  } else {
    std::ranges::copy(source, static_cast<std::byte*>(data()));
  }
  stream.synchronize();
}

void RawBuffer::download(const Stream& stream, std::span<std::byte> destination, int64_t offset_bytes) const {
  if (offset_bytes < 0) throw ShapeError(fmt::format("cannot copy from byte {} of a buffer", offset_bytes));
  check_fits(offset_bytes + destination.size());
  if (stream.device().is_gpu() && !destination.empty()) {
    const Scope scope(stream.device().gpu());
    check(driver().download(destination.data(), address_of(data()) + offset_bytes, destination.size(),
                            stream.native()),
          "copying from the GPU");
  } else {
    std::copy_n(static_cast<const std::byte*>(data()) + offset_bytes, destination.size(),
                destination.begin());
  }
  stream.synchronize();
}

}  // namespace warpfuse
