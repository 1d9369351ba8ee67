#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "warpfuse/runtime/stream.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse {

/// Queues the clearing of memory on the stream's device.
void zero_memory(const Stream& stream, void* data, int64_t bytes);

/// Untyped memory on one device, not initialised. Most code wants Buffer.
class RawBuffer {
 public:
  RawBuffer() = default;
  /// Throws OutOfMemoryError, whose message includes `purpose`.
  RawBuffer(const Device& device, int64_t count, int64_t element_bytes, std::string_view purpose);
  /// Memory that stays the caller's.
  explicit RawBuffer(std::span<std::byte> borrowed);

  void* data() const { return memory_.get(); }
  int64_t size_bytes() const { return memory_ ? size_bytes_ : 0; }

  void zero(const Stream& stream) const { zero_memory(stream, data(), size_bytes()); }
  void upload(const Stream& stream, std::span<const std::byte> source);
  void download(const Stream& stream, std::span<std::byte> destination, int64_t offset_bytes = 0) const;

 private:
  void check_fits(size_t bytes) const;

  std::unique_ptr<void, std::function<void(void*)>> memory_;
  int64_t size_bytes_ = 0;
};

/// An array that owns its memory on one device. Transfers follow the work already
/// queued on `stream`, and are complete on return.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Device& device, int64_t size, std::string_view purpose = "a buffer")
      : raw_(device, size, sizeof(T), purpose) {}
  Buffer(const Stream& stream, std::span<const T> values, std::string_view purpose = "a buffer")
      : Buffer(stream.device(), std::ssize(values), purpose) {
    upload(stream, values);
  }
  /// Stands for the caller's memory, which must outlive the result.
  static Buffer borrow(std::span<T> values) {
    Buffer buffer;
    buffer.raw_ = RawBuffer(std::as_writable_bytes(values));
    return buffer;
  }

  T* data() const { return static_cast<T*>(raw_.data()); }
  int64_t size() const { return raw_.size_bytes() / static_cast<int64_t>(sizeof(T)); }
  /// The whole buffer as a row-major matrix.
  MatrixView<T> matrix(int64_t cols) const { return row_major(data(), size() / cols, cols); }

  /// Queued, unlike the transfers.
  void zero(const Stream& stream) { raw_.zero(stream); }
  void upload(const Stream& stream, std::span<const T> values) { raw_.upload(stream, std::as_bytes(values)); }
  void download(const Stream& stream, std::span<T> values, int64_t first = 0) const {
    raw_.download(stream, std::as_writable_bytes(values), first * static_cast<int64_t>(sizeof(T)));
  }
  std::vector<T> download(const Stream& stream) const {
    std::vector<T> values(size());
    download(stream, values);
    return values;
  }

 private:
  RawBuffer raw_;
};

}  // namespace warpfuse
