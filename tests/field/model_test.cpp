// Inference, gradients, second derivatives and the training gradient of many models, against float64.
#include "fixtures.h"
#include "trial.h"

namespace warpfuse::field {
namespace {

constexpr int64_t kThoroughRows = 3001;
constexpr int64_t kHugeRows = (1 << 20) + 77;

class ModelTest : public NamedTest {};
WARPFUSE_FOR_EVERY_NAME(ModelTest, names_in(example_models()));

TEST_P(ModelTest, MatchesFloat64) {
  const auto& [subject, extras] = example_models().at(name());
  ModelTrial trial(stream(), subject);
  ASSERT_TRUE(trial.is_fair()) << "this model has too many ReLUs to be judged in its precision";

  using enum Strides;
  std::vector<std::pair<int64_t, Strides>> batches = {
      {64, kPacked}, {1, kPacked}, {63, kColumnMajor}, {65, kReversed}, {kThoroughRows, kPaddedAndUnaligned}};
  // A CPU gets as many rows as it can take in a moment.
  const int64_t n_weights =
      Float64Model(subject.config, subject.n_inputs, subject.n_outputs).n_network_params();
  const int64_t most_rows = device().is_gpu() ? kHugeRows : (int64_t{1} << 30) / n_weights;
  if (extras & kLarge) batches.emplace_back(std::min<int64_t>(100003, most_rows), kColumnMajor);
  if ((extras & kHuge) && kHugeRows <= most_rows) batches.emplace_back(kHugeRows, kPacked);
  for (const auto& [rows, strides] : batches) {
    const auto does = [&, extras = extras, rows = rows](Extras extra) {
      return (extras & extra) && rows < kHugeRows;
    };
    trial.draw_batch(rows, strides);
    trial.check_forward();
    trial.check_backward();
    trial.check_training();
    if (does(kPdf)) trial.check_training(/*with_pdf=*/true);
    if (does(kSecond)) trial.check_double_backward();
    if (does(kAlone) && rows >= kThoroughRows) {
      for (const Wanted wanted : {Wanted::kParams, Wanted::kAllButParams}) {
        trial.check_backward(wanted);
        if (does(kSecond)) trial.check_double_backward(wanted);
      }
    }
    if (does(kExtreme) && rows >= kThoroughRows) {
      for (const float scale : {1e-10F, 1e10F}) {
        trial.check_backward(Wanted::kAll, scale);
        if (does(kSecond)) trial.check_double_backward(Wanted::kAll, scale);
      }
    }
    if (HasFailure()) return;
  }
  trial.check_working_copy();
}

}  // namespace
}  // namespace warpfuse::field
