#include "linalg/cuda/route.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpfuse::linalg {
namespace {

// Kernels count in 32 bits, and go a few tiles past an edge.
constexpr int64_t kMaxExtent = 1 << 30;
// TMA's limit.
constexpr int64_t kMaxStrideBytes = int64_t{1} << 40;
// By position, fewer would leave most of a tile empty.
constexpr int64_t kFewestImages = 48;
constexpr int64_t kMaxPackedBytes = kMaxWorkspaceBytes - kMaxSplitBytes;

void require_types(const cuda::Arch& arch, const Problem& problem) {
  const auto require = [&](std::string_view what, int sm, std::string_view instead) {
    if (arch.sm >= sm) return;
    throw DeviceError(fmt::format("sm_{} has no {}, which needs sm_{} or later; use {}, or the CPU", arch.sm,
                                  what, sm, instead));
  };
  const Type type = problem.a.type;
  require(name_of(type), is_fp8(type) ? 89 : type == Type::kBf16 ? 80 : 0, "f16");
  if (problem.math != Math::kFp32) require(name_of(problem.math), 80, "fp32");
}

Engine engine_for(const cuda::Arch& arch, const Problem& problem) {
  if (problem.a.type == Type::kF32 && problem.math == Math::kFp32) return Engine::kFma;
  return arch.has_wgmma() ? Engine::kWgmma : Engine::kMma;
}

bool is_whole_chunks(int64_t elements, Type type) { return elements * bytes_of(type) % kChunkBytes == 0; }

/// Whether an axis puts each of its lines at a chunk's start, and after the one before.
bool keeps_alignment(int64_t extent, int64_t stride, int64_t length, Type type) {
  return extent == 1 ||
         (stride >= length && stride * bytes_of(type) < kMaxStrideBytes && is_whole_chunks(stride, type));
}

/// Of `lines` lines with `length` elements each, in rows or, if `layout` has been transposed, in columns.
bool has_aligned_lines(const Layout& layout, int64_t lines, int64_t length) {
  return layout.is_aligned && (length == 1 || layout.col_stride == 1) &&
         keeps_alignment(lines, layout.row_stride, length, layout.type) &&
         (layout.batch_stride == 0 || keeps_alignment(2, layout.batch_stride, 0, layout.type));
}

/// TMA fills the end of a line with zeros, where cp.async would bring what follows it.
bool can_read_lines_of(int64_t length, Type type, Engine engine) {
  return engine == Engine::kWgmma || is_whole_chunks(length, type);
}

Feed matrix_feed(const Layout& layout, int64_t rows, int64_t k, Engine engine) {
  if (has_aligned_lines(layout, rows, k) && can_read_lines_of(k, layout.type, engine)) return {false, true};
  // Tensor cores transpose only 16 bits.
  if (bytes_of(layout.type) != 2 && engine != Engine::kFma) return {true, true};
  Layout transposed = layout;
  std::swap(transposed.row_stride, transposed.col_stride);
  if (has_aligned_lines(transposed, k, rows) && can_read_lines_of(rows, layout.type, engine))
    return {false, false};
  return {true, rows < kStripRows || std::abs(layout.col_stride) <= std::abs(layout.row_stride)};
}

bool has_aligned_pixels(const Patches& patches, const Layout& layout, Engine engine) {
  const auto is_aligned = [&](int64_t extent, int64_t pitch) {
    return keeps_alignment(extent, pitch, patches.channels, layout.type);
  };
  const int64_t reach = patches.images * patches.image_pitch + patches.y.extent * patches.y.pitch +
                        patches.x.extent * patches.x.pitch;
  return layout.is_aligned && patches.channel_pitch == 1 && is_aligned(patches.images, patches.image_pitch) &&
         is_aligned(patches.y.extent, patches.y.pitch) && is_aligned(patches.x.extent, patches.x.pitch) &&
         can_read_lines_of(patches.channels, layout.type, engine) &&
         (engine == Engine::kWgmma || reach <= UINT32_MAX);
}

bool has_evenly_spaced_pixels(const Patches& images) {
  return images.y.extent == 1 || images.x.extent == 1 || images.y.pitch == images.x.extent * images.x.pitch;
}

Store store_for(const Problem& problem, Engine engine) {
  if (!has_aligned_lines(problem.d, problem.m, problem.n) || !is_whole_chunks(problem.n, problem.d.type))
    return Store::kElements;
  return engine == Engine::kWgmma ? Store::kTma : Store::kChunks;
}

/// TMA has 8 bits for a window's corners and taps, and 3 for its stride.
bool fits_tma(const Slide& slide) {
  const int span = (slide.taps - 1) * slide.dilation;
  return slide.stride <= 8 && slide.padding <= 127 && span <= 255 && slide.padding - span >= -128;
}

bool may_gather(const Problem& problem, Engine engine) {
  const Patches& input = problem.convolution.value().input;
  // A step takes one tap, and with fewer channels would be nearly all zeros.
  const bool has_channels = input.channels * bytes_of(problem.a.type) >= 2 * kChunkBytes;
  return has_channels && input.y.extent > 0 && input.x.extent > 0 && problem.math != Math::kTf32x3 &&
         std::max({problem.batch * problem.m, problem.n, problem.k}) <= kMaxExtent &&
         (engine != Engine::kWgmma || (fits_tma(input.y) && fits_tma(input.x)));
}

}  // namespace

