// The benchmarks' own checks must pass for any model, and must be tight enough to mean something.
#include "field/bench/workloads.h"
#include "fixtures.h"
#include "subjects.h"

namespace warpfuse::field {
namespace {

class WorkloadTest : public NamedTest {};
const std::vector<std::string> kWorkloadModels = {"hash",
                                                  "grid_and_harmonics",
                                                  "identity20_256x2",
                                                  "identity3_128x8_sine",
                                                  "frequency_64x2_squareplus",
                                                  "bf16_128x6_bias",
                                                  "fp32_nested_100x3_sine_bias",
                                                  "layered_hash"};
WARPFUSE_FOR_EVERY_NAME(WorkloadTest, kWorkloadModels);

TEST_P(WorkloadTest, Verifies) {
  const Subject& subject = example_models().at(name()).subject;
  const NamedModel model{name(), subject.config, subject.n_inputs, subject.n_outputs, subject.method};
  const double most_room = subject.config.precision == Precision::kBf16 ? 0.15 : 0.04;
  for (const auto make : {make_inference_workload, make_training_workload}) {
    const auto workload = make(stream(), model, device().is_gpu() ? 1 << 17 : 1 << 9, 1);
    for (int call = 0; call < 8; ++call) workload->run(call);
    for (const measure::Check& check : workload->verify()) {
      EXPECT_LE(check.error, check.limit) << check.what;
      EXPECT_LE(check.limit, most_room) << check.what;
    }
  }
}

}  // namespace
}  // namespace warpfuse::field
