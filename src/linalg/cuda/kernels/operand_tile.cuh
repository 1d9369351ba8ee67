// One operand's tiles without TMA: how they lie in shared memory, and how all threads bring them there.
#pragma once

#include "linalg/cuda/kernels/schedule.cuh"
#include "linalg/cuda/kernels/swizzle.cuh"

namespace warpfuse::linalg {

/// A stage has the operand's lines as they are in global memory: one for each of its `Rows` if it is
/// k-major, and otherwise one for each k. Long lines are cut into panels.
template <KernelShape Shape, int Rows, bool KMajor>
struct OperandTile {
  static constexpr bool kIsKMajor = KMajor;
  static constexpr int kElementBytes = bytes_of(Shape.a_type);
  static constexpr int kLines = KMajor ? Rows : Shape.tile_k;
  static constexpr int kLengthBytes = KMajor ? Shape.step_bytes() : Rows * kElementBytes;
  static constexpr int kWidthBytes = line_bytes(kLengthBytes);
  /// A warp that reads from one line at a time meets no conflicts.
  static constexpr bool kIsSwizzled = KMajor || Shape.engine != Engine::kFma;

  static WARPFUSE_INLINE uint32_t offset(uint32_t line, uint32_t byte) {
    if constexpr (!kIsSwizzled) return line * kLengthBytes + byte;
    return swizzled<kWidthBytes>((byte / kWidthBytes * kLines + line) * kWidthBytes + byte % kWidthBytes);
  }

  /// From an `address` in the tile, by a multiple of 8 lines, and by bytes that have no bit in common with
  /// those that it stands for. That costs one instruction at the most.
  static WARPFUSE_INLINE uint32_t moved(uint32_t address, int lines, int bytes) {
    if constexpr (!kIsSwizzled) return address + offset(lines, bytes);
    return (address ^ bytes % kWidthBytes) + (bytes / kWidthBytes * kLines + lines) * kWidthBytes;
  }
};

/// A thread's chunks of a tile, which are at the same place in evenly spaced lines. Turing has no cp.async,
/// so there they wait in registers from start() to finish().
template <class Tile, int Threads>
class Chunks {
 public:
  static constexpr int kPerLine = Tile::kLengthBytes / kChunkBytes;
  static constexpr int kLineStep = Threads / kPerLine;
  static constexpr int kCount = Tile::kLines / kLineStep;
  static_assert(Threads % kPerLine == 0 && Tile::kLines % kLineStep == 0);

  static WARPFUSE_INLINE int line(int chunk) { return threadIdx.x / kPerLine + chunk * kLineStep; }
  /// In its line.
  static WARPFUSE_INLINE int element() {
    return threadIdx.x % kPerLine * (kChunkBytes / Tile::kElementBytes);
  }

  /// Unless `is_inside`, nothing is read and the chunk is zeros.
  WARPFUSE_INLINE void start(int chunk, uint32_t stage, char* from, bool is_inside) {
#if WARPFUSE_ARCH >= 80
    start_chunk_copy(place(chunk, stage), from, is_inside);
#else
    held_[chunk] = is_inside ? global_as<uint4>(from) : uint4{};
#endif
  }

  WARPFUSE_INLINE void finish(uint32_t stage) const {
#if WARPFUSE_ARCH < 80
#pragma unroll
    for (int chunk = 0; chunk < kCount; ++chunk) shared_as<uint4>(place(chunk, stage)) = held_[chunk];
#endif
  }

 private:
  static WARPFUSE_INLINE uint32_t place(int chunk, uint32_t stage) {
    constexpr int kPeriod = kLineStep < 8 ? 8 / kLineStep : 1;
    return Tile::moved(stage + Tile::offset(line(chunk % kPeriod), element() * Tile::kElementBytes),
                       chunk / kPeriod * kPeriod * kLineStep, 0);
  }

#if WARPFUSE_ARCH < 80
  uint4 held_[kCount];
#endif
};

/// Of a matrix whose lines are whole, aligned chunks. A convolution has one for each tap of B, and by
/// position for each pixel of A.
template <KernelShape Shape, class Tile, bool IsA>
class MatrixLoader : public Chunks<Tile, Shape.threads()> {
  using Own = Chunks<Tile, Shape.threads()>;

