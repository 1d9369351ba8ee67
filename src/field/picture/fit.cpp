#include <fmt/format.h>

#include <chrono>

#include "field/picture/pixel_scan.h"
#include "field/picture/transfer.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

constexpr double kSecondsBetweenChecks = 0.1;
// An error this many times both the picture's own values and 1 is far worse than no training at all.
constexpr double kRunawayFactor = 100;

void check_finite(const io::Image& image) {
  const auto* samples = std::get_if<std::vector<float>>(&image.samples);
  if (samples == nullptr) return;
  const auto bad = std::ranges::find_if_not(*samples, [](float value) { return std::isfinite(value); });
  if (bad == samples->end()) return;
  const int64_t pixel = (bad - samples->begin()) / image.channels;
  throw ShapeError(fmt::format("pixel ({}, {}) holds {}; replace the values that are not finite",
                               pixel % image.width, pixel / image.width, *bad));
}

std::span<const std::byte> sample_bytes(const io::Image& image) {
  return std::visit([](const auto& samples) { return std::as_bytes(std::span(samples)); }, image.samples);
}

PictureView view_of(const io::Image& image, const void* samples, const float* colour_of_code) {
  return {samples,        colour_of_code,   static_cast<int>(image.width), static_cast<int>(image.height),
          image.channels, image.bit_depth()};
}

}  // namespace

struct PictureFit::State {
  State(Stream queue, io::Image source, const Config& config, int64_t batch_size, uint32_t first_seed)
      : stream(std::move(queue)),
        image(std::move(source)),
        seed(first_seed),
        model(stream.device(), config, 2, image.channels, seed),
        batch(stream.device(), batch_size, image.channels, fmt::format("a batch of {} samples", batch_size)) {
  }

  Stream stream;
  io::Image image;
  uint32_t seed;
  Model model;
  Samples batch;

  std::vector<float> colours = colour_table(image.bit_depth());
  Buffer<float> device_colours{stream, colours, "the picture"};
  Buffer<std::byte> device_samples{stream, sample_bytes(image), "the picture"};
  JobRunner<TrainingBatch> draw_batch = make_runner<TrainingBatch>(stream.device());
  Trainer trainer{model};
  PixelScan scan{stream, model, PictureFormat::of(image)};
  FitProgress progress;
  int64_t cooling_steps = 0;
  int64_t cooling_end = 0;

  float learning_rate() const {
    const float full = model.config().optimizer.learning_rate();
    const int64_t steps_left = std::max<int64_t>(cooling_end - progress.steps, 1);
    return steps_left >= cooling_steps
               ? full
               : full * static_cast<float>(steps_left) / static_cast<float>(cooling_steps);
  }

  void step() {
    trainer.set_learning_rate(learning_rate());
    draw_batch(stream, {.picture = view_of(image, device_samples.data(), device_colours.data()),
                        .seed = seed,
                        .first_draw = static_cast<uint64_t>(progress.steps) * batch.points.size(),
                        .count = batch.points.size(),
                        .points = batch.points.data(),
                        .colours = batch.colours.data()});
    trainer.train_step(stream, batch.point_matrix(), batch.colour_matrix());
    ++progress.steps;
  }
};

PictureFit::PictureFit(const Stream& stream, io::Image image, const Config& config, int64_t batch,
                       uint32_t seed) {
  io::check(image);
  check_finite(image);
  if (batch < 1 || batch > kMaxBatch) {
    throw ConfigError(fmt::format("a batch holds 1 to {} samples, not {}", kMaxBatch, batch));
  }
  state_ = std::make_unique<State>(stream, std::move(image), config, batch, seed);
}

PictureFit::PictureFit(PictureFit&&) noexcept = default;
PictureFit& PictureFit::operator=(PictureFit&&) noexcept = default;
PictureFit::~PictureFit() = default;

Model& PictureFit::model() { return state_->model; }
const Stream& PictureFit::stream() const { return state_->stream; }
PictureFormat PictureFit::format() const { return PictureFormat::of(state_->image); }
int64_t PictureFit::batch() const { return state_->batch.points.size(); }
FitProgress PictureFit::progress() const { return state_->progress; }

void PictureFit::cool_down(int64_t steps, int64_t end) {
  if (steps < 0 || steps > end) {
    throw ConfigError(fmt::format("a cool-down takes 0 to all {} of the steps, not {}", end, steps));
  }
  state_->cooling_steps = steps;
  state_->cooling_end = end;
}

void PictureFit::train(int64_t steps, const std::function<bool(const FitProgress&)>& keep_going) {
  for (int64_t burst = 1; steps > 0;) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < burst && steps > 0; ++i, --steps) state_->step();
    state_->progress.loss = state_->trainer.loss(stream());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (keep_going && !keep_going(progress())) return;
    burst = elapsed.count() < kSecondsBetweenChecks ? 2 * burst : std::max<int64_t>(1, burst / 2);
  }
}

double PictureFit::psnr(const PixelProgress& progress) {
  const PictureView picture =
      view_of(state_->image, sample_bytes(state_->image).data(), state_->colours.data());
  double squared_error = 0;
  double squared_picture = 0;
  const auto compare = [&](int64_t first_pixel, MatrixView<const float> colours) {
    double sum = 0;
    for (int64_t row = 0; row < colours.rows(); ++row) {
      for (int c = 0; c < picture.channels; ++c) {
        const double wanted = picture.at(first_pixel + row, c);
        sum += (colours(row, c) - wanted) * (colours(row, c) - wanted);
        squared_picture += wanted * wanted;
      }
    }
    squared_error += sum;
  };
  state_->scan.run(compare, progress);
  // RelativeL2 stays near 1 however far the outputs run away, so the loss cannot tell.
  const auto values = static_cast<double>(format().pixels() * picture.channels);
  if (!(squared_error <= kRunawayFactor * kRunawayFactor * (squared_picture + values))) {
    throw DivergenceError(fmt::format(
        "training diverged: the model misses the picture by {:.2g}; lower optimizer.learning_rate (now {})",
        std::sqrt(squared_error / values), model().config().optimizer.learning_rate()));
  }
  return -10 * std::log10(squared_error / values);
}

}  // namespace warpfuse::field
