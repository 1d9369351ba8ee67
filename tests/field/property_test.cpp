// Random configs, sizes and strides against float64. WARPFUSE_TEST_CASES sets how many each test tries.
#include <algorithm>

#include "any_subject.h"
#include "base/os.h"
#include "fixtures.h"
#include "trial.h"

namespace warpfuse::field {
namespace {

/// So that processes can share the work.
const std::vector<std::string> kShares = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"};

class PropertyTest : public NamedTest {
 protected:
  /// Each back end and each share has its own seeds. A GPU compiles for seconds for each.
  std::vector<uint32_t> seeds() const {
    const auto& backends = testing::backends();
    const auto backend = std::ranges::find(backends, std::get<0>(GetParam())) - backends.begin();
    const int count =
        std::stoi(os::environment("WARPFUSE_TEST_CASES").value_or(device().is_gpu() ? "1" : "5"));
    std::vector<uint32_t> seeds(count);
    for (int i = 0; i < count; ++i)
      seeds[i] = (i * backends.size() + backend) * kShares.size() + std::stoi(name());
    return seeds;
  }

  static void check_passes(Trial& trial, std::mt19937& random, int most_rows) {
    trial.draw_batch(between(random, 1, most_rows));
    const Wanted wanted =
        most_rows > 100 ? Wanted::kAll : between(random, Wanted::kAll, Wanted::kAllButParams);
    trial.check_forward();
    trial.check_backward(wanted);
    trial.check_double_backward(wanted);
  }

  int large_batch() const { return device().is_gpu() ? 100000 : 2000; }
};
WARPFUSE_FOR_EVERY_NAME(PropertyTest, kShares);

TEST_P(PropertyTest, ModelsMatchFloat64) {
  for (const uint32_t seed : seeds()) {
    std::mt19937 random(seed);
    std::optional<ModelTrial> trial;
    const auto checks = [&] {
      std::mt19937 sizes = random;
      for (const int most_rows : {70, large_batch()}) {
        check_passes(*trial, sizes, most_rows);
        trial->check_training(/*with_pdf=*/seed % 2 == 0);
      }
    };
    while (!trial || !trial->is_fair() || !trial->can_judge(checks))
      trial.emplace(stream(), any_subject(random), seed);
    checks();
    if (HasFailure()) return;
  }
}

TEST_P(PropertyTest, EncodingsMatchFloat64) {
  for (const uint32_t seed : seeds()) {
    std::mt19937 random(~seed);
    Subject subject = any_subject(random);
    subject.n_outputs = 0;
    EncodingTrial trial(stream(), subject, seed);
    for (const int most_rows : {70, large_batch() / 4}) check_passes(trial, random, most_rows);
    if (HasFailure()) return;
  }
}

}  // namespace
}  // namespace warpfuse::field
