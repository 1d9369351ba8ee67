// Every product in the one form that back ends see: D (m x n) from A (m x k) and B (n x k), for each of a
// batch.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "linalg/operands.h"
#include "warpfuse/linalg/products.h"

namespace warpfuse::linalg {

/// All about a batch of matrices but its sizes and where it lies. An axis of one element has stride 0.
struct Layout {
  Type type = Type::kF32;
  int64_t batch_stride = 0;
  int64_t row_stride = 0;
  int64_t col_stride = 0;
  /// Whether the first element's address is a multiple of 16.
  bool is_aligned = false;

  auto operator<=>(const Layout&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// In a convolution, A's rows are the input's patches, counted through the whole batch, and B's rows are the
/// filters. Their layouts then have no strides.
struct Convolution {
  Patches input;
  Patches filters;

  auto operator<=>(const Convolution&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// All that a plan depends on. A GEMM with a column-major D has been transposed into one with a row-major D.
struct Problem {
  int64_t batch = 1;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Layout a;
  Layout b;
  Layout d;
  /// Each is m x n, by way of zero strides.
  std::array<std::optional<Layout>, kTermCount> terms;
  bool has_alpha = false;
  Activation activation = Activation::kNone;
  /// kFp32 unless A and B are fp32.
  Math math = Math::kFp32;
  std::optional<Convolution> convolution;

  auto operator<=>(const Problem&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm

  bool is_empty() const { return batch == 0 || m == 0 || n == 0; }
  double flops() const;
  /// The least that it moves to and from memory.
  double bytes() const;
};

/// The GEMM that makes the transpose of D, from A and B exchanged.
Problem transposed(Problem problem);

/// The same convolution, with its positions as the batch. Nothing if the lines of its output or of a term are
/// not evenly spaced.
std::optional<Problem> with_a_row_for_each_image(Problem problem);

/// Says all that a tuning depends on.
std::string to_string(const Problem& problem);

/// What may differ between the calls of one plan.
struct Operands {
  const void* a = nullptr;
  const void* b = nullptr;
  void* d = nullptr;
  std::array<const void*, kTermCount> terms = {};
  float alpha = 1;
  float beta = 1;
};

struct Product {
  Problem problem;
  Operands operands;
};

/// These check the arguments, and throw as Context's calls do.
Product product_of(const Gemm& gemm);
/// It is one image, or the lines of its output and terms are evenly spaced from image to image.
Product product_of(const Conv2d& conv);
/// Any convolution: as one product if it can be, and otherwise as one for each image.
void for_each_product(const Conv2d& conv, const std::function<void(const Product&)>& visit);

}  // namespace warpfuse::linalg
