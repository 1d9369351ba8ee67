// How a problem's operands reach a GPU's main kernel, whatever its tiling. Needs no GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "linalg/cuda/coverage.h"
#include "linalg/cuda/kernels/shape.h"
#include "linalg/problem.h"
#include "runtime/cuda/arch.h"
#include "runtime/cuda/program.h"

namespace warpfuse::linalg {

/// Of the workspace, for the sums of a tiling's splits. The rest is for packed operands.
inline constexpr int64_t kMaxSplitBytes = kMaxWorkspaceBytes / 4;

struct Sizes {
  int64_t batch;
  int64_t m;
  int64_t n;
  int64_t k;
};

enum class Side { kA, kB };

struct Feed {
  /// It is first copied to the workspace.
  bool is_packed;
  /// As the main kernel gets it.
  bool is_k_major;
};

/// An operand's copy in the workspace.
struct Packing {
  int64_t batch = 0;
  int64_t lines = 0;
  int64_t length = 0;
  /// Of one run of a line.
  int64_t chunks = 0;
  int runs = 1;

  int64_t line_bytes() const { return runs * chunks * kChunkBytes; }
  /// Which leaves what follows aligned to whole cache lines.
  int64_t bytes() const { return round_up<int64_t>(batch * lines * line_bytes(), kLineBytes); }
};

/// Another part's code in place of the usual epilogue. The problem's terms are its to read or write.
struct CustomEpilogue {
  std::string header;
  /// Has the members of a Finisher.
  std::string type;
  /// Those of the header and of the main kernels.
  std::span<const cuda::SourceFile> files;
};

struct Route {
  /// Throws DeviceError if such a GPU cannot multiply the problem's inputs.
  Route(const cuda::Arch& arch, const Problem& problem, std::optional<CustomEpilogue> custom_epilogue = {});

  /// The same convolution as kernels/positions.h has it, if that is possible and leaves taps out.
  std::optional<Route> by_position() const;

  const Feed& feed(Side side) const { return side == Side::kA ? a : b; }
  const Layout& layout(Side side) const { return side == Side::kA ? problem.a : problem.b; }
  /// Of a convolution.
  const Patches& patches(Side side) const;
  Sizes whole() const { return {problem.batch, problem.m, problem.n, problem.k}; }

  /// For so much of the problem. It is empty if the operand is not packed.
  Packing packing(Side side, const Sizes& sizes) const;
  /// The main kernel's ProductArguments::k for so much of the problem's, and the steps that it takes: by
  /// position, at the one with the fewest.
  int64_t kernel_k(int64_t k) const;
  int64_t steps(int64_t k, int tile_k) const;
  /// Of one split's sums, whose rows are whole chunks.
  static int64_t sums_bytes(const Sizes& sizes);

  /// The most that goes through the kernels at once, so that it fits the workspace and 32-bit indices.
  Sizes piece(int splits) const;

  cuda::Arch arch;
  Problem problem;
  std::optional<CustomEpilogue> custom_epilogue;
  Engine engine;
  /// The main kernel reads a convolution's images itself. Otherwise their patches are packed as a matrix.
  bool gathers = false;
  /// If it gathers by position. `problem` has then been restated.
  std::optional<Coverage> coverage;
  Feed a = {};
  Feed b = {};
  bool adds_steps;
  /// Unless it is split.
  Store store;
};

}  // namespace warpfuse::linalg
