// With "deterministic", two runs give the same bits.
#include "calls.h"
#include "encodings.h"
#include "fixtures.h"
#include "subjects.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

class DeterminismTest : public NamedTest {
 protected:
  /// A GPU needs many blocks before their order can vary.
  std::vector<int64_t> batches() const {
    return device().is_gpu() ? std::vector<int64_t>{5001, 200001} : std::vector<int64_t>{1001};
  }
};

class ModelDeterminismTest : public DeterminismTest {};
const std::vector<std::string> kDeterministicModels = {"hash_deterministic", "nerf", "nested_deterministic",
                                                       "bf16_128x6_bias", "layered_hash"};
WARPFUSE_FOR_EVERY_NAME(ModelDeterminismTest, kDeterministicModels);

TEST_P(ModelDeterminismTest, TrainingAndPassesRepeat) {
  Subject subject = example_models().at(name()).subject;
  subject.config.deterministic = true;
  for (const int64_t rows : batches()) {
    const auto run = [&] {
      Model model(device(), subject.config, subject.n_inputs, subject.n_outputs);
      model.set_method(subject.method);
      Trainer trainer(model);
      Calls calls(stream(), model, random_points(rows, subject.n_inputs));
      Floats losses;
      for (int step = 0; step < (device().is_gpu() ? 30 : 4); ++step) {
        trainer.train_step(stream(), calls.input(), calls.target());
        losses.push_back(trainer.loss(stream()));
      }
      EXPECT_NE(losses.back(), losses.front());
      Calls::Results results = calls.run();
      results["losses"] = losses;
      results["params"] = model.params(stream());
      return results;
    };
    SCOPED_TRACE(rows);
    expect_same(run(), run(), 0);
  }
}

class EncodingDeterminismTest : public DeterminismTest {};
const std::vector<std::string> kDeterministicEncodings = {"hash2d_f2", "shared_and_unused"};
WARPFUSE_FOR_EVERY_NAME(EncodingDeterminismTest, kDeterministicEncodings);

TEST_P(EncodingDeterminismTest, PassesRepeat) {
  const auto& [n_inputs, config] = example_encodings().at(name());
  Encoding encoding(device(), config, n_inputs, /*deterministic=*/true);
  for (const int64_t rows : batches()) {
    SCOPED_TRACE(rows);
    Calls calls(stream(), encoding, random_points(rows, n_inputs));
    const Calls::Results first = calls.run();
    for (int run = 0; run < 3; ++run) expect_same(calls.run(), first, 0);
  }
}

}  // namespace
}  // namespace warpfuse::field
