// Checks a matrix product's arrays, and restates them as a Product.
#include "linalg/arguments.h"

namespace warpfuse::linalg {
namespace {

void set_strides(Layout& layout, const ConstArray& array) {
  const auto stride = [&](int axis) {
    return from_end(array, axis) > 1 ? array.stride[array.rank - axis] : 0;
  };
  layout.batch_stride = stride(3);
  layout.row_stride = stride(2);
  layout.col_stride = stride(1);
}

}  // namespace

Product product_of(const Gemm& gemm) {
  const Checker checker("gemm");
  const auto& [a, b, d, epilogue, math] = gemm;
  checker.check("A", a, 2, 3);
  checker.check("B", b, 2, 3);
  checker.check("D", d, 2, 3);
  const int64_t m = from_end(a, 2);
  const int64_t n = from_end(b, 1);
  const int64_t k = from_end(a, 1);
  if (from_end(b, 2) != k) {
    checker.refuse("A is {}, so B needs {} rows but has {}{}", shape_of(a), k, from_end(b, 2),
                   n == k ? "; is B transposed?" : "");
  }
  const int64_t batch = from_end(a, 3) != 1   ? from_end(a, 3)
                        : from_end(b, 3) != 1 ? from_end(b, 3)
                                              : from_end(d, 3);
  if (from_end(b, 3) != 1 && from_end(b, 3) != batch)
    checker.refuse("A is a batch of {} and B one of {}; they must be equal, or one of them 1", batch,
                   from_end(b, 3));
  const bool is_batched = std::max({a.rank, b.rank, d.rank}) == 3;
  checker.check_output(
      "D", d,
      is_batched ? ConstArray{.rank = 3, .shape = {batch, m, n}} : ConstArray{.rank = 2, .shape = {m, n}}, a,
      b);
  checker.check_types(a.type, b.type);

  Product product =
      assemble(a, b, d.data, epilogue, math, spreads_of(checker, epilogue, "D", d),
               [](const Spread& spread) { return spread.layout(spread.strides[1], spread.strides[2]); });
  Problem& problem = product.problem;
  problem.batch = batch;
  problem.m = m;
  problem.n = n;
  problem.k = k;
  set_strides(problem.a, a);
  set_strides(problem.b, b.transposed());
  if (std::min(m, n) > 1 && std::abs(problem.d.row_stride) < std::abs(problem.d.col_stride)) {
    problem = transposed(problem);
    std::swap(product.operands.a, product.operands.b);
  }
  return product;
}

}  // namespace warpfuse::linalg