Route::Route(const cuda::Arch& arch, const Problem& problem, std::optional<CustomEpilogue> custom_epilogue)
    : arch(arch),
      problem(problem),
      custom_epilogue(std::move(custom_epilogue)),
      engine(engine_for(arch, problem)),
      adds_steps(is_fp8(problem.a.type) || problem.math == Math::kTf32x3),
      store(store_for(problem, engine)) {
  require_types(arch, problem);
  if (problem.convolution && may_gather(problem, engine)) {
    gathers = true;
    a = {!has_aligned_pixels(patches(Side::kA), problem.a, engine), true};
    b = {!has_aligned_pixels(patches(Side::kB), problem.b, engine) ||
             !has_evenly_spaced_pixels(patches(Side::kB)),
         true};
    if (packing(Side::kA, whole()).bytes() + packing(Side::kB, whole()).bytes() <= kMaxPackedBytes) return;
    gathers = false;
  }
  if (problem.convolution || problem.math == Math::kTf32x3) {
    a = b = {true, true};
  } else {
    a = matrix_feed(problem.a, problem.m, problem.k, engine);
    b = matrix_feed(problem.b, problem.n, problem.k, engine);
  }
}

std::optional<Route> Route::by_position() const {
  if (!gathers) return std::nullopt;
  const Patches& input = patches(Side::kA);
  if (input.images < kFewestImages || !(a.is_packed || has_evenly_spaced_pixels(input))) return std::nullopt;
  const std::optional<Problem> restated = with_a_row_for_each_image(problem);
  const Coverage windows = coverage_of(input);
  if (!restated || windows.fewest_taps == 0 || windows.fewest_taps == input.y.taps * input.x.taps)
    return std::nullopt;
  Route route = *this;
  route.problem = *restated;
  route.coverage = windows;
  route.store = store_for(*restated, engine);
  return route;
}

const Patches& Route::patches(Side side) const {
  const Convolution& convolution = problem.convolution.value();
  return side == Side::kA ? convolution.input : convolution.filters;
}

Packing Route::packing(Side side, const Sizes& sizes) const {
  if (!feed(side).is_packed) return {};
  Packing packing{.batch = 1, .lines = side == Side::kA ? sizes.m : sizes.n, .length = sizes.k};
  if (gathers) {
    const Patches& images = patches(side);
    packing.lines = images.images * images.y.extent * images.x.extent;
    packing.length = images.channels;
  } else if (problem.convolution ? side == Side::kA : layout(side).batch_stride != 0) {
    packing.batch = sizes.batch;
  }
  if (!feed(side).is_k_major) std::swap(packing.lines, packing.length);
  const int64_t bytes = packing.length * bytes_of(problem.a.type);
  // Long lines start at cache lines, from which they load faster.
  packing.chunks = round_up<int64_t>(bytes, bytes > 4 * kLineBytes ? kLineBytes : kChunkBytes) / kChunkBytes;
  packing.runs = problem.math == Math::kTf32x3 ? 3 : 1;
  return packing;
}

int64_t Route::kernel_k(int64_t k) const {
  if (gathers) return patches(Side::kA).channels;
  return problem.math == Math::kTf32x3 ? packing(Side::kA, {1, 1, 1, k}).line_bytes() / bytes_of(Type::kF32)
                                       : k;
}

int64_t Route::steps(int64_t k, int tile_k) const {
  const int64_t taps = coverage ? coverage->fewest_taps : gathers ? k / kernel_k(k) : 1;
  return ceil_div<int64_t>(kernel_k(k), tile_k) * taps;
}

int64_t Route::sums_bytes(const Sizes& sizes) {
  return sizes.batch * sizes.m * round_up<int64_t>(sizes.n * bytes_of(Type::kF32), kChunkBytes);
}

Sizes Route::piece(int splits) const {
  if (gathers) return whole();
  const auto bytes = [&](const Sizes& piece) {
    const int64_t parts = piece.k == 0 ? 0 : ceil_div(problem.k, piece.k) * splits;
    return static_cast<double>(packing(Side::kA, piece).bytes() + packing(Side::kB, piece).bytes()) +
           (parts > 1 ? static_cast<double>(parts) * static_cast<double>(sums_bytes(piece)) : 0);
  };
  // Pieces begin at whole chunks and, while they are large, at whole tiles.
  const auto halved = [](Sizes piece, int64_t Sizes::*axis) {
    const int64_t size = piece.*axis;
    piece.*axis =
        std::min(size, round_up<int64_t>(ceil_div<int64_t>(size, 2), size > 512 ? 256 : kChunkBytes));
    return piece;
  };
  Sizes piece{problem.batch, std::min(problem.m, kMaxExtent), std::min(problem.n, kMaxExtent),
              std::min(problem.k, kMaxExtent)};
  const auto smallest_tiles = [&] {
    return piece.batch * ceil_div<int64_t>(piece.m, 16) * ceil_div<int64_t>(piece.n, 16);
  };
  while (smallest_tiles() > kMaxExtent) {
    if (piece.batch > 1) {
      piece.batch = ceil_div<int64_t>(piece.batch, 2);
    } else {
      piece = halved(piece, piece.m > piece.n ? &Sizes::m : &Sizes::n);
    }
  }
  while (bytes(piece) > kMaxWorkspaceBytes) {
    Sizes fewer = piece;
    fewer.batch = ceil_div<int64_t>(piece.batch, 2);
    const Sizes cuts[] = {fewer, halved(piece, &Sizes::m), halved(piece, &Sizes::n),
                          halved(piece, &Sizes::k)};
    const Sizes best = std::ranges::min(cuts, {}, bytes);
    if (bytes(best) >= bytes(piece))
      throw ShapeError(fmt::format(
          "a sum of {} terms that must be packed outgrows the workspace; align its operands to 16 bytes",
          problem.k));
    piece = best;
  }
  return piece;
}

}  // namespace warpfuse::linalg
