#include "any_case.h"

#include <algorithm>

#include "fixtures.h"

namespace warpfuse::linalg {
namespace {

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed), is_tidy_(one_in(2)) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool one_in(int odds) { return random_() % odds == 0; }

  template <class T, size_t Count>
  T one_of(const T (&choices)[Count]) {
    return choices[random_() % Count];
  }

  /// Small, next to a multiple of a tile, or anything.
  int64_t extent(int64_t most) {
    const int64_t near_a_tile = 64 * between(1, ceil_div<int64_t>(most, 64)) + between(-1, 1);
    return one_of({between(1, 9), near_a_tile, between(1, most), between(1, most)});
  }

  Precision precision(const Device& device) {
    const Precision drawn = one_of(kPrecisions);
    return supports(device, drawn.type, drawn.math) ? drawn : precision(device);
  }

  /// For an array whose rows and columns are this long.
  Storage storage(int64_t rows, int64_t cols, bool may_be_column_major = true) {
    const bool is_column_major = may_be_column_major && one_in(2);
    if (is_tidy_) {
      const int64_t length = is_column_major ? rows : cols;
      return {is_column_major, round_up<int64_t>(length, 16) - length + 16 * between(0, 1),
              16 * between(0, 2)};
    }
    return {.is_column_major = is_column_major,
            .padding = between(0, 1) ? between(1, 9) : 0,
            .gap = between(0, 5),
            .step = one_in(6) ? between(2, 3) : 1,
            .misalignment = between(0, 1) ? between(1, 7) : 0};
  }

  /// Some of `axes`, but mostly none.
  Axes rarely(Axes axes) { return !is_tidy_ && one_in(4) ? random_() & axes : 0; }

  /// C and the bias broadcast along one of `broadcasts`.
  template <size_t Count>
  EpilogueCase epilogue(Type input, int64_t k, int64_t rows, int64_t cols, const Axes (&broadcasts)[Count]) {
    if (one_in(4)) return {};
    const auto addend = [&]() -> std::optional<TermCase> {
      if (one_in(2)) return std::nullopt;
      TermCase term = {one_of(kTypes), storage(rows, cols)};
      term.storage.broadcast = one_of(broadcasts);
      return term;
    };
    const auto scale = [&]() -> std::optional<TermCase> {
      if (!one_in(3)) return std::nullopt;
      return TermCase{one_of({Type::kF32, Type::kF16, Type::kBf16})};
    };
    return {one_of({1.0F, unit_alpha(input, k), -unit_alpha(input, k)}),
            one_of({1.0F, -0.75F, 0.0F}),
            addend(),
            one_in(5),
            addend(),
            scale(),
            scale(),
            one_in(2) ? one_of(kActivations) : Activation::kNone};
  }

 private:
  std::mt19937 random_;
  /// Half of all cases keep every row aligned, as the fastest kernels need.
  bool is_tidy_;
};

}  // namespace

GemmCase any_gemm(const Device& device, uint32_t seed) {
  Dice dice(seed);
  const auto [type, math] = dice.precision(device);
  const int64_t k = dice.extent(dice.one_in(4) ? 5000 : 400);
  const int64_t most = k < 500 && dice.one_in(4) ? 1300 : 300;
  GemmCase given = {.m = dice.extent(most),
                    .n = dice.extent(most),
                    .k = k,
                    .type = type,
                    .d_type = dice.one_of({sum_type(type), type, dice.one_of(kTypes)}),
                    .math = math,
                    .seed = seed};
  if (dice.one_in(3)) given.batch = dice.between(1, 5);
  if (is_fp8(type)) given.b_type = dice.one_of({Type::kE4m3, Type::kE5m2});
  given.a = dice.storage(given.m, k);
  given.b = dice.storage(k, given.n);
  given.d = dice.storage(given.m, given.n);
  given.d.reversed = dice.rarely(kBatch | kRows | kCols);
  for (Storage* input : {&given.a, &given.b}) {
    input->reversed = dice.rarely(kBatch | kRows | kCols);
    // Sums of repeated terms would have rounding errors that repeat too.
    input->repeated = dice.rarely(kBatch | (input == &given.a ? kRows : kCols));
    input->broadcast = dice.one_in(4) ? kBatch : 0;
  }
  given.epilogue = dice.epilogue(type, k, given.m, given.n, {Axes{0}, kRows, kCols, kBatch, kBatch | kRows});
  return given;
}

ConvCase any_conv(const Device& device, uint32_t seed) {
  Dice dice(seed);
  const auto [type, math] = dice.precision(device);
  ConvCase given = {.images = dice.between(1, 5),
                    .channels = dice.extent(150),
                    .filters = dice.extent(150),
                    .type = type,
                    .d_type = dice.one_of({sum_type(type), type, dice.one_of(kTypes)}),
                    .math = math,
                    .seed = seed};
  for (int side = 0; side < 2; ++side) {
    auto& [stride, padding, dilation] = given.stepping;
    given.window[side] = dice.one_of({1, 2, 3, 3, 5});
    stride[side] = dice.one_of({1, 1, 2, 3});
    padding[side] = dice.between(0, 3);
    dilation[side] = dice.one_of({1, 1, 2, 3});
    const int64_t least =
        std::max<int64_t>((given.window[side] - 1) * dilation[side] + 1 - 2 * padding[side], 1);
    (side == 0 ? given.height : given.width) = least + dice.between(0, 20);
  }
  for (Storage* input : {&given.a, &given.b}) {
    *input = dice.storage(1, given.channels, dice.one_in(3));
    input->line_gap = dice.one_in(4) ? input->gap : 0;
    input->reversed = dice.rarely(kImages | kHeight | kWidth | kChannels);
    input->repeated = dice.rarely(kImages);
  }
  given.d = dice.storage(1, given.filters, dice.one_in(3));
  given.d.line_gap = dice.one_in(5) ? given.d.gap : 0;
  given.d.reversed = dice.rarely(kImages | kHeight | kWidth | kChannels);
  given.epilogue =
      dice.epilogue(type, given.window[0] * given.window[1] * given.channels, 1, given.filters,
                    {Axes{0}, kImages, kHeight | kWidth, kChannels, kImages | kHeight | kWidth, kWidth});
  return given;
}

}  // namespace warpfuse::linalg
