// Steps recorded from tiny-cuda-nn, at the tolerances that come with them.
#include "recorded.h"

namespace warpfuse::field {
namespace {

constexpr double kChangeLimit = 1e-3;

/// The peer's Average takes its ring of zeros to be full from the start, while its mean starts at the first
/// parameters, which therefore stay added to it for good. Ours does the same only if it is put in that state.
void start_as_the_peer(const Stream& stream, Trainer& trainer) {
  TrainerState state = trainer.state(stream);
  state.counts.at("steps")[0] =
      std::get<AverageConfig>(trainer.model().config().optimizer.wrappers.at(0)).n_samples;
  trainer.set_state(stream, state);
}

class PeerOptimizerTest : public RecordedTest {};
const std::vector<std::string> kOptimizerCases = {
    "opt_adam",    "opt_adam_adabound",  "opt_adam_default", "opt_adam_options", "opt_average",
    "opt_batched", "opt_ema_decay_adam", "opt_lookahead",    "opt_novograd",     "opt_sgd"};
WARPFUSE_FOR_EVERY_NAME(PeerOptimizerTest, kOptimizerCases);

TEST_P(PeerOptimizerTest, Agrees) {
  Model model(device(), plain_model(config_.optimizer), 2, 3);
  const Floats start = stored("params");
  const int64_t count = std::ssize(start);

  // Each of the case's matrices starts one of a real model's, and its other parameters end the model's grid.
  std::vector<int64_t> places;
  for (size_t layer = 0; const auto& shape : facts_["layer_sizes"]) {
    const int64_t first = model.named_params()[layer++].first;
    for (int i = 0; i < shape[0].get<int>() * shape[1].get<int>(); ++i) places.push_back(first + i);
  }
  while (std::ssize(places) < count) places.push_back(model.n_params() - count + std::ssize(places));
  const auto embedded = [&](std::span<const float> values) {
    Floats all(model.n_params());
    for (int64_t i = 0; i < count; ++i) all[places[i]] = values[i];
    return all;
  };
  const auto extracted = [&](const Floats& all) {
    Floats values;
    for (const int64_t place : places) values.push_back(all[place]);
    return values;
  };
  const auto change = [&](Floats values) {
    for (int64_t i = 0; i < count; ++i) values[i] -= start[i];
    return values;
  };

  model.set_params(stream(), embedded(start));
  Trainer trainer(model);
  if (name() == "opt_average") start_as_the_peer(stream(), trainer);
  // The peer's Lookahead feeds weights that were rounded to fp16 back into its parameters.
  const double change_limit = name() == "opt_lookahead" ? kFp16Limit : kChangeLimit;
  ASSERT_EQ(model.has_inference_params(), facts_["arrays"].contains("inference_params_after"));
  for (int step = 0; step < facts_["steps"].get<int>(); ++step) {
    const auto row = [&](const std::string& array) {
      const Floats rows = stored(array);
      return Floats(rows.begin() + step * count, rows.begin() + (step + 1) * count);
    };
    trainer.gradient().upload(stream(), embedded(row("d_params")));
    trainer.update(stream());
    const Floats params = extracted(model.params(stream()));
    EXPECT_LE(relative_error(change(params), change(row("params_after"))), change_limit) << step;
    if (!model.has_inference_params()) continue;
    EXPECT_LE(relative_error(extracted(model.inference_params(stream())), row("inference_params_after")),
              kFp16Limit)
        << step;
  }
}

}  // namespace
}  // namespace warpfuse::field
