// The kernels of a tiled product, and the text that specialises them. It is made only of numbers and our own
// names. Needs no GPU.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "linalg/cuda/tilings.h"
#include "runtime/cuda/program.h"

namespace warpfuse::linalg {

std::span<const cuda::SourceFile> kernel_files();

struct ProductPrograms {
  /// The tiling has no obstacle.
  ProductPrograms(const Route& route, const Tiling& tiling);

  std::vector<cuda::Program> all() const;

  Sizes piece;
  /// The most splits that one piece of D has, from all pieces of k.
  int64_t parts;
  KernelShape shape;

  std::optional<cuda::Program> pack_a;
  std::optional<cuda::Program> pack_b;
  /// Unless k is 0.
  std::optional<cuda::Program> multiply;
  /// Unless there is just one part.
  std::optional<cuda::Program> add_splits;
};

PackShape pack_shape(const Route& route, Side side);

/// Those that it runs untuned.
std::vector<cuda::Program> product_programs(const cuda::Arch& arch, int sm_count, const Problem& problem);

}  // namespace warpfuse::linalg
