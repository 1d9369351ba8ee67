// A material as training reads it.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "texture/format/description.h"
#include "texture/formulas/training.h"

namespace warpfuse::texture {

/// A vector would clear its memory, and on one thread.
template <class T>
class LargeArray {
 public:
  LargeArray() = default;
  explicit LargeArray(int64_t size) : values_(std::make_unique_for_overwrite<T[]>(size)), size_(size) {}

  T& operator[](int64_t index) const { return values_[index]; }
  std::span<T> span() const { return {values_.get(), static_cast<size_t>(size_)}; }

 private:
  std::unique_ptr<T[]> values_;
  int64_t size_ = 0;
};

struct Targets {
  /// Even, so that a GPU can read two channels at once.
  int stride;
  std::array<TargetScale, kOutputs> scales;
  /// [patch][block][texel][channel]
  LargeArray<uint16_t> levels;

  const uint16_t* of_patch(int patch) const { return &levels[int64_t{patch} * kPatchTexels * stride]; }
  /// Among its patch's, of a texel that is (x, y) from the patch's corner.
  static int texel_index(int x, int y) {
    return (y / kBlockSide * kBlocksAcross + x / kBlockSide) * kBlockTexels + y % kBlockSide * kBlockSide +
           x % kBlockSide;
  }
};

/// Throws ShapeError for a sample that is not finite.
Description describe(const Material& material, int threads);

Targets targets_of(const Material& material, const Description& description, bool discards_masked_texels,
                   int threads);

}  // namespace warpfuse::texture
