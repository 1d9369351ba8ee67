// The launches of a product. For each piece: pack what must be packed, multiply, and add the splits.
#include "linalg/cuda/tiled_plan.h"

#include <algorithm>
#include <bit>

#include "linalg/cuda/forecast.h"
#include "linalg/cuda/kernels/arguments.h"
#include "linalg/cuda/programs.h"
#include "linalg/cuda/tile_maps.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::linalg {
namespace {

// Of a band, in elements. A wave of an H100's largest tiles is then a square.
constexpr int kBandExtent = 2048;
// What an H100's L2 holds for all SMs.
constexpr int64_t kBandBytes = 24 << 20;

/// A part of the problem, and where it begins.
struct Piece {
  Sizes first;
  Sizes size;
};

Matrices matrices_at(const void* data, const Layout& layout, int64_t batch, int64_t row, int64_t col) {
  Matrices matrices{static_cast<char*>(const_cast<void*>(data)), layout.batch_stride, layout.row_stride,
                    layout.col_stride};
  matrices.data = matrices.at(bytes_of(layout.type), batch, row, col);
  return matrices;
}

/// The same images, with a patch for each pixel.
Patches pixels_of(Patches images) {
  for (Slide* slide : {&images.y, &images.x})
    *slide = {slide->extent, 1, slide->extent, 1, 0, 1, slide->pitch};
  return images;
}

/// Evenly spaced pixels, as a matrix of images and channels for each.
Matrices pixel_matrices(char* data, const Patches& images) {
  return {data, images.x.extent > 1 ? images.x.pitch : images.y.pitch, images.image_pitch, 1};
}

/// By position, a band has so many images that the lines under a window stay in the L2.
int64_t band_images(const Patches& images, Type type) {
  return kBandBytes / bytes_of(type) / images.channels / images.x.extent / images.y.taps;
}

class TiledPlan final : public GpuPlan {
 public:
  TiledPlan(const Device& device, const Route& route, const Tiling& tiling, const ProductPrograms& programs)
      : device_(device),
        route_(route),
        tiling_(tiling),
        shape_(programs.shape),
        piece_(programs.piece),
        sm_count_(device.gpu().info().sm_count),
        b_offset_(route.packing(Side::kA, piece_).bytes()),
        sums_offset_(b_offset_ + route.packing(Side::kB, piece_).bytes()),
        workspace_bytes_(sums_offset_ +
                         (programs.parts > 1 ? programs.parts * Route::sums_bytes(piece_) : 0)),
        pack_a_(load(programs.pack_a)),
        pack_b_(load(programs.pack_b)),
        multiply_(load(programs.multiply)),
        add_splits_(load(programs.add_splits)) {}

  std::string name() const override { return multiply_ ? name_of(route_, tiling_) : "add_splits"; }
  std::optional<Tiling> tiling() const override { return tiling_; }
  double waves() const override { return waves_of(route_, tiling_, sm_count_).count(); }
  int64_t workspace_bytes() const override { return workspace_bytes_; }

  void run(const Stream& stream, const Operands& operands, void* workspace) const override {
    launch(stream, route_.problem, operands, workspace);
  }

  void run_smaller(const Stream& stream, const Product& product, void* workspace) const override {
    launch(stream, product.problem, product.operands, workspace);
  }

 private:
  void launch(const Stream& stream, const Problem& problem, const Operands& operands, void* workspace) const {
    const cuda::Gpu::Scope scope(device_.gpu());
    const Sizes whole{problem.batch, problem.m, problem.n, problem.k};
    Piece piece{};
    const auto along = [&](int64_t Sizes::*axis, const auto& work) {
      for (int64_t& first = piece.first.*axis = 0; first < whole.*axis; first += piece_.*axis) {
        piece.size.*axis = std::min(piece_.*axis, whole.*axis - first);
        work();
      }
    };
    char* const memory = static_cast<char*>(workspace);
    const auto make_piece_of_d = [&] {
      int parts = 0;
      along(&Sizes::k, [&] {
        // Along a row of pieces, A's copy stays.
        const bool has_a = piece.first.n > 0 && piece_.k == whole.k;
        const Matrices a = feed(stream, Side::kA, problem.a, operands.a, piece, memory, has_a);
        const Matrices b = feed(stream, Side::kB, problem.b, operands.b, piece, memory + b_offset_, false);
        parts += multiply(stream, a, b, piece,
                          add_splits_ ? sums_of(piece, memory, parts) : outputs_of(problem, piece, operands));
      });
      if (add_splits_)
        add_splits(stream, sums_of(piece, memory, 0).d, parts, outputs_of(problem, piece, operands));
    };
    along(&Sizes::batch, [&] { along(&Sizes::m, [&] { along(&Sizes::n, make_piece_of_d); }); });
  }

