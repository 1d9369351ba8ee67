#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "linalg/ragged/cuda/conv_tilings.h"
#include "linalg/ragged/cuda/memory.h"
#include "ragged/reference.h"
#include "runtime/arch_names.h"
#include "runtime/cuda/gpu.h"
#include "support/backends.h"

namespace warpfuse::ragged {
namespace {

using linalg::F16Format;
using reference::Rows;

constexpr auto kMish = linalg::Activation::kMish;
constexpr int kWidth = 19;

const std::vector<ConvProblem> kProblems = {
    {3,
     kWidth,
     4,
     8,
     {.adds_residual = true, .stores_raw = true, .stores_activated = true, .activation = kMish}},
    {3, kWidth, 3, 3, {.adds_image_bias = true, .stores_activated = true, .activation = kMish}},
    {5, kWidth, 1, 5, {.adds_image_bias = true, .stores_raw = true}},
    {1, kWidth, 6, 11, {.adds_residual = true, .stores_raw = true}},
    {1, kWidth, 4, 9, {.normalizes = true, .rotates = true, .stores_raw = true}},
    {1, kWidth, 3, 10, {.normalizes = true, .is_gated = true, .stores_raw = true}},
    {1, kWidth, 1, 1, {.stores_raw = true}}};

/// The two extremes in size, and others at random.
reference::Layout mixed_images(std::mt19937& random, int count) {
  reference::Layout layout;
  layout.add(1, 1);
  layout.add(kWidth, kWidth);
  for (int i = 2; i < count; ++i) layout.add(1 + random() % kWidth, 1 + random() % kWidth);
  return layout;
}

/// One of each kind of block and of cluster, with tiles and steps at random.
std::vector<ConvShape> sample_of_shapes(std::mt19937& random, const cuda::Arch& arch,
                                        const ConvProblem& problem) {
  std::vector<ConvShape> all = conv_shapes(arch, problem);
  std::ranges::shuffle(all, random);
  std::map<std::vector<int>, ConvShape> kinds;
  for (const ConvShape& shape : all) {
    kinds.try_emplace({shape.warps, shape.strips, shape.blocks_per_sm}, shape);
    kinds.try_emplace({shape.splits, shape.keeps_weights ? 1 : 0}, shape);
  }
  std::vector<ConvShape> sample;
  sample.reserve(kinds.size());
  for (const auto& [kind, shape] : kinds) sample.push_back(shape);
  return sample;
}

/// A batch on the GPU. It has room for more rows than it has, and those hold NaNs.
class GpuBatch {
 public:
  GpuBatch(Stream stream, const reference::Layout& layout)
      : stream_(std::move(stream)),
        rows_(static_cast<int>(layout.points.size())),
        memory_(stream_.device(), static_cast<int>(layout.images.size()), most_rows()) {
    memory_.counts.upload(stream_, std::vector<Counts>{{static_cast<int>(layout.images.size()), rows_}});
    memory_.images.upload(stream_, layout.images);
    memory_.points.upload(stream_, layout.points);
  }

  int most_rows() const { return rows_ + 300; }
  Batch batch() const { return memory_.batch(); }

  TensorMemory tensor(int channels, const Rows& rows = {}) const {
    TensorMemory tensor(stream_, batch(), channels / kSlabChannels);
    std::vector<uint16_t> halves(tensor.bytes.size() / 2, F16Format::encode(NAN));
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int c = 0; c < channels; ++c) halves[index(row, c)] = F16Format::encode(rows[row][c]);
    }
    tensor.bytes.upload(stream_, {reinterpret_cast<const char*>(halves.data()), 2 * halves.size()});
    return tensor;
  }

  /// In fp16's roundings of the expected value, or of `floor` if that is larger. A NaN counts as infinite.
  double worst_error(const TensorMemory& tensor, const Rows& expected, double floor) const {
    const std::vector<char> bytes = tensor.bytes.download(stream_);
    const auto* halves = reinterpret_cast<const uint16_t*>(bytes.data());
    double worst = 0;
    for (int row = 0; row < rows_; ++row) {
      for (int c = 0; c < std::ssize(expected[row]); ++c) {
        const double error = std::abs(F16Format::decode(halves[index(row, c)]) - expected[row][c]);
        worst = std::max(worst,
                         std::isnan(error) ? INFINITY : error / std::max(floor, std::abs(expected[row][c])));
      }
    }
    return worst * 2048;
  }

 private:
  int64_t index(int row, int channel) const {
    return batch().offset(kRowsBefore + row, channel / 8) / 2 + channel % 8;
  }

  Stream stream_;
  int rows_;
  BatchMemory memory_;
};

