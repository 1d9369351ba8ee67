#include "linalg/bench/case.h"

#include <fmt/core.h>

#include <numeric>

namespace warpfuse::linalg {
namespace {

Array matrices(void* data, Type type, Order order, int64_t batch, int64_t rows, int64_t cols) {
  return order == Order::kRowMajor ? dense(data, type, {batch, rows, cols})
                                   : dense(data, type, {batch, cols, rows}).transposed();
}

Array images(void* data, Type type, const std::array<int64_t, 4>& shape) {
  return dense(data, type, {shape[0], shape[1], shape[2], shape[3]});
}

/// Even those that the case lacks.
ByRole<Array> arrays_of(const Case& subject, const ByRole<void*>& memory) {
  ByRole<Array> arrays;
  if (const auto* gemm = std::get_if<GemmShape>(&subject.shape)) {
    arrays[kA] = matrices(memory[kA], subject.a, gemm->a, gemm->batch, gemm->m, gemm->k);
    arrays[kB] = matrices(memory[kB], subject.b, gemm->b, gemm->batch, gemm->k, gemm->n);
    arrays[kD] = matrices(memory[kD], subject.d, gemm->d, gemm->batch, gemm->m, gemm->n);
  } else {
    const auto& [input, filters, stepping] = std::get<ConvShape>(subject.shape);
    arrays[kA] = images(memory[kA], subject.a, input);
    arrays[kB] = images(memory[kB], subject.b, filters);
    arrays[kD] = images(memory[kD], subject.d, conv2d_shape(arrays[kA], arrays[kB], stepping));
  }
  arrays[kC] = arrays[kD];
  arrays[kC].data = memory[kC];
  arrays[kBiases] = dense(memory[kBiases], subject.d, {arrays[kD].shape[arrays[kD].rank - 1]});
  return arrays;
}

}  // namespace

Type usual_output(Type input) {
  return input == Type::kS8 ? Type::kS32 : is_fp8(input) ? Type::kBf16 : input;
}

ByRole<Extent> extents_of(const Case& subject) {
  const ByRole<Array> arrays = arrays_of(subject, {});
  ByRole<Extent> extents;
  double bytes = 0;
  for (int role = 0; role < kRoleCount; ++role) {
    const Array& array = arrays[role];
    const bool is_absent = (role == kC && subject.beta == 0) || (role == kBiases && !subject.has_bias);
    const double elements = std::accumulate(array.shape.begin(), array.shape.begin() + array.rank,
                                            is_absent ? 0.0 : 1.0, std::multiplies<double>());
    bytes += elements * bytes_of(array.type);
    if (bytes > kMaxCaseBytes)
      throw ShapeError(fmt::format("a benchmark's arrays may take {} GiB together; choose smaller sizes",
                                   kMaxCaseBytes >> 30));
    extents[role] = {array.type, static_cast<int64_t>(elements)};
  }
  return extents;
}

Arguments arguments_of(const Case& subject, const ByRole<void*>& memory) {
  const ByRole<Array> arrays = arrays_of(subject, memory);
  Epilogue epilogue{.alpha = subject.alpha, .beta = subject.beta, .activation = subject.activation};
  if (subject.beta != 0) epilogue.c = arrays[kC];
  if (subject.has_bias) epilogue.bias = arrays[kBiases];
  if (const auto* conv = std::get_if<ConvShape>(&subject.shape))
    return Conv2d{arrays[kA], arrays[kB], arrays[kD], conv->stepping, epilogue, subject.math};
  return Gemm{arrays[kA], arrays[kB], arrays[kD], epilogue, subject.math};
}

const Array& output_of(const Arguments& arguments) {
  const auto* gemm = std::get_if<Gemm>(&arguments);
  return gemm != nullptr ? gemm->d : std::get<Conv2d>(arguments).output;
}

Product product_of(const Arguments& arguments) {
  return std::visit([](const auto& call) { return product_of(call); }, arguments);
}

Problem problem_of(const Case& subject) {
  extents_of(subject);
  // Addresses that are aligned and far enough apart. Nothing reads them.
  ByRole<void*> memory;
  for (int role = 0; role < kRoleCount; ++role)
    memory[role] = reinterpret_cast<void*>((role + 1) * kMaxCaseBytes);  // NOLINT(performance-no-int-to-ptr)
  return product_of(arguments_of(subject, memory)).problem;
}

}  // namespace warpfuse::linalg
