// The largest batches and tables. These need some 15 GB on the GPU and on the host, and skip without them.
#include "calls.h"
#include "fixtures.h"
#include "trial.h"

namespace warpfuse::field {
namespace {

class ScaleTest : public testing::BackendTest {
 protected:
  /// Only for what a test sets up. A call that then runs out of memory is a failure.
  static void allocate_or_skip(const std::function<void()>& allocate) {
    try {
      allocate();
    } catch (const OutOfMemoryError& error) {
      GTEST_SKIP() << error.what();
    } catch (const std::bad_alloc&) {
      GTEST_SKIP() << "the host has too little memory";
    }
  }
};
WARPFUSE_ON_EVERY_BACKEND(ScaleTest);

// The batch is one tile of samples over and over, so the tile alone tells what it must give. The outputs lie
// so far apart that their offsets pass 2^31, and come back as d_output, so that the gradient vouches for all.
TEST_P(ScaleTest, FiftyMillionSamplesNeedNoMoreMemoryThanOne) {
  constexpr int64_t kTiles = 50;
  constexpr int kOutputStride = 44;
  const int64_t tile = device().is_gpu() ? 1000003 : 1003;
  const auto repeated = [&](int cols) {
    const Floats values = random_points(tile, cols);
    Floats all;
    all.reserve(kTiles * values.size());
    for (int i = 0; i < kTiles; ++i) all.insert(all.end(), values.begin(), values.end());
    return Buffer<float>(stream(), all);
  };
  Buffer<float> inputs;
  Buffer<float> targets;
  Buffer<float> outputs;
  allocate_or_skip([&] {
    inputs = repeated(2);
    targets = repeated(3);
    outputs = Buffer<float>(device(), kTiles * tile * kOutputStride);
  });
  if (IsSkipped()) return;

  for (const char* name : {"hash", "layered_hash"}) {
    SCOPED_TRACE(name);
    Model model = make_model(stream(), example_models().at(name).subject);
    Trainer trainer(model);
    trainer.set_learning_rate(0);
    Buffer<float> d_params(device(), model.n_params());
    const auto run = [&](int64_t rows) {
      const auto input = inputs.matrix(2).slice(0, 0, rows);
      const auto output = outputs.matrix(kOutputStride).slice(0, 0, rows).slice(1, 0, 3);
      outputs.zero(stream());
      d_params.zero(stream());
      model.infer(stream(), input, output);
      model.backward(stream(), input, output, {d_params.data(), static_cast<size_t>(d_params.size())});
      trainer.accumulate(stream(), input, targets.matrix(3).slice(0, 0, rows));

      Calls::Results results = {{"last outputs", Floats(std::min<int64_t>(rows, 1000) * kOutputStride)},
                                {"mean d_params", d_params.download(stream())},
                                {"gradient", trainer.gradient().download(stream())}};
      Floats& last = results["last outputs"];
      outputs.download(stream(), last, rows * kOutputStride - std::ssize(last));
      for (float& sum : results["mean d_params"]) sum /= static_cast<float>(rows);
      trainer.update(stream());
      results["loss"] = {trainer.loss(stream())};
      return results;
    };
    run(1);
    const int64_t allocations = device().allocation_count();
    // Losing one tile makes an error of 2e-2.
    expect_same(run(kTiles * tile), run(tile), 2e-3);
    EXPECT_EQ(device().allocation_count(), allocations);
  }
}

TEST_P(ScaleTest, SixteenLevelsOfFourMillionEntriesOfEightFeaturesMatchFloat64) {
  if (!device().is_gpu()) GTEST_SKIP() << "too slow on a small CPU";
  const GridConfig grid{
      .n_features_per_level = 8, .log2_hashmap_size = 22, .base_resolution = 256, .per_level_scale = 1.2F};
  ASSERT_EQ(Float64Encoding(grid, 3).n_params(), int64_t{16} * 8 << 22);
  std::optional<ModelTrial> trial;
  allocate_or_skip([&] { trial.emplace(stream(), Subject{3, 4, {grid, {64, 2}, Loss::kL2}}); });
  if (IsSkipped()) return;
  trial->draw_batch(100003, Strides::kPacked);
  trial->check_forward();
  trial->check_training();
}

}  // namespace
}  // namespace warpfuse::field
