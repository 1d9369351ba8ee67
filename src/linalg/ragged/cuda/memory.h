// Device memory for ragged batches.
#pragma once

#include "linalg/ragged/cuda/kernels/layout.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::ragged {

/// What describes a batch. Its owner fills it in, usually with a kernel.
struct BatchMemory {
  BatchMemory(const Device& device, int most_images, int most_rows)
      : counts(device, 1, "a batch"),
        images(device, most_images, "a batch"),
        points(device, most_rows, "a batch"),
        slab_bytes(int64_t{kRowsBefore + round_up(most_rows, 8) + kRowsAfter} * kRowBytes) {}

  Batch batch() const { return {counts.data(), images.data(), points.data(), slab_bytes}; }

  Buffer<Counts> counts;
  Buffer<Image> images;
  Buffer<Point> points;
  int64_t slab_bytes;
};

struct TensorMemory {
  /// It starts as zeros, so that the rows which kernels read to no effect are at least defined.
  TensorMemory(const Stream& stream, const Batch& batch, int slabs)
      : bytes(stream.device(), slabs * batch.slab_bytes, "a batch's activations") {
    bytes.zero(stream);
  }

  char* first_row() const { return bytes.data() + int64_t{kRowsBefore} * kRowBytes; }

  Buffer<char> bytes;
};

}  // namespace warpfuse::ragged
