// Arrays on a device that the host never reads again.
#pragma once

#include "warpfuse/runtime/buffer.h"

namespace warpfuse::spike {

/// Owns them. `purpose` is for the error when memory runs out.
class Tables {
 public:
  explicit Tables(Stream stream) : stream_(std::move(stream)) {}

  template <class T>
  T* zeros(int64_t count, std::string_view purpose) {
    RawBuffer& buffer = buffers_.emplace_back(stream_.device(), count, sizeof(T), purpose);
    buffer.zero(stream_);
    return static_cast<T*>(buffer.data());
  }

  template <class T>
  T* copy_of(const std::vector<T>& values, std::string_view purpose) {
    RawBuffer& buffer = buffers_.emplace_back(stream_.device(), std::ssize(values), sizeof(T), purpose);
    buffer.upload(stream_, std::as_bytes(std::span(values)));
    return static_cast<T*>(buffer.data());
  }

 private:
  Stream stream_;
  std::vector<RawBuffer> buffers_;
};

}  // namespace warpfuse::spike
