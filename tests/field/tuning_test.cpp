// Whatever the tuner may choose gives right answers.
#include "field/tuning.h"

#include "fixtures.h"
#include "trial.h"

namespace warpfuse::field {
namespace {

class TuningTest : public NamedTest {};
const std::vector<std::string> kTunedModels = {"hash", "frequency_64x2_squareplus", "identity3_128x8_sine"};
WARPFUSE_FOR_EVERY_NAME(TuningTest, kTunedModels);

TEST_P(TuningTest, SettingsThatFitMatchFloat64) {
  // Each costs a GPU seconds of compiling.
  constexpr size_t kMostTried = 4;
  const Subject& subject = example_models().at(name()).subject;
  const ModelLayout layout(subject.config, subject.n_inputs, subject.n_outputs);
  const int64_t rows = device().is_gpu() ? 50'021 : 1'021;
  std::mt19937 random(1);
  for (const std::optional<Loss> loss : {std::optional<Loss>(), {subject.config.loss}}) {
    const auto space = search_space(device(), layout, subject.method, loss, rows);
    if (!space) continue;  // on this card it runs layer by layer
    std::vector<Settings> all = all_settings(space->parameters);
    std::erase_if(all, [&](const Settings& settings) { return !why_unusable(*space, settings).empty(); });
    std::ranges::shuffle(all, random);
    for (const Settings& settings : std::span(all).first(std::min(all.size(), kMostTried))) {
      SCOPED_TRACE(measure::to_string(settings));
      ModelTrial trial(Stream(device().with_tunings({space->tuning(settings)})), subject);
      trial.draw_batch(rows);
      loss ? trial.check_training() : trial.check_forward();
    }
  }
}

}  // namespace
}  // namespace warpfuse::field