  cuda::Kernel load(const std::optional<cuda::Program>& program) const {
    return program ? device_.gpu().load(*program) : cuda::Kernel();
  }

  static Outputs sized_for(const Piece& piece) {
    return {static_cast<int>(piece.size.batch), static_cast<int>(piece.size.m),
            static_cast<int>(piece.size.n)};
  }

  static Outputs outputs_of(const Problem& problem, const Piece& piece, const Operands& operands) {
    const auto [batch, row, col, k] = piece.first;
    Outputs outputs = sized_for(piece);
    outputs.alpha = operands.alpha;
    outputs.beta = operands.beta;
    outputs.d = matrices_at(operands.d, problem.d, batch, row, col);
    for (int term = 0; term < kTermCount; ++term) {
      if (const auto& layout = problem.terms[term])
        outputs.terms[term] = matrices_at(operands.terms[term], *layout, batch, row, col);
    }
    return outputs;
  }

  Outputs sums_of(const Piece& piece, char* workspace, int first_part) const {
    const int64_t row_stride = Route::sums_bytes({1, 1, piece.size.n}) / bytes_of(Type::kF32);
    Outputs outputs = sized_for(piece);
    outputs.d = {workspace + sums_offset_ + first_part * Route::sums_bytes(piece.size),
                 piece.size.m * row_stride, row_stride, 1};
    return outputs;
  }

  /// An operand's piece as the main kernel reads it, which may be a copy at `memory`.
  Matrices feed(const Stream& stream, Side side, const Layout& layout, const void* data, const Piece& piece,
                char* memory, bool is_there) const {
    const int64_t first_row = side == Side::kA ? piece.first.m : piece.first.n;
    Matrices source = matrices_at(data, layout, piece.first.batch, first_row, piece.first.k);
    const auto [is_packed, is_k_major] = route_.feed(side);
    if (!is_packed) return source;

    const Packing packing = route_.packing(side, piece.size);
    const int64_t pitch = packing.line_bytes() / bytes_of(layout.type);
    Matrices copy{memory, packing.batch > 1 ? packing.lines * pitch : 0, pitch, 1};
    if (!is_k_major) {
      std::swap(source.row_stride, source.col_stride);
      std::swap(copy.row_stride, copy.col_stride);
    }
    if (is_there) return copy;

    PackArguments arguments{.source = source,
                            .copy = memory,
                            .batch = static_cast<uint32_t>(packing.batch),
                            .lines = static_cast<uint32_t>(packing.lines),
                            .length = static_cast<int>(packing.length),
                            .chunks = static_cast<uint32_t>(packing.chunks)};
    if (route_.problem.convolution) {
      arguments.patches = route_.gathers ? pixels_of(route_.patches(side)) : route_.patches(side);
      arguments.patches_per_batch = side == Side::kA ? route_.problem.m : 0;
      arguments.first_patch = piece.first.batch * arguments.patches_per_batch + first_row;
      arguments.first_col = piece.first.k;
    }
    const int64_t threads = packing.batch * packing.lines * round_up<int64_t>(packing.chunks, 2);
    (side == Side::kA ? pack_a_ : pack_b_)
        .doing([&] { return cuda::KernelWork{.bytes = 2 * static_cast<double>(packing.bytes())}; })
        .launch(stream, ceil_div<int64_t>(threads, kHelperThreads), kHelperThreads, arguments);
    return copy;
  }

  /// A convolution's images or filters where the main kernel finds them.
  Patches fed_patches(Side side, const Matrices& fed) const {
    Patches patches = route_.patches(side);
    if (!route_.feed(side).is_packed) return patches;
    patches.channel_pitch = 1;
    patches.x.pitch = fed.row_stride;
    patches.y.pitch = patches.x.extent * patches.x.pitch;
    patches.image_pitch = patches.y.extent * patches.y.pitch;
    return patches;
  }

