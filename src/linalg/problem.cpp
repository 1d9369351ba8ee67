#include "linalg/problem.h"

#include <fmt/core.h>

#include <utility>

namespace warpfuse::linalg {
namespace {

std::string to_string(const Layout& layout) {
  return fmt::format("{}:{},{},{}{}", name_of(layout.type), layout.batch_stride, layout.row_stride,
                     layout.col_stride, layout.is_aligned ? "" : ":unaligned");
}

std::string to_string(const Slide& slide) {
  return fmt::format("{}/{}/{}/{}/{}@{}", slide.extent, slide.taps, slide.stride, slide.padding,
                     slide.dilation, slide.pitch);
}

std::string to_string(const Patches& patches) {
  return fmt::format("{}@{},{},{},{}@{}", patches.images, patches.image_pitch, to_string(patches.y),
                     to_string(patches.x), patches.channels, patches.channel_pitch);
}

double distinct_bytes(const Layout& layout, int64_t batch, int64_t rows, int64_t cols) {
  const auto count = [](int64_t extent, int64_t stride) {
    return static_cast<double>(stride == 0 ? 1 : extent);
  };
  return count(batch, layout.batch_stride) * count(rows, layout.row_stride) * count(cols, layout.col_stride) *
         bytes_of(layout.type);
}

double elements_of(const Patches& patches) {
  return static_cast<double>(patches.images) * patches.y.extent * patches.x.extent * patches.channels;
}

}  // namespace

double Problem::flops() const {
  return 2 * static_cast<double>(batch) * static_cast<double>(m) * static_cast<double>(n) *
         static_cast<double>(k);
}

double Problem::bytes() const {
  double sum = convolution
                   ? (elements_of(convolution->input) + elements_of(convolution->filters)) * bytes_of(a.type)
                   : distinct_bytes(a, batch, m, k) + distinct_bytes(b, batch, n, k);
  for (const auto& term : terms) sum += term ? distinct_bytes(*term, batch, m, n) : 0;
  return sum + distinct_bytes(d, batch, m, n);
}

Problem transposed(Problem problem) {
  std::swap(problem.m, problem.n);
  std::swap(problem.a, problem.b);
  std::swap(problem.d.row_stride, problem.d.col_stride);
  for (std::optional<Layout>& term : problem.terms) {
    if (term) std::swap(term->row_stride, term->col_stride);
  }
  return problem;
}

std::optional<Problem> with_a_row_for_each_image(Problem problem) {
  const Patches& input = problem.convolution.value().input;
  const bool is_one_matrix = problem.batch == 1;
  if (!is_one_matrix && problem.batch != input.images) return std::nullopt;
  problem.batch = int64_t{input.y.positions} * input.x.positions;
  problem.m = input.images;
  const auto restate = [&](Layout& layout) {
    const int64_t image_stride = is_one_matrix ? problem.batch * layout.row_stride : layout.batch_stride;
    layout.batch_stride = problem.batch > 1 ? layout.row_stride : 0;
    layout.row_stride = image_stride;
  };
  restate(problem.d);
  for (std::optional<Layout>& term : problem.terms) {
    if (term) restate(*term);
  }
  return problem;
}

std::string to_string(const Problem& problem) {
  std::string text =
      fmt::format("product {}x{}x{}x{} a={} b={} d={} {} {}{}", problem.batch, problem.m, problem.n,
                  problem.k, to_string(problem.a), to_string(problem.b), to_string(problem.d),
                  name_of(problem.math), name_of(problem.activation), problem.has_alpha ? " alpha" : "");
  for (int term = 0; term < kTermCount; ++term) {
    if (const auto& layout = problem.terms[term]) text += fmt::format(" term{}={}", term, to_string(*layout));
  }
  if (const auto& convolution = problem.convolution)
    text +=
        fmt::format(" input={} filters={}", to_string(convolution->input), to_string(convolution->filters));
  return text;
}

}  // namespace warpfuse::linalg