 public:
  WARPFUSE_INLINE MatrixLoader(const ProductArguments& arguments, const Matrices& matrices, int batch,
                               int row, int rows)
      : patches_(arguments.patches),
        matrices_(matrices),
        k_left_(arguments.k - (Tile::kIsKMajor ? Own::element() : Own::line(0))),
        rows_left_(rows - row - (Tile::kIsKMajor ? Own::line(0) : Own::element())),
        first_(matrices.at(Tile::kElementBytes, Shape.gathers ? 0 : batch, rows - rows_left_,
                           arguments.k - k_left_)) {}

  /// Unless `is_wanted`, the stage gets zeros. That takes no branch, so the copies mix with other work.
  WARPFUSE_INLINE void start(uint32_t stage, const Cursor<Shape>& cursor, bool is_wanted) {
    const int64_t pitch =
        (Tile::kIsKMajor ? matrices_.row_stride : matrices_.col_stride) * Tile::kElementBytes;
    const int matrix = IsA && Shape.gathers ? cursor.pixel(patches_) : cursor.tap;
    char* from = first_ + cursor.k * (Tile::kIsKMajor ? Tile::kElementBytes : pitch) +
                 matrix * matrices_.batch_stride * Tile::kElementBytes;
    const int k_left = is_wanted ? k_left_ - cursor.k : 0;
    const int lines_left = (Tile::kIsKMajor ? k_left : rows_left_) <= 0 ? 0
                           : Tile::kIsKMajor                            ? rows_left_
                                                                        : k_left;
#pragma unroll
    for (int chunk = 0; chunk < Own::kCount; ++chunk, from += Own::kLineStep * pitch)
      Own::start(chunk, stage, from, chunk * Own::kLineStep < lines_left);
  }

 private:
  const Patches& patches_;
  const Matrices& matrices_;
  int k_left_;
  int rows_left_;
  char* first_;
};

/// Of patches whose pixels are whole, aligned chunks.
template <KernelShape Shape, class Tile>
class PatchLoader : public Chunks<Tile, Shape.threads()> {
  using Own = Chunks<Tile, Shape.threads()>;

 public:
  WARPFUSE_INLINE PatchLoader(const ProductArguments& arguments, const Matrices& /*images*/, int batch,
                              int row, int rows)
      : arguments_(arguments) {
    const Patches& patches = arguments.patches;
#pragma unroll
    for (int chunk = 0; chunk < Own::kCount; ++chunk) {
      const auto [image, top, left] =
          corner_of<uint32_t>(patches, batch * rows + min(row + Own::line(chunk), rows - 1));
      corners_[chunk] = {opaque(image * static_cast<uint32_t>(patches.image_pitch) + offset_of(top, left)),
                         top, left};
    }
  }

  WARPFUSE_INLINE void start(uint32_t stage, const Cursor<Shape>& cursor, bool is_wanted) {
    const Patches& patches = arguments_.patches;
    const int channel = cursor.k + Own::element();
    const int down = cursor.tap_y * patches.y.dilation, across = cursor.tap_x * patches.x.dilation;
    const uint32_t beyond = offset_of(down, across) + channel;
#pragma unroll
    for (int chunk = 0; chunk < Own::kCount; ++chunk) {
      const auto [offset, top, left] = corners_[chunk];
      Own::start(chunk, stage, arguments_.a.data + uint64_t{offset + beyond} * Tile::kElementBytes,
                 is_wanted && channel < arguments_.k && patches.y.holds(top + down) &&
                     patches.x.holds(left + across));
    }
  }

 private:
  struct Corner {
    uint32_t offset;
    int top;
    int left;
  };

  /// The host has seen to it that offsets fit 32 bits. Those in the padding wrap around.
  WARPFUSE_INLINE uint32_t offset_of(int y, int x) const {
    const Patches& patches = arguments_.patches;
    return y * static_cast<uint32_t>(patches.y.pitch) + x * static_cast<uint32_t>(patches.x.pitch);
  }

  const ProductArguments& arguments_;
  Corner corners_[Own::kCount];
};

}  // namespace warpfuse::linalg
