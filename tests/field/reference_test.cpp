// The float64 reference itself, against tiny-cuda-nn's answers and against finite differences.
#include <gtest/gtest.h>

#include <numeric>

#include "arrays.h"
#include "encodings.h"
#include "field/bench/float64_loss.h"
#include "peer_case.h"
#include "support/files.h"

namespace warpfuse::field {
namespace {

void append(Doubles& values, const Doubles& more) { values.insert(values.end(), more.begin(), more.end()); }
Doubles doubles(std::span<const float> values) { return {values.begin(), values.end()}; }

class RecordedReferenceTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!testing::reference_directory()) GTEST_SKIP() << "set WARPFUSE_REFERENCE_DIR";
  }

  static void expect_agreement(const PeerCase& peer, const Float64Model& model, bool is_second_order) {
    const Floats params = peer.params();
    const Floats input = peer.stored("input");
    const Doubles d_output = doubles(peer.stored("d_output"));
    const Floats dd_input = is_second_order ? peer.stored("dd_input") : Floats{};
    ASSERT_EQ(model.n_params(), peer.n_params) << peer.name;
    Doubles output;
    Doubles d_input;
    Doubles d_params(peer.has("d_params") ? params.size() : 0);
    for (int64_t i = 0; i < std::ssize(input) / peer.n_inputs; ++i) {
      const auto x = part(input, i * peer.n_inputs, peer.n_inputs);
      const auto gradients =
          model.backward(params, x, part(d_output, i * peer.n_outputs, peer.n_outputs), d_params,
                         is_second_order ? part(dd_input, i * peer.n_inputs, peer.n_inputs) : dd_input);
      append(output, is_second_order ? gradients.dd_output : model.forward(params, x).output);
      append(d_input, gradients.d_input);
    }
    const auto expect_stored = [&](const Doubles& values, const char* first, const char* second) {
      const char* array = is_second_order ? second : first;
      EXPECT_LE(relative_error(values, peer.stored(array)), peer.limit()) << peer.name << ": " << array;
    };
    expect_stored(output, "output", "second_d_output");
    expect_stored(d_input, "d_input", "second_input");
    expect_stored(d_params, "d_params", "second_params");
  }
};

TEST_F(RecordedReferenceTest, EncodingsAgree) {
  for (const std::string& name : peer_cases("encoding")) {
    const PeerCase peer(name);
    const Float64Model model(peer.config.encoding, peer.n_inputs);
    expect_agreement(peer, model, false);
    if (peer.has("dd_input")) expect_agreement(peer, model, true);
  }
}

TEST_F(RecordedReferenceTest, ModelsAgree) {
  for (const std::string& name : peer_cases("model")) {
    const PeerCase peer(name);
    expect_agreement(peer, Float64Model(peer.config, peer.n_inputs, peer.n_outputs), false);
  }
}

TEST_F(RecordedReferenceTest, LossesAgree) {
  for (const std::string& name : peer_cases("loss")) {
    const PeerCase peer(name);
    const int64_t n = peer.n_outputs;
    const Doubles prediction = doubles(peer.stored("input"));
    const Floats target = peer.stored("target");
    const Floats pdf = peer.stored("pdf");
    const Floats terms = peer.stored("output");
    const auto n_terms = static_cast<double>(terms.size());
    Doubles gradients(terms.size());
    Doubles losses;
    Doubles expected;
    for (int64_t i = 0; i < std::ssize(terms); i += n) {
      losses.push_back(float64_loss(peer.config.loss, part(prediction, i, n), part(target, i, n),
                                    pdf.empty() ? pdf : part(pdf, i, n), std::span(gradients).subspan(i)));
      expected.push_back(std::accumulate(&terms[i], &terms[i] + n, 0.0) * n_terms);
    }
    for (double& gradient : gradients) gradient /= n_terms;
    EXPECT_LE(relative_error(losses, expected), peer.limit()) << name;
    EXPECT_LE(relative_error(gradients, peer.stored("d_input")), peer.limit()) << name;
  }
}

