// The constants that a product's kernel is compiled for, and what follows from them. The host reads this too.
#pragma once

#include "linalg/operands.h"

namespace warpfuse::linalg {

enum class Engine {
  kWgmma,  ///< Hopper's tensor cores, fed by TMA
  kMma,    ///< any tensor cores
  kFma,    ///< fp32 on the ordinary ones
};

/// How results get from shared memory to D.
enum class Store { kTma, kChunks, kElements };

/// What TMA, cp.async and ldmatrix move at the least.
inline constexpr int kChunkBytes = 16;
/// The longest line that a swizzle covers.
inline constexpr int kLineBytes = 128;
/// Of the results that a warp holds and stores together.
inline constexpr int kStripRows = 16;

/// Of agenda.cuh. With all barriers it fits the one KiB of a Hopper block's 227 that stages leave over.
inline constexpr int kAgendaPages = 2;
inline constexpr int kPageTasks = 6;
inline constexpr int kAppointmentBytes = 64;
inline constexpr int kAgendaBytes = kAgendaPages * (kPageTasks * kAppointmentBytes + 2 * sizeof(uint64_t));

/// The longest line, of a power of two bytes, that `bytes` can be cut into.
WARPFUSE_INLINE constexpr int line_bytes(int bytes) {
  return bytes % kLineBytes == 0 ? kLineBytes : bytes & -bytes;
}

/// How generated text gives a value of any enum.
struct Enumerator {
  int value;

  template <class Enum>
  WARPFUSE_INLINE constexpr operator Enum() const {  // NOLINT(google-explicit-constructor)
    return static_cast<Enum>(value);
  }
};

struct KernelShape {
  Engine engine;
  Type a_type;
  Type b_type;
  Type d_type;
  /// Whether k, and not m or n, runs through consecutive memory.
  bool a_is_k_major;
  bool b_is_k_major;
  /// A is the patches of a convolution.
  bool gathers;
  /// It gathers as positions.h says.
  bool by_position;
  /// Tensor cores truncate their sums, for fp8 to some 14 bits. If this is set, they start from zero at each
  /// step, and the steps are added in fp32.
  bool adds_steps;
  Store store;

  // As in Tiling.
  int tile_m;
  int tile_n;
  int tile_k;
  int stages;
  int teams;
  int cluster_m;
  int cluster_n;

  /// Rows of A that are loaded. Where m is small, the tile's other rows are garbage that is never stored.
  int loaded_m;
  /// Slabs of results that each warp can have on their way to D.
  int slots;

  WARPFUSE_INLINE constexpr bool is_hopper() const { return engine == Engine::kWgmma; }
  WARPFUSE_INLINE constexpr bool gathers_patches() const { return gathers && !by_position; }
  WARPFUSE_INLINE constexpr int cluster_size() const { return cluster_m * cluster_n; }
  /// Whether consecutive clusters take tiles down D, and so have B in common, or across it. Neighbouring SMs
  /// that ask for the same lines get them cheaply, which should serve what a cluster does not share already.
  WARPFUSE_INLINE constexpr bool goes_down() const {
    return by_position || (cluster_size() > 1 ? cluster_n > 1 : tile_n >= loaded_m);
  }
  WARPFUSE_INLINE constexpr int step_bytes() const { return tile_k * bytes_of(a_type); }

  /// The warps that share a tile. On Hopper four warpgroups would have too few registers each.
  WARPFUSE_INLINE constexpr int warps_m() const {
    if (is_hopper()) return teams > 1 ? 4 : tile_m == 256 ? 8 : tile_m / kStripRows;
    return tile_m > 128 ? tile_m / 64 : 2;
  }
  WARPFUSE_INLINE constexpr int warps_n() const { return is_hopper() ? 1 : tile_n > 128 ? tile_n / 64 : 2; }
  WARPFUSE_INLINE constexpr int team_warps() const { return warps_m() * warps_n(); }
  WARPFUSE_INLINE constexpr int math_warps() const { return teams * team_warps(); }
  /// On Hopper one more warpgroup loads.
  WARPFUSE_INLINE constexpr int threads() const { return 32 * (math_warps() + (is_hopper() ? 4 : 0)); }

  /// A warp's part of the tile is so many strips of so many columns.
  WARPFUSE_INLINE constexpr int strips() const { return tile_m / kStripRows / warps_m(); }
  WARPFUSE_INLINE constexpr int warp_cols() const { return tile_n / warps_n(); }
  /// With three warpgroups a kernel starts with 128 registers, and ptxas wants each instruction to fit those.
  WARPFUSE_INLINE constexpr int wgmma_cols() const {
    return math_warps() > 8 && tile_n == 256 ? 128 : tile_n;
  }
  /// A strip is stored in slabs, whose rows have this size.
  WARPFUSE_INLINE constexpr int slab_row_bytes() const { return line_bytes(warp_cols() * bytes_of(d_type)); }
  WARPFUSE_INLINE constexpr int slab_cols() const { return slab_row_bytes() / bytes_of(d_type); }
  WARPFUSE_INLINE constexpr int slab_bytes() const { return kStripRows * slab_row_bytes(); }

  // Shared memory has A's stages, B's stages and the slots, which on Hopper are followed by the agenda and
  // barriers. Elsewhere a block has only one tile, and its slots take the place of the stages.
  WARPFUSE_INLINE constexpr int a_stage_bytes() const { return loaded_m * step_bytes(); }
  WARPFUSE_INLINE constexpr int b_stage_bytes() const { return tile_n * step_bytes(); }
  WARPFUSE_INLINE constexpr int stage_bytes() const { return a_stage_bytes() + b_stage_bytes(); }
  WARPFUSE_INLINE constexpr int slots_bytes() const { return math_warps() * slots * slab_bytes(); }
  WARPFUSE_INLINE constexpr int shared_bytes() const {
    const int staged = stages * stage_bytes();
    if (!is_hopper()) return staged > slots_bytes() ? staged : slots_bytes();
    // The garbage rows of A's last stage must lie inside it too.
    const int garbage = (tile_m - loaded_m) * step_bytes();
    return staged + slots_bytes() + kAgendaBytes + 2 * stages * static_cast<int>(sizeof(uint64_t)) + garbage;
  }
};

/// How an epilogue's array is read along a row.
enum class Reading {
  kAbsent,
  kOnce,      ///< it is the same in every column
  kElements,  ///< at any stride
  kPairs,     ///< consecutive, aligned and even in number
};

struct TermShape {
  Reading reading;
  Type type;
  bool varies_by_row;
};

struct EpilogueShape {
  bool has_alpha;
  Activation activation;
  TermShape terms[kTermCount];

  WARPFUSE_INLINE constexpr bool has(int term) const { return terms[term].reading != Reading::kAbsent; }
  WARPFUSE_INLINE constexpr bool is_plain() const {
    return !has_alpha && activation == Activation::kNone && !has(kScale) && !has(kOtherScale) &&
           !has(kAddend) && !has(kBias);
  }
};

/// For 3xTF32, a packed line has three runs. These say where A's and B's have the numbers' low parts.
enum class LowRun { kNone = -1, kFirst, kSecond };

struct PackShape {
  int element_bytes;
  bool reads_patches;
  /// Neighbours in the source are in neighbouring lines.
  bool transposes;
  LowRun low_run;
};

}  // namespace warpfuse::linalg
