#include <fmt/format.h>

#include "field/picture/pixel_scan.h"
#include "field/picture/transfer.h"

namespace warpfuse::field {
namespace {

template <class Sample>
io::Image render_as(const Stream& stream, Model& model, const PictureFormat& format,
                    const PixelProgress& progress) {
  const int channels = format.channels;
  std::vector<Sample> samples(format.pixels() * channels);
  const auto store = [&](int64_t first_pixel, MatrixView<const float> colours) {
    for_each_row(stream.device(), colours.rows(), [&](int64_t row) {
      for (int c = 0; c < channels; ++c) {
        samples[(first_pixel + row) * channels + c] =
            to_sample<Sample>(colours(row, c), is_alpha(c, channels));
      }
    });
  };
  PixelScan(stream, model, format).run(store, progress);
  return {format.width, format.height, channels, std::move(samples)};
}

}  // namespace

void check(const PictureFormat& format, int n_inputs, int n_outputs) {
  io::check_image_size(format.width, format.height);
  if (format.bit_depth != 8 && format.bit_depth != 16 && format.bit_depth != 32) {
    throw ShapeError(fmt::format("a picture has 8, 16 or 32 bits a sample, not {}", format.bit_depth));
  }
  if (n_inputs != 2 || n_outputs != format.channels || n_outputs > 4) {
    throw ShapeError(
        fmt::format("a model with {} inputs and {} outputs cannot draw a picture of {} channels: that "
                    "takes 2 inputs, and an output for each of 1 to 4 channels",
                    n_inputs, n_outputs, format.channels));
  }
}

io::Image render_picture(const Stream& stream, Model& model, const PictureFormat& format,
                         const PixelProgress& progress) {
  check(format, model.n_inputs(), model.n_outputs());
  switch (format.bit_depth) {
    case 8: return render_as<uint8_t>(stream, model, format, progress);
    case 16: return render_as<uint16_t>(stream, model, format, progress);
    default: return render_as<float>(stream, model, format, progress);
  }
}

}  // namespace warpfuse::field
