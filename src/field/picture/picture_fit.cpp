#include <fmt/format.h>

#include "field/picture/pixel_scan.h"
#include "field/picture/transfer.h"

namespace warpfuse::field {
namespace {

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
  State(const Stream& stream, io::Image source, Model& model, int64_t batch_size)
      : image(std::move(source)),
        batch(stream.device(), batch_size, image.channels, fmt::format("a batch of {} samples", batch_size)),
        colours(colour_table(image.bit_depth())),
        device_colours(stream, colours, "the picture"),
        device_samples(stream, sample_bytes(image), "the picture"),
        draw_batch(make_runner<TrainingBatch>(stream.device())),
        scan(stream, model, PictureFormat::of(image)) {}

  io::Image image;
  Samples batch;
  std::vector<float> colours;
  Buffer<float> device_colours;
  Buffer<std::byte> device_samples;
  JobRunner<TrainingBatch> draw_batch;
  PixelScan scan;
};

PictureFit::PictureFit(const Stream& stream, io::Image image, Model model, int64_t batch, uint32_t seed)
    : Fit(stream, std::move(model), batch, seed) {
  io::check(image);
  check_finite(image);
  check(PictureFormat::of(image), this->model().n_inputs(), this->model().n_outputs());
  state_ = std::make_unique<State>(stream, std::move(image), this->model(), batch);
}

PictureFit::PictureFit(const Stream& stream, const io::Image& image, const Config& config, int64_t batch,
                       uint32_t seed)
    : PictureFit(stream, image, Model(stream.device(), config, 2, image.channels, seed), batch, seed) {}

PictureFit::PictureFit(PictureFit&&) noexcept = default;
PictureFit& PictureFit::operator=(PictureFit&&) noexcept = default;
PictureFit::~PictureFit() = default;

PictureFormat PictureFit::format() const { return PictureFormat::of(state_->image); }

Fit::Batch PictureFit::draw(int64_t step) {
  const Samples& samples = state_->batch;
  state_->draw_batch(stream(), {.picture = view_of(state_->image, state_->device_samples.data(),
                                                   state_->device_colours.data()),
                                .seed = schedule().seed,
                                .first_draw = static_cast<uint64_t>(step) * batch(),
                                .count = batch(),
                                .points = samples.points.data(),
                                .colours = samples.colours.data()});
  return {samples.point_matrix(), samples.colour_matrix()};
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
  const auto values = static_cast<double>(format().pixels() * picture.channels);
  check_converging(squared_error / values, squared_picture / values);
  return -10 * std::log10(squared_error / values);
}

}  // namespace warpfuse::field