class RaggedTest : public testing::BackendTest {
 protected:
  void check(const ConvProblem& problem) {
    const reference::Layout layout = mixed_images(random_, 14);
    const reference::Convolution expected(random_, problem, layout);
    const GpuBatch batch(stream(), layout);
    std::vector<int> places(std::max(expected.inputs, expected.sums));
    std::iota(places.begin(), places.end(), 0);
    const Buffer<uint16_t> weights(
        stream(), pack_weights(problem, expected.weights, std::span(places).first(expected.inputs),
                               std::span(places).first(expected.sums)));
    const Buffer<float> turns(stream(), expected.turns), bias(stream(), expected.bias);
    const Buffer<float> scale(stream(), expected.scale), shift(stream(), expected.shift);
    const TensorMemory input = batch.tensor(expected.inputs, expected.input);

    const std::vector<ConvShape> shapes = sample_of_shapes(random_, device().gpu().arch(), problem);
    std::vector<cuda::Program> programs;
    std::ranges::transform(shapes, std::back_inserter(programs), conv_program);
    const std::vector<cuda::Kernel> kernels = device().gpu().load(programs);
    for (size_t i = 0; i < 2 * shapes.size(); ++i) {
      // With few SMs, blocks take several tiles.
      const int sm_count = i % 2 == 0 ? device().gpu().info().sm_count : 3;
      SCOPED_TRACE(to_string(shapes[i / 2]) + " on " + std::to_string(sm_count) + " SMs");
      const TensorMemory raw = batch.tensor(expected.outputs, expected.residual);
      const TensorMemory activated = batch.tensor(expected.outputs);
      Convolution(kernels[i / 2], problem, shapes[i / 2], batch.most_rows(), sm_count)
          .launch(stream(), {.batch = batch.batch(),
                             .input = input.first_row(),
                             .weights = reinterpret_cast<const char*>(weights.data()),
                             .inverse_channels = 1 / static_cast<float>(expected.inputs),
                             .epsilon = reference::Convolution::kEpsilon,
                             .turns = turns.data(),
                             .turning_slabs = expected.turning_slabs(),
                             .image_bias = bias.data(),
                             .bias_stride = expected.outputs,
                             .residual = raw.first_row(),
                             .raw = raw.first_row(),
                             .scale = scale.data(),
                             .shift = shift.data(),
                             .activated = activated.first_row(),
                             .goes_backwards = i % 3 == 0});
      // Only the result is rounded to fp16. The rest is for sums in fp32, and for approximate functions.
      if (problem.epilogue.stores_raw) {
        EXPECT_LT(batch.worst_error(raw, expected.raw, 1), 1.25);
      }
      if (problem.epilogue.stores_activated) {
        EXPECT_LT(batch.worst_error(activated, expected.activated, 1), 1.25);
      }
    }
  }

  std::mt19937 random_{1};
};

// The CPU has no ragged kernels.
INSTANTIATE_TEST_SUITE_P(On, RaggedTest,
                         ::testing::ValuesIn(testing::backends().begin() + 1, testing::backends().end()),
                         [](const auto& backend) { return backend.param; });

TEST_P(RaggedTest, Windows) {
  for (const ConvProblem& problem : kProblems) {
    if (problem.size > 1) check(problem);
  }
}

TEST_P(RaggedTest, SingleTaps) {
  for (const ConvProblem& problem : kProblems) {
    if (problem.size == 1) check(problem);
  }
}

TEST_P(RaggedTest, Attention) {
  constexpr int kPoints = kWidth * kWidth;
  cuda::Gpu& gpu = device().gpu();
  for (const AttentionProblem& problem :
       {AttentionProblem{3, 3, 32, 32, kPoints}, {4, 2, 64, 32, kPoints}, {2, 1, 96, 128, kPoints}}) {
    const reference::Layout layout = mixed_images(random_, 7);
    const GpuBatch batch(stream(), layout);
    const int channels =
        (problem.query_heads + problem.key_heads) * problem.key_size + problem.key_heads * problem.value_size;
    // Scores spread over far more than fp16 could hold as weights.
    const Rows rows = reference::noisy_rows(random_, layout.points.size(), channels, 1.25);
    const Rows expected = reference::attention(problem, layout, rows);
    const TensorMemory input = batch.tensor(channels, rows);
    for (const int planned_rows : {1, 100 * kPoints}) {
      const AttentionShape shape = attention_shape(gpu.arch(), gpu.info().sm_count, problem, planned_rows);
      const TensorMemory output = batch.tensor(problem.query_heads * problem.value_size);
      Attention(gpu.load(attention_program(shape)), problem, shape, planned_rows)
          .launch(stream(), batch.batch(), input.first_row(), output.first_row());
      // The weights and the result are each rounded once, and values reach about 4.
      EXPECT_LT(batch.worst_error(output, expected, 4), 2) << problem.key_size << " for " << planned_rows;
    }
  }
}

TEST(ConvShapes, FitEveryGpuAndProblem) {
  std::mt19937 random(1);
  for (const std::string& name : arch_names()) {
    const cuda::Arch arch = cuda::arch_named(name);
    for (int i = 0; i < 100; ++i) {
      ConvProblem problem = kProblems[i % kProblems.size()];
      problem.input_slabs = static_cast<int>(1 + random() % 40);
      problem.sum_slabs = static_cast<int>(1 + random() % 40) * (problem.epilogue.is_gated ? 2 : 1);
      const std::vector<ConvShape> shapes = conv_shapes(arch, problem);
      ASSERT_FALSE(shapes.empty()) << name << " " << i;
      for (const ConvShape& shape : shapes) {
        ASSERT_LE(shape.shared_bytes(), arch.shared_bytes_each(shape.blocks_per_sm)) << to_string(shape);
        ASSERT_LE(shape.tile_rows() + shape.halo, kRowsAfter) << to_string(shape);
      }
    }
  }
}

}  // namespace
}  // namespace warpfuse::ragged
