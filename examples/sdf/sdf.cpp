// Learns the signed distance to a torus without being told a single distance. It sees points of the surface
// with their normals, and which side other points are on. The eikonal term, (|gradient| - 1)^2, does the
// rest, and because that is a function of the model's gradient, its own gradient takes second derivatives.
//
// The loss is worked out on the host, so that this file needs no CUDA compiler. A kernel of your own would
// do that in place, on Buffer::data() and Stream::native().
#include <warpfuse/field/model_file.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>

namespace {

using warpfuse::Buffer;
using warpfuse::Stream;
using warpfuse::field::Model;
using Vector = std::array<float, 3>;

constexpr const char* kConfig = R"({
  "encoding": {"otype": "Identity", "scale": 4, "offset": -2},
  "network": {"n_neurons": 64, "n_hidden_layers": 3, "activation": "Softplus", "bias": true},
  "optimizer": {"otype": "Adam", "learning_rate": 5e-3, "beta2": 0.99}
})";
constexpr int kSteps = 1000;
constexpr int kBatch = 1024;
constexpr int kOnSurface = kBatch / 2;
constexpr float kValueWeight = 100;

float length(const Vector& v) { return std::hypot(v[0], v[1], v[2]); }

/// It lies flat in the middle of the unit cube.
namespace torus {
constexpr float kRing = 0.28F;
constexpr float kTube = 0.12F;

/// To `p` from the nearest point of the circle in the middle of the tube.
Vector from_ring(const Vector& p) {
  const float shrink = 1 - kRing / std::hypot(p[0] - 0.5F, p[2] - 0.5F);
  return {(p[0] - 0.5F) * shrink, p[1] - 0.5F, (p[2] - 0.5F) * shrink};
}
float distance(const Vector& p) { return length(from_ring(p)) - kTube; }
Vector normal(const Vector& p) {
  const Vector v = from_ring(p);
  return {v[0] / length(v), v[1] / length(v), v[2] / length(v)};
}
}  // namespace torus

/// In the unit cube, and the first `on_surface` of them on the torus.
std::vector<Vector> random_points(std::mt19937& random, int on_surface) {
  std::uniform_real_distribution<float> unit;
  std::vector<Vector> points(kBatch);
  for (Vector& p : points) p = {unit(random), unit(random), unit(random)};
  for (Vector& p : std::span(points).first(on_surface)) {
    const float distance = torus::distance(p);
    const Vector normal = torus::normal(p);
    for (int d = 0; d < 3; ++d) p[d] -= distance * normal[d];
  }
  return points;
}

warpfuse::MatrixView<float> matrix(const Buffer<Vector>& rows) {
  return warpfuse::row_major(reinterpret_cast<float*>(rows.data()), rows.size(), 3);
}

/// The model's value and gradient at a batch of points, and the way back from a loss on both.
class Probe {
 public:
  Probe(const Stream& stream, Model& model) : stream_(stream), model_(model) {}

  std::pair<std::vector<float>, std::vector<Vector>> forward(const std::vector<Vector>& points) {
    points_.upload(stream_, points);
    model_.forward(stream_, matrix(points_), values_.matrix(1));
    model_.backward(stream_, matrix(points_), ones_.matrix(1), {}, matrix(gradients_));
    return {values_.download(stream_), gradients_.download(stream_)};
  }

  /// Given the loss's derivatives by what forward() returned, adds those by the parameters.
  void backward(const std::vector<float>& d_values, const std::vector<Vector>& d_gradients,
                std::span<float> d_params) {
    values_.upload(stream_, d_values);
    gradients_.upload(stream_, d_gradients);
    model_.backward(stream_, matrix(points_), values_.matrix(1), d_params);
    model_.double_backward(stream_, matrix(points_), ones_.matrix(1), matrix(gradients_), d_params);
  }

 private:
  const Stream& stream_;
  Model& model_;
  Buffer<Vector> points_{stream_.device(), kBatch};
  Buffer<float> values_{stream_.device(), kBatch};
  Buffer<Vector> gradients_{stream_.device(), kBatch};
  Buffer<float> ones_{stream_, std::vector<float>(kBatch, 1)};
};

/// Each term of the loss is half a squared error, so its derivative is the error.
void accumulate(Probe& probe, const std::vector<Vector>& points, std::span<float> d_params) {
  auto [values, gradients] = probe.forward(points);
  for (int i = 0; i < kBatch; ++i) {
    const bool on_surface = i < kOnSurface;
    const bool on_wrong_side = (values[i] < 0) != (torus::distance(points[i]) < 0);
    values[i] = on_surface || on_wrong_side ? kValueWeight * values[i] / kBatch : 0;

    const Vector normal = torus::normal(points[i]);
    const float norm = std::max(length(gradients[i]), 1e-6F);
    for (int d = 0; d < 3; ++d) {
      const float wanted = on_surface ? normal[d] : gradients[i][d] / norm;
      gradients[i][d] = (gradients[i][d] - wanted) / kBatch;
    }
  }
  probe.backward(values, gradients, d_params);
}

void print_errors(Probe& probe, const std::vector<Vector>& points, int step) {
  const auto [values, gradients] = probe.forward(points);
  double distance_error = 0;
  double norm_error = 0;
  for (int i = 0; i < kBatch; ++i) {
    distance_error += std::abs(values[i] - torus::distance(points[i])) / kBatch;
    norm_error += std::abs(length(gradients[i]) - 1) / kBatch;
  }
  std::printf("step %4d: mean error of the distance %.4f, of the gradient's norm %.4f\n", step,
              distance_error, norm_error);
}

}  // namespace

int main() try {
  const Stream stream{warpfuse::Device()};
  std::printf("Using %s\n", stream.device().description().c_str());
  Model model(stream.device(), warpfuse::field::parse_config(kConfig), 3, 1);
  warpfuse::field::Trainer trainer(model);
  const std::span d_params(trainer.gradient().data(), model.n_params());
  const float first_rate = trainer.learning_rate();

  Probe probe(stream, model);
  std::mt19937 random(1);
  const std::vector<Vector> held_out = random_points(random, 0);
  print_errors(probe, held_out, 0);
  for (int step = 1; step <= kSteps; ++step) {
    accumulate(probe, random_points(random, kOnSurface), d_params);
    trainer.update(stream);
    trainer.set_learning_rate(first_rate * static_cast<float>(kSteps - step) / kSteps);
    if (step % (kSteps / 5) == 0) print_errors(probe, held_out, step);
  }
  warpfuse::field::save_model(stream, "sdf.safetensors", model);
  std::puts("Saved sdf.safetensors");
} catch (const warpfuse::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
