// The three ways to a convolution's sums. Each hands them to the Epilogue while they are in the cache.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "go/net/cpu/epilogue.h"
#include "go/net/cpu/layer.h"
#include "linalg/cpu/packed_matrices.h"
#include "linalg/cpu/winograd.h"

namespace warpfuse::go {
namespace {

using linalg::ImageSize, linalg::spread_stride, linalg::WinogradTiles;

constexpr int kLargestSize = 5;

Rows rows_in(float* memory, int64_t rows, int64_t cols) {
  return {memory, {rows, cols}, {spread_stride(cols), 1}};
}

/// Calls `visit(tap, neighbour)` for the taps that fall on the board, with the board's own point numbers.
template <class Visit>
void for_each_tap(ImageSize board, Point point, int size, const Visit& visit) {
  const int top = point.y - size / 2;
  const int left = point.x - size / 2;
  for (int y = std::max(top, 0); y < std::min(top + size, board.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + size, board.width); ++x) {
      visit((y - top) * size + x - left, y * board.width + x);
    }
  }
}

/// A matrix product, whose rows are points or, for larger sizes, their gathered neighbourhoods.
class DirectConvolution final : public Layer {
 public:
  DirectConvolution(const Device& device, const Convolve& step)
      : input_(step.input),
        size_(step.size),
        rms_epsilon_(step.rms_epsilon),
        epilogue_(step),
        weights_(device, row_major(epilogue_.arrange(step.weights).data(), size_ * size_ * input_.channels,
                                   epilogue_.cols())) {}

  Needs needs(int64_t /*tiles*/) const override {
    return {.scratch_floats =
                kSumFloats + (size_ > 1 ? Pass::kMostRows * spread_stride(weights_.rows()) : 0)};
  }

  void run(Pass& pass) const override {
    pass.share_points([&](int64_t first, int64_t count) {
      const Rows input = size_ == 1 ? pass.rows(input_, first, count) : gather(pass, first, count);
      std::array<float, Pass::kMostRows> factors;
      if (rms_epsilon_) {
        mean_squares(input, factors.data());
        for (int64_t row = 0; row < count; ++row) factors[row] = 1 / std::sqrt(factors[row] + *rms_epsilon_);
      }
      for (int64_t col = 0; col < epilogue_.cols(); col += Epilogue::kChunkCols) {
        const Rows sums =
            rows_in(pass.scratch, count, std::min(Epilogue::kChunkCols, epilogue_.cols() - col));
        weights_.multiply(input, sums, 0, col);
        if (rms_epsilon_) scale_rows(sums, factors.data(), sums);
        epilogue_.finish(pass, first, col, sums);
      }
    });
  }

 private:
  static constexpr int64_t kSumFloats = Pass::kMostRows * spread_stride(Epilogue::kChunkCols);

  Rows gather(const Pass& pass, int64_t first, int64_t count) const {
    const Rows gathered = rows_in(pass.scratch + kSumFloats, count, weights_.rows());
    for (int64_t row = 0; row < count; ++row) {
      const Point point = pass.group.points[first + row];
      const Rows input = pass.board_rows(input_, point.board);
      std::fill_n(&gathered(row, 0), gathered.cols(), 0.0F);
      for_each_tap(size_of(pass.group.boards[point.board]), point, size_, [&](int tap, int neighbour) {
        std::copy_n(&input(neighbour, 0), input.cols(), &gathered(row, tap * input.cols()));
      });
    }
    return gathered;
  }

  Tensor input_;
  int size_;
  std::optional<float> rms_epsilon_;
  Epilogue epilogue_;
  linalg::PackedMatrices weights_;
};

class TiledConvolution final : public Layer {
 public:
  TiledConvolution(const Device& device, const Convolve& step)
      : input_(step.input),
        epilogue_(step),
        winograd_(device, epilogue_.arrange(step.weights).data(), input_.channels, epilogue_.cols()) {}

  Needs needs(int64_t tiles) const override {
    return {.scratch_floats = kTilePoints * spread_stride(epilogue_.cols()),
            .shared_floats = winograd_.scratch_floats(tiles),
            .streamed_bytes = winograd_.size_bytes()};
  }

  void run(Pass& pass) const override {
    const WinogradTiles& tiles = pass.group.tiles;
    const Rows input = pass.rows(input_, 0, std::ssize(pass.group.points));
    float* shared = pass.workspace.shared.data();
    pass.member.share(tiles.size(),
                      [&](int64_t tile) { winograd_.transform_input(tiles, tile, input, shared); });
    pass.member.share(WinogradTiles::kProducts,
                      [&](int64_t product) { winograd_.multiply(tiles, static_cast<int>(product), shared); });
    pass.member.share(tiles.size(), [&](int64_t tile) {
      const Rows sums = rows_in(pass.scratch, kTilePoints, epilogue_.cols());
      winograd_.transform_output(tiles, tile, shared, sums);
      finish_tile(pass, tiles[tile], sums);
    });
  }

