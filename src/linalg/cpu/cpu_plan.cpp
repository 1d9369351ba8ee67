// Each task makes one block of D, and tasks share nothing. A task takes k in steps. It packs the step's piece
// of B as floats, where they stay in its core's second-level cache, and then multiplies strips of A by that.
// After the last step a strip's sums go through the epilogue at once. If there are too few blocks for the
// threads, k is cut too, and a second pass adds the parts in order.
//
// Thin products would waste that packing. With few columns they are taken as dot products, and with few rows
// B may stay where it is.
//
// Every type is multiplied as fp32. For s8 that is exact within a step, and the steps are added as integers.
#include "linalg/cpu/cpu_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "linalg/cpu/blocking.h"
#include "linalg/cpu/copy_matrix.h"
#include "linalg/cpu/dot_products.h"
#include "linalg/cpu/factor.h"
#include "linalg/cpu/finish.h"
#include "linalg/cpu/tile_product.h"
#include "runtime/cpu.h"

namespace warpfuse::linalg {
namespace {

Factor a_of(const Problem& problem) {
  return problem.convolution ? Factor(problem.a.type, problem.convolution->input, problem.m)
                             : Factor(problem.a, problem.m, problem.k);
}

Factor b_of(const Problem& problem) {
  return problem.convolution ? Factor(problem.b.type, problem.convolution->filters, 0)
                             : Factor(problem.b, problem.n, problem.k);
}

/// Vectors lie along B's rows, so B must be turned if k is its grain, and A never is. When the other factor
/// is thin, turning would cost more than multiplying; and a thin B leaves lanes idle for nothing if A needs
/// no turning.
bool is_better_transposed(const Problem& problem) {
  if (problem.convolution) return false;
  if (problem.m < problem.n) return problem.m <= kLineFloats && b_of(problem).grain() == Along::kRow;
  return problem.n < std::min(problem.m, kLineFloats) && a_of(problem).grain() == Along::kColumn;
}

void add(float& sum, float part) { sum += part; }

template <class Part>
void add(int32_t& sum, Part part) {
  sum = static_cast<int32_t>(static_cast<uint32_t>(sum) + static_cast<uint32_t>(static_cast<int32_t>(part)));
}

template <class Sum, class Part>
void add(MatrixView<Sum> sums, MatrixView<Part> parts) {
  for (int64_t i = 0; i < sums.rows(); ++i) {
    for (int64_t j = 0; j < sums.cols(); ++j)
      add(sums.data[i * sums.stride[0] + j], parts.data[i * parts.stride[0] + j]);
  }
}

/// `Sum` is float, or int32_t for s8. The workspace has each thread's scratch, and then, if k is cut, each
/// task's sums.
template <class Sum>
class CpuPlan final : public Plan {
 public:
  CpuPlan(const Problem& problem, int threads)
      : is_transposed_(is_better_transposed(problem)),
        problem_(is_transposed_ ? transposed(problem) : problem),
        a_(a_of(problem_)),
        b_(b_of(problem_)),
        blocking_(blocking_of(problem_, b_.grain(), threads)),
        takes_dots_(a_.grain() == Along::kRow && are_dots_quicker(problem_.n, blocking_.step_depth)),
        threads_(threads),
        stride_(spread_stride(blocking_.n.size)) {}

  std::string name() const override {
    return fmt::format("{}_{}_{}x{}_{}", takes_dots_ ? "dots" : "simd", name_of(problem_.a.type),
                       blocking_.m.size, blocking_.n.size, blocking_.step_depth);
  }

  double waves() const override { return static_cast<double>(blocking_.tasks()) / threads_; }

  int64_t workspace_bytes() const override {
    return (threads_ * scratch_floats() + (is_split() ? blocking_.tasks() * block_floats() : 0)) *
           sizeof(float);
  }

  void run(const Stream& /*stream*/, const Operands& given, void* workspace) const override {
    Operands operands = given;
    if (is_transposed_) std::swap(operands.a, operands.b);
    auto* const scratches = static_cast<float*>(workspace);
    auto* const parts = reinterpret_cast<Sum*>(scratches + threads_ * scratch_floats());

    const Cut tasks{blocking_.tasks(), blocking_.tasks_at_once};
    cpu::parallel_for(threads_, tasks.parts(), [&](int64_t group, int worker) {
      Scratch scratch = scratch_at(scratches + worker * scratch_floats());
      for (int64_t task = group * tasks.size; task < group * tasks.size + tasks.size_of(group); ++task) {
        if (is_split()) scratch.sums = parts + task * block_floats();
        run_task(operands, task, scratch);
      }
    });
    if (is_split()) add_parts(operands, parts);
  }

 private:
  struct Block {
    Place corner;
    int64_t rows;
    int64_t cols;
  };

  struct Scratch {
    float* packed_b;
    float* strip_of_a;
    /// A strip's sums over one step, on their way to integers.
    float* step_sums;
    Sum* sums;
  };

  bool is_split() const { return blocking_.k.size < problem_.k; }
  int64_t strip_rows() const { return std::min(kCpuStripRows, blocking_.m.size); }
  int64_t block_floats() const { return blocking_.m.size * stride_; }
  int64_t packed_floats() const { return Factor::scratch_floats(blocking_.n.size, blocking_.step_depth); }
  int64_t strip_floats() const { return Factor::scratch_floats(strip_rows(), blocking_.step_depth); }
  int64_t scratch_floats() const {
    return packed_floats() + strip_floats() + strip_rows() * stride_ + block_floats();
  }

  Scratch scratch_at(float* first) const {
    float* const strip_of_a = first + packed_floats();
    float* const step_sums = strip_of_a + strip_floats();
    return {first, strip_of_a, step_sums, reinterpret_cast<Sum*>(step_sums + strip_rows() * stride_)};
  }