  /// Returns its splits.
  int multiply(const Stream& stream, const Matrices& a, const Matrices& b, const Piece& piece,
               const Outputs& outputs) const {
    const auto steps = static_cast<int>(route_.steps(piece.size.k, shape_.tile_k));
    const int steps_per_split = ceil_div(steps, tiling_.splits);
    const int splits = ceil_div(steps, steps_per_split);
    int rows = ceil_div(outputs.m, shape_.tile_m * shape_.cluster_m);
    int cols = ceil_div(outputs.n, shape_.tile_n * shape_.cluster_n);
    if (!shape_.goes_down()) std::swap(rows, cols);
    const int row_extent =
        shape_.goes_down() ? shape_.tile_m * shape_.cluster_m : shape_.tile_n * shape_.cluster_n;
    const int band_extent = shape_.by_position
                                ? static_cast<int>(band_images(route_.patches(Side::kA), shape_.a_type))
                                : kBandExtent;
    ProductArguments arguments{.schedule = {.units = splits * outputs.batch * rows * cols,
                                            .rows = rows,
                                            .cols = cols,
                                            .band_rows = std::clamp(band_extent / row_extent, 1, rows),
                                            .steps = steps,
                                            .steps_per_split = steps_per_split,
                                            .splits = splits},
                               .k = static_cast<int>(route_.kernel_k(piece.size.k)),
                               .a = a,
                               .b = b,
                               .outputs = outputs};
    if (shape_.gathers) {
      arguments.patches = fed_patches(Side::kA, a);
      arguments.b = pixel_matrices(b.data, fed_patches(Side::kB, b));
    }
    if (const auto& coverage = route_.coverage) {
      arguments.a = pixel_matrices(a.data, arguments.patches);
      arguments.schedule.interior = coverage->interior;
    }

    const int64_t blocks = int64_t{arguments.schedule.units} * shape_.cluster_size();
    multiply_.doing([&] {
      const Problem& problem = route_.problem;
      const double flops = 2.0 * outputs.batch * outputs.m * outputs.n * static_cast<double>(piece.size.k);
      return cuda::KernelWork{flops, problem.bytes() * flops / problem.flops(), blocks};
    });
    if (shape_.is_hopper()) {
      multiply_.launch(
          stream,
          std::min<int64_t>(blocks, std::max(1, sm_count_ / shape_.cluster_size()) * shape_.cluster_size()),
          shape_.threads(), tile_maps(shape_, arguments), arguments);
    } else {
      multiply_.launch(stream, blocks, shape_.threads(), arguments);
    }
    return splits;
  }

  void add_splits(const Stream& stream, const Matrices& sums, int splits, const Outputs& outputs) const {
    // Each lane has some 8 loads in flight, and each four lanes read a whole sector.
    const auto ways = static_cast<int>(std::clamp(std::bit_floor(static_cast<unsigned>(splits) / 8), 1U, 8U));
    const int64_t pairs = int64_t{outputs.batch} * outputs.m * ceil_div(outputs.n, 2);
    add_splits_.doing([&] { return cuda::KernelWork{.bytes = 8.0 * splits * static_cast<double>(pairs)}; })
        .launch(stream, ceil_div<int64_t>(pairs * ways, kHelperThreads), kHelperThreads,
                AddSplitsArguments{sums, splits, ways, outputs});
  }

  Device device_;
  Route route_;
  Tiling tiling_;
  KernelShape shape_;
  Sizes piece_;
  int sm_count_;
  // The workspace has A's copy, B's copy and the splits' sums.
  int64_t b_offset_;
  int64_t sums_offset_;
  int64_t workspace_bytes_;
  cuda::Kernel pack_a_;
  cuda::Kernel pack_b_;
  cuda::Kernel multiply_;
  cuda::Kernel add_splits_;
};

}  // namespace

std::unique_ptr<GpuPlan> make_tiled_plan(const Device& device, const Route& route, const Tiling& tiling) {
  const ProductPrograms programs(route, tiling);
  // Loading holds a lock, which would keep other threads' plans from compiling meanwhile.
  if (programs.multiply) device.gpu().compile(*programs.multiply);
  device.gpu().load(programs.all());
  return std::make_unique<TiledPlan>(device, route, tiling, programs);
}

}  // namespace warpfuse::linalg
