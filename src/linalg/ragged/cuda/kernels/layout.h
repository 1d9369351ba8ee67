// A ragged batch: small images of any sizes, with their points back to back and no padding between them. The
// host reads this too.
//
// A tensor has a row of fp16 channels for each point, and is cut into slabs of 32 channels. The four octets
// of a slab's row are swizzled in global memory as tensor cores want them in shared memory. So any run of
// rows loads as plain bytes, and a warp's results leave its registers as 512 consecutive ones.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::ragged {

inline constexpr int kSlabChannels = 32;
inline constexpr int kOctetBytes = 16;
inline constexpr int kRowBytes = 4 * kOctetBytes;

/// Kernels work on whole tiles and their halos, so they read this many rows before a tensor's first, and read
/// and write so many after its last. What is there has no effect.
inline constexpr int kRowsBefore = 64;
inline constexpr int kRowsAfter = 320;

/// Of an octet in a slab.
WARPFUSE_INLINE constexpr int octet_offset(int row, int octet) {
  return row * kRowBytes + ((octet ^ row >> 1) & 3) * kOctetBytes;
}

/// What a row stands for. Rows past the batch's end count as all zeros, and so belong to no image.
struct Point {
  uint32_t x : 5;
  uint32_t y : 5;
  uint32_t width : 5;
  uint32_t height : 5;
  uint32_t image : 12;
};

inline constexpr int kMaxImageSide = 31;
inline constexpr int kMaxImages = 4096;

struct alignas(8) Counts {
  int images;
  int rows;
};

struct alignas(8) Image {
  int first_row;
  int rows;
};

/// Kernels find a batch's sizes in device memory, so that one recorded graph serves many batches. They read
/// them while earlier kernels still run: the kernel after the one that writes them must not start early.
struct Batch {
  Counts* counts;
  Image* images;
  Point* points;
  /// From one slab of a tensor to the next.
  int64_t slab_bytes;

  /// `octet` counts through all slabs.
  WARPFUSE_INLINE int64_t offset(int row, int octet) const {
    return octet / 4 * slab_bytes + octet_offset(row, octet);
  }
};

}  // namespace warpfuse::ragged