  template <class T>
  MatrixView<T> matrix(T* data, int64_t rows, int64_t cols) const {
    return {data, {rows, cols}, {stride_, 1}};
  }

  Block block_at(int64_t index) const {
    const auto [block_row, across] = std::div(index, blocking_.n.parts());
    const auto [in_batch, down] = std::div(block_row, blocking_.m.parts());
    return {{in_batch, down * blocking_.m.size, across * blocking_.n.size},
            blocking_.m.size_of(down),
            blocking_.n.size_of(across)};
  }

  void run_task(const Operands& operands, int64_t task, const Scratch& scratch) const {
    const auto [index, part] = std::div(task, blocking_.k.parts());
    const Block block = block_at(index);
    const auto& [corner, rows, cols] = block;
    const Cut steps{blocking_.k.size_of(part), blocking_.step_depth};
    const bool keeps_sums = is_split() || steps.parts() > 1;
    for (int64_t step = 0; step < steps.parts(); ++step) {
      const int64_t first_k = part * blocking_.k.size + step * steps.size;
      const int64_t depth = steps.size_of(step);
      const MatrixView<const float> b =
          piece_of_b(operands.b, {corner.matrix, corner.col, first_k}, cols, depth, scratch.packed_b);
      for (int64_t row = 0; row < rows; row += kCpuStripRows) {
        const MatrixView<const float> a =
            a_.view(operands.a, {corner.matrix, corner.row + row, first_k},
                    std::min(kCpuStripRows, rows - row), depth, scratch.strip_of_a, a_.grain());
        const MatrixView<Sum> sums =
            matrix(scratch.sums + (keeps_sums ? row * stride_ : 0), a.rows(), b.cols());
        multiply(a, b, sums, step == 0, scratch.step_sums);
        if (!is_split() && step + 1 == steps.parts()) finish_strip(operands, block, row, sums);
      }
    }
  }

  /// As `depth` rows, in the form that multiply_floats takes.
  MatrixView<const float> piece_of_b(const void* data, const Place& corner, int64_t cols, int64_t depth,
                                     float* scratch) const {
    if (takes_dots_) return transposed(b_.view(data, corner, cols, depth, scratch, Along::kRow));
    if (blocking_.leaves_b_in_place) return transposed(b_.in_place(data, corner, cols, depth));
    return pack_b(data, corner, cols, depth, scratch);
  }

  /// Zeros fill its rows up to whole cache lines: whatever lay there might be slow, subnormal numbers.
  MatrixView<const float> pack_b(const void* data, const Place& corner, int64_t cols, int64_t depth,
                                 float* scratch) const {
    const MatrixView<float> packed = matrix(scratch, depth, round_up(cols, kLineFloats));
    if (cols < packed.cols()) {
      for (int64_t i = 0; i < depth; ++i)
        std::fill_n(&packed(i, packed.cols() - kLineFloats), kLineFloats, 0.0F);
    }
    b_.read(data, corner, transposed(packed.slice(1, 0, cols)));
    return packed;
  }

  void multiply(MatrixView<const float> a, MatrixView<const float> b, MatrixView<Sum> sums, bool is_first,
                float* step_scratch) const {
    if constexpr (std::is_same_v<Sum, float>) {
      multiply_floats(a, b, sums, /*adds=*/!is_first);
    } else {
      const MatrixView<float> step_sums = matrix(step_scratch, sums.rows(), sums.cols());
      multiply_floats(a, b, step_sums, /*adds=*/false);
      if (is_first) std::fill_n(sums.data, sums.rows() * stride_, 0);
      add(sums, step_sums);
    }
  }

  void multiply_floats(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> sums,
                       bool adds) const {
    if (takes_dots_) return multiply_by_dots(a, b, sums, adds);
    multiply_tile(a, b, sums, adds ? TileEpilogue::kAdd : TileEpilogue::kStore);
  }

  void finish_strip(const Operands& operands, const Block& block, int64_t row,
                    MatrixView<const Sum> sums) const {
    finish(problem_, operands, {block.corner.matrix, block.corner.row + row, block.corner.col},
           sums.slice(1, 0, block.cols));
  }

  void add_parts(const Operands& operands, Sum* parts) const {
    const int64_t strips = ceil_div(blocking_.m.size, kCpuStripRows);
    cpu::parallel_for(threads_, blocking_.blocks() * strips, [&](int64_t strip, int /*worker*/) {
      const int64_t index = strip / strips;
      const int64_t row = strip % strips * kCpuStripRows;
      const Block block = block_at(index);
      if (row >= block.rows) return;
      const auto sums_of = [&](int64_t part) {
        return matrix(parts + (index * blocking_.k.parts() + part) * block_floats() + row * stride_,
                      std::min(kCpuStripRows, block.rows - row), block.cols);
      };
      for (int64_t part = 1; part < blocking_.k.parts(); ++part) add(sums_of(0), sums_of(part));
      finish_strip(operands, block, row, sums_of(0));
    });
  }

  bool is_transposed_;
  Problem problem_;
  Factor a_;
  Factor b_;
  Blocking blocking_;
  bool takes_dots_;
  int threads_;
  /// Of the rows of packed B and of sums.
  int64_t stride_;
};

}  // namespace

std::unique_ptr<Plan> make_cpu_plan(const Problem& problem, int threads) {
  if (problem.a.type == Type::kS8) return std::make_unique<CpuPlan<int32_t>>(problem, threads);
  return std::make_unique<CpuPlan<float>>(problem, threads);
}

}  // namespace warpfuse::linalg
