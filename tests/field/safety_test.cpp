// Wrong shapes and wild numbers. Every array lies between guards, which each download checks.
#include <algorithm>
#include <numeric>

#include "calls.h"
#include "encodings.h"
#include "fixtures.h"
#include "trial.h"

namespace warpfuse::field {
namespace {

bool all_finite(const Floats& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// The first rows get wild values: in all their inputs, in the first alone and in the last alone.
template <class Field>
void expect_wild_rows_spoil_no_others(const Stream& stream, Field& field, int64_t rows,
                                      bool shows_nan = true) {
  SCOPED_TRACE(rows);
  const int n_inputs = field.n_inputs();
  Floats tame = random_points(rows, n_inputs);
  // In fp16 all rows share the scale of their tangents. A steep point gives both batches the same one.
  std::fill_n(tame.rbegin(), n_inputs, 2.0F);
  Floats wild = tame;
  int64_t n_wild = 0;
  for (const float value : {NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 5e9F, -5e9F, 1e-42F}) {
    std::fill_n(&wild[n_wild++ * n_inputs], n_inputs, value);
    wild[n_wild++ * n_inputs] = value;
    wild[++n_wild * n_inputs - 1] = value;
  }
  const Calls::Results expected = Calls(stream, field, tame).run();
  for (const auto& [name, values] : Calls(stream, field, wild).run()) {
    if (name.ends_with("d_params")) continue;
    if (name == "output" && shows_nan) {
      EXPECT_FALSE(all_finite(Floats(values.begin(), values.begin() + values.size() / rows)))
          << "a NaN input must show";
    }
    const auto tame_rows = [&](const Floats& all) {
      return std::span(all).subspan(all.size() / rows * n_wild);
    };
    // An input's gradient may be summed in any order.
    EXPECT_LE(relative_error(tame_rows(values), tame_rows(expected.at(name))), name == "output" ? 0 : 1e-6)
        << name;
  }
  // Nor does anything of them stay behind.
  expect_same(Calls(stream, field, tame).run(), expected, 1e-4);
}

class EncodingSafetyTest : public NamedTest {
 protected:
  const SizedEncoding& example_ = example_encodings().at(name());
};
WARPFUSE_FOR_EVERY_NAME(EncodingSafetyTest, names_in(example_encodings()));

TEST_P(EncodingSafetyTest, TakesAnyInput) {
  Encoding encoding(device(), example_.config, example_.n_inputs);
  expect_wild_rows_spoil_no_others(stream(), encoding, 200, /*shows_nan=*/!name().ends_with("nearest"));

  EncodingTrial far_outside(stream(), {example_.n_inputs, 0, {example_.config}, /*overshoot=*/100});
  far_outside.draw_batch(200);
  far_outside.check_forward();
  far_outside.check_backward();
}

class ModelSafetyTest : public NamedTest {
 protected:
  Subject subject_ = example_models().at(name()).subject;
};
const std::vector<std::string> kSafetyModels = {"hash",
                                                "hash_deterministic",
                                                "layered_hash",
                                                "bf16_hash",
                                                "unaligned_grids",
                                                "shared_and_unused",
                                                "nested_deterministic",
                                                "harmonics_32x1_tanh",
                                                "identity3_128x8_sine"};
WARPFUSE_FOR_EVERY_NAME(ModelSafetyTest, kSafetyModels);

TEST_P(ModelSafetyTest, TakesAnyInput) {
  Model model = make_model(stream(), subject_);
  expect_wild_rows_spoil_no_others(stream(), model, 200);
  if (device().is_gpu()) expect_wild_rows_spoil_no_others(stream(), model, 70001);
}

TEST_P(ModelSafetyTest, TrainsOnHugeErrorsWithoutANan) {
  constexpr int64_t kRows = 500;
  Model model = make_model(stream(), subject_);
  Trainer trainer(model);
  Calls calls(stream(), model, random_points(kRows, subject_.n_inputs));
  const GuardedMatrix target(stream(), Floats(kRows * subject_.n_outputs, 1e6F), subject_.n_outputs);
  const auto sum_of_outputs = [&] {
    const Floats output = calls.run().at("output");
    return std::reduce(output.begin(), output.end(), 0.0);
  };
  const double before = sum_of_outputs();
  trainer.set_learning_rate(1e-4F);
  for (int step = 0; step < 5; ++step) trainer.train_step(stream(), calls.input(), target.view());
  EXPECT_GT(trainer.loss(stream()), 1e5);
  EXPECT_TRUE(all_finite(model.params(stream())));
  EXPECT_GT(sum_of_outputs(), before);
}

class SlopeTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(SlopeTest);

TEST_P(SlopeTest, SteepAndGentleSlopesComeThrough) {
  Model model(device(), {IdentityConfig{}, {16, 1}}, 1, 1);
  for (const float weight : {100.0F, 0x1p-7F}) {
    Floats params(model.n_params());
    for (const NamedParams& layer : model.named_params()) params[layer.first] = weight;
    model.set_params(stream(), params);
    const GuardedMatrix one(stream(), Floats{1}, 1);
    const GuardedMatrix slope(stream(), Floats{0}, 1);
    model.backward(stream(), one.view(), one.view(), {}, slope.view());
    EXPECT_EQ(slope.download(), Floats{weight * weight});
  }
}

class ShapeTest : public testing::BackendTest {
 protected:
  /// Refused calls must leave it as it is: all guards.
  MatrixView<float> matrix(int64_t rows, int64_t cols) {
    if (!memory_) memory_.emplace(stream(), 1, 4096);
    return row_major(memory_->view().data, rows, cols);
  }
  std::span<float> values(size_t count) { return {matrix(1, 1).data, count}; }
  void TearDown() override {
    if (!memory_) return;
    EXPECT_THAT(memory_->download(), ::testing::Each(::testing::IsNan()));
  }

  static void expect_refusal(const std::function<void()>& call, const char* given, const char* needed) {
    EXPECT_THAT(call, throws<ShapeError>(given, needed));
  }

  /// Of two inputs and `n` outputs.
  template <class Field, class... Table>
  void expect_passes_refuse(Field& field, int n, Table... table) {
    const auto x = matrix(5, 2);
    const auto y = matrix(5, n);
    const auto bad = matrix(4, 7);
    const auto d_params = values(field.n_params());
    const std::string y_shape = "5x" + std::to_string(n);
    const std::string n_params = std::to_string(field.n_params());
    const auto forward = [&](auto... arrays) {
      return [=, &field, this] { field.forward(stream(), table..., arrays...); };
    };
    const auto first = [&](auto... arrays) {
      return [=, &field, this] { field.backward(stream(), table..., arrays...); };
    };
    const auto second = [&](auto... arrays) {
      return [=, &field, this] { field.double_backward(stream(), table..., arrays...); };
    };

    expect_refusal(forward(bad, y), "input is 4x7", "4x2");
    expect_refusal(forward(x, bad), "output is 4x7", y_shape.c_str());
    expect_refusal(forward(matrix(-1, 2), matrix(-1, n)), "input", "-1 rows");
    expect_refusal(forward(x, row_major<float>(nullptr, 5, n)), "output", "null");
    expect_refusal(first(x, bad, d_params, x), "d_output is 4x7", y_shape.c_str());
    expect_refusal(first(x, y, values(7), x), "d_params has 7", n_params.c_str());
    expect_refusal(first(x, y, d_params, bad), "d_input is 4x7", "5x2");
    expect_refusal(second(x, y, bad, d_params, x, y), "dd_input is 4x7", "5x2");
    expect_refusal(second(x, y, MatrixView<float>{}, d_params, x, y), "dd_input is 0x0", "5x2");
    expect_refusal(second(x, y, x, d_params, bad, y), "d_input is 4x7", "5x2");
    expect_refusal(second(x, y, x, d_params, x, bad), "dd_output is 4x7", y_shape.c_str());
    // An empty batch is no fault, and writes nothing.
    forward(matrix(0, 2), matrix(0, n))();
    first(matrix(0, 2), matrix(0, n), d_params, matrix(0, 2))();
    second(matrix(0, 2), matrix(0, n), matrix(0, 2), d_params, matrix(0, 2), matrix(0, n))();

    for (const float fraction : {-0.5F, NAN})
      EXPECT_THAT([&] { field.set_max_level(stream(), fraction); }, throws<ConfigError>("at least 0"));
  }

  std::optional<GuardedMatrix> memory_;
};
WARPFUSE_ON_EVERY_BACKEND(ShapeTest);

TEST_P(ShapeTest, AModelRefusesWrongSizes) {
  Model model(device(), kSmallGridConfig, 2, 3);
  Trainer trainer(model);
  expect_passes_refuse(model, 3);
  expect_refusal([&] { model.infer(stream(), matrix(5, 3), matrix(5, 3)); }, "infer: input is 5x3", "5x2");
  expect_refusal([&] { model.set_params(stream(), Floats(7)); }, "7 values", "1904");
  expect_refusal([&] { trainer.train_step(stream(), matrix(5, 2), matrix(5, 2)); }, "target is 5x2", "5x3");
  expect_refusal([&] { trainer.train_step(stream(), matrix(5, 2), matrix(5, 3), matrix(5, 1)); },
                 "pdf is 5x1", "5x3");
}

TEST_P(ShapeTest, AnEncodingRefusesWrongSizes) {
  Encoding encoding(device(), kSmallGridConfig.encoding, 2);
  expect_passes_refuse(encoding, 8, values(encoding.n_params()));
  expect_refusal([&] { encoding.forward(stream(), values(7), matrix(5, 2), matrix(5, 8)); }, "params has 7",
                 "1136");
}

TEST_P(ShapeTest, AModelRefusesAStreamOfAnotherDevice) {
  if (!device().is_gpu()) GTEST_SKIP() << "needs two kinds of device";
  Model model(Device({"cpu"}), kSmallGridConfig, 2, 3);
  EXPECT_THAT([&] { model.infer(stream(), matrix(5, 2), matrix(5, 3)); },
              throws<DeviceError>("stream", device().name()));
}

}  // namespace
}  // namespace warpfuse::field