 private:
  void finish_tile(const Pass& pass, const WinogradTiles::Tile& tile, Rows sums) const {
    constexpr int kSide = WinogradTiles::kOutputSide;
    const int first_x = std::max(-tile.left, 0);
    const int end_x = std::min(kSide, tile.image.width - tile.left);
    for (int y = 0; y < kSide; ++y) {
      if (!tile.has_row(y)) continue;
      epilogue_.finish(pass, tile.point(y, first_x), 0, sums.slice(0, y * kSide + first_x, end_x - first_x));
    }
  }

  Tensor input_;
  Epilogue epilogue_;
  linalg::WinogradConvolution winograd_;
};

/// Few of a point's planes are set, so adding up their weights is much less work than multiplying. The first
/// plane is set all over the board, so its weights are added up beforehand for each distance from the edges,
/// and taken off again wherever it is clear.
class SparseConvolution final : public Layer {
 public:
  SparseConvolution(const Device& device, const Convolve& step)
      : size_(step.size),
        epilogue_(step),
        table_(device, (weight_rows() + kSurroundings) * epilogue_.cols(), "a layer's weights") {
    const Rows table = table_.matrix(epilogue_.cols());
    std::ranges::copy(epilogue_.arrange(step.weights), table.data);
    // Boards of up to the largest filter's size have points with all surroundings.
    for (int shape = 0; shape < kLargestSize * kLargestSize; ++shape) {
      const ImageSize board{shape / kLargestSize + 1, shape % kLargestSize + 1};
      for (int index = 0; index < board.height * board.width; ++index) {
        const Point point{0, static_cast<int8_t>(index % board.width),
                          static_cast<int8_t>(index / board.width)};
        std::vector<int32_t> chosen;
        for_each_tap(board, point, size_,
                     [&](int tap, int /*neighbour*/) { chosen.push_back(tap * kPlanes); });
        sum_chosen_rows(table, chosen, &table(surroundings_row(board, point), 0));
      }
    }
    for (int row = 0; row < weight_rows(); row += kPlanes) {
      std::transform(&table(row, 0), &table(row + 1, 0), &table(row, 0), std::negate());
    }
  }

  Needs needs(int64_t /*tiles*/) const override {
    return {.scratch_floats = Pass::kMostRows * spread_stride(epilogue_.cols())};
  }

  void run(Pass& pass) const override {
    pass.share_points([&](int64_t first, int64_t count) {
      const Rows sums = rows_in(pass.scratch, count, epilogue_.cols());
      for (int64_t row = 0; row < count; ++row) {
        const Point point = pass.group.points[first + row];
        sum_at(pass.group.boards[point.board], point, &sums(row, 0));
      }
      epilogue_.finish(pass, first, 0, sums);
    });
  }

 private:
  /// An edge is 0, 1 or more points away.
  static constexpr int kDistances = kLargestSize / 2 + 1;
  static constexpr int kSurroundings = kDistances * kDistances * kDistances * kDistances;

  int weight_rows() const { return size_ * size_ * kPlanes; }

  int surroundings_row(ImageSize board, Point point) const {
    int index = 0;
    for (const int distance :
         {int{point.x}, int{point.y}, board.width - 1 - point.x, board.height - 1 - point.y}) {
      index = index * kDistances + std::min(distance, kDistances - 1);
    }
    return weight_rows() + index;
  }

  void sum_at(const Features& board, Point point, float* sum) const {
    constexpr uint32_t kAllPlanes = (1U << kPlanes) - 1;
    std::array<int32_t, kLargestSize * kLargestSize * kPlanes + 1> chosen;
    size_t count = 0;
    chosen[count++] = surroundings_row(size_of(board), point);
    for_each_tap(size_of(board), point, size_, [&](int tap, int neighbour) {
      for (uint32_t bits = (board.points[neighbour] ^ 1) & kAllPlanes; bits != 0; bits &= bits - 1) {
        chosen[count++] = tap * kPlanes + std::countr_zero(bits);
      }
    });
    sum_chosen_rows(table_.matrix(epilogue_.cols()), std::span(chosen).first(count), sum);
  }

  int size_;
  Epilogue epilogue_;
  /// The weights, with the first plane's negated, and then that plane's sums.
  Buffer<float> table_;
};

}  // namespace

std::unique_ptr<Layer> make_layer(const Device& device, const Convolve& step, bool reads_planes) {
  if (reads_planes && !step.rms_epsilon) return std::make_unique<SparseConvolution>(device, step);
  if (step.size == 3) return std::make_unique<TiledConvolution>(device, step);
  return std::make_unique<DirectConvolution>(device, step);
}

}  // namespace warpfuse::go
