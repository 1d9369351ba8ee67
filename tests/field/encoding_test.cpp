// Encodings on their own, against float64.
#include "warpfuse/field/encoding.h"

#include <array>

#include "encodings.h"
#include "fixtures.h"
#include "trial.h"

namespace warpfuse::field {
namespace {

class EncodingTest : public NamedTest {
 protected:
  const SizedEncoding& example_ = example_encodings().at(name());
  Subject subject_{example_.n_inputs, 0, {example_.config}, /*overshoot=*/1.25F};
};
WARPFUSE_FOR_EVERY_NAME(EncodingTest, names_in(example_encodings()));

TEST_P(EncodingTest, MatchesFloat64) {
  using enum Strides;
  for (const uint32_t seed : {1, 2, 3}) {
    subject_.max_level = seed == 3 ? 0.4F : 1;
    EncodingTrial trial(stream(), subject_, seed);
    for (const auto& [rows, strides] :
         {std::pair{63, kPacked}, {64, kColumnMajor}, {65, kReversed}, {1001, kPaddedAndUnaligned}}) {
      trial.draw_batch(rows, strides);
      trial.check_forward();
      const Wanted wanted =
          seed == 2 ? std::array{Wanted::kParams, Wanted::kAllButParams}[rows % 2] : Wanted::kAll;
      trial.check_backward(wanted);
      trial.check_double_backward(wanted);
      if (HasFailure()) return;
    }
  }
}

class EncodingCallTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(EncodingCallTest);

TEST_P(EncodingCallTest, ALargeBatchEqualsItsParts) {
  constexpr double kTolerance = 32 * 0x1p-24;
  constexpr int64_t kRows = 140001;
  constexpr int64_t kPartRows = 20000;
  std::mt19937 random(1);
  Encoding encoding(device(), kHashConfig.encoding, 2);
  const GuardedMatrix params(stream(), uniform(random, encoding.n_params(), -1, 1));
  const GuardedMatrix input(stream(), uniform(random, kRows * 2, 0, 1), 2);
  const auto run = [&](int64_t part_rows) {
    const GuardedMatrix output(stream(), kRows, encoding.n_outputs());
    const GuardedMatrix d_input(stream(), kRows, 2);
    const GuardedMatrix d_params(stream(), Floats(encoding.n_params()));
    for (int64_t first = 0; first < kRows; first += part_rows) {
      const auto rows = [&](const GuardedMatrix& all) {
        return all.view().slice(0, first, std::min(part_rows, kRows - first));
      };
      encoding.forward(stream(), params.span(), rows(input), rows(output));
      encoding.backward(stream(), params.span(), rows(input), rows(output), d_params.span(), rows(d_input));
    }
    return std::array{output.download(), d_input.download(), d_params.download()};
  };
  const auto whole = run(kRows);
  const auto parts = run(kPartRows);
  for (int i = 0; i < 3; ++i) EXPECT_LE(relative_error(whole[i], parts[i]), kTolerance) << i;
}

TEST_P(EncodingCallTest, NeedsNoLossScaleWhetherDeterministicOrNot) {
  for (const bool deterministic : {false, true}) {
    EncodingTrial trial(stream(), {2, 0, {.encoding = kHashConfig.encoding, .deterministic = deterministic}});
    trial.draw_batch(20001);
    for (const float scale : {1e-10F, 1.0F, 1e10F}) trial.check_backward(Wanted::kAll, scale);
    trial.check_double_backward();
  }
}

}  // namespace
}  // namespace warpfuse::field