double dot(const Doubles& a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Grids of whole scales, whose float32 positions are exact for the inputs below.
void make_scales_whole(EncodingConfig& config) {
  if (auto* grid = std::get_if<GridConfig>(&config))
    *grid = {grid->type, grid->interpolation, grid->n_levels, grid->n_features_per_level, 6, 4, 1};
  if (auto* composite = std::get_if<CompositeConfig>(&config)) {
    for (NestedEncoding& nested : composite->nested) make_scales_whole(nested.encoding);
  }
}

void expect_finite_differences(const Float64Model& model, std::mt19937& random) {
  constexpr float kStep = 0x1p-20F;
  // Odd multiples of 2^-10, so that a step is exact and crosses no edge or kink of an encoding.
  const auto draw = [&](int64_t count, float low, float high) {
    Floats values = uniform(random, count, low, high);
    for (float& value : values) value = (std::floor(value * 512) + 0.5F) / 512;
    return values;
  };
  const auto signs = [&](int64_t count) {
    Floats values(count);
    for (float& value : values) value = random() % 2 == 0 ? 1 : -1;
    return values;
  };
  const Floats params = draw(model.n_params(), -0.4F, 0.4F);
  const Floats x = draw(model.n_inputs(), 0, 1);
  const Floats d_output = draw(model.n_outputs(), -1, 1);
  const Floats dd_input = draw(model.n_inputs(), -1, 1);

  using Function = std::function<double(const Floats&)>;
  const auto expect_gradient = [&](const char* what, const Doubles& gradient, const Floats& at,
                                   const Function& f) {
    const Floats direction = signs(std::ssize(at));
    const auto moved = [&](float step) {
      Floats values = at;
      for (size_t i = 0; i < values.size(); ++i) values[i] += step * direction[i];
      return f(values);
    };
    const double norm =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    EXPECT_NEAR(dot(gradient, direction), (moved(kStep) - moved(-kStep)) / (2 * kStep), 1e-6 * norm + 1e-8)
        << what;
  };
  const auto first = [&](const Floats& p, const Floats& at) {
    return dot(model.forward(p, at).output, d_output);
  };
  const auto second = [&](const Floats& p, const Floats& at, const Floats& d_y) {
    return dot(model.backward(p, at, doubles(d_y), {}).d_input, dd_input);
  };

  Doubles d_params(params.size());
  const Doubles d_input = model.backward(params, x, doubles(d_output), d_params).d_input;
  expect_gradient("d_input", d_input, x, [&](const Floats& at) { return first(params, at); });
  expect_gradient("d_params", d_params, params, [&](const Floats& p) { return first(p, x); });

  d_params.assign(params.size(), 0);
  const auto gradients = model.backward(params, x, doubles(d_output), d_params, dd_input);
  expect_gradient("second d_input", gradients.d_input, x,
                  [&](const Floats& at) { return second(params, at, d_output); });
  expect_gradient("second d_params", d_params, params,
                  [&](const Floats& p) { return second(p, x, d_output); });
  expect_gradient("dd_output", gradients.dd_output, d_output,
                  [&](const Floats& d_y) { return second(params, x, d_y); });
}

TEST(ReferenceTest, DerivativesMatchFiniteDifferences) {
  std::mt19937 random(1);
  std::map<std::string, SizedEncoding> encodings = example_encodings();
  // Their highest octaves are too fine for any step.
  encodings["frequency"].config = FrequencyConfig{6};
  encodings["triangle"].config = TriangleWaveConfig{6};
  encodings["nrc"].config = nrc_encoding(6);
  for (auto& [name, encoding] : encodings) {
    make_scales_whole(encoding.config);
    for (int kind = 0; kind <= static_cast<int>(Activation::kTanh); ++kind) {
      SCOPED_TRACE(name + ", activation " + std::to_string(kind));
      const auto activation = static_cast<Activation>(kind);
      const Activation on_output = activation == Activation::kExponential ? Activation::kNone : activation;
      const NetworkConfig network{5, 2 - kind % 2, activation, on_output, true};
      expect_finite_differences(Float64Model({encoding.config, network}, encoding.n_inputs, 3), random);
    }
  }
}

}  // namespace
}  // namespace warpfuse::field
