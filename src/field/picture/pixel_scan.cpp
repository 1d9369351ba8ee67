#include "field/picture/pixel_scan.h"

namespace warpfuse::field {

PixelScan::PixelScan(const Stream& stream, Model& model, const PictureFormat& format)
    : stream_(stream),
      model_(&model),
      format_(format),
      place_points_(make_runner<PixelCentres>(stream.device())),
      chunk_(stream.device(), std::min(kChunkPixels, format.pixels()), format.channels, "rendering") {
  evaluate(0, 1);
}

void PixelScan::run(const Visitor& visit, const PixelProgress& progress) {
  std::vector<float> colours;
  for (int64_t first = 0; first < format_.pixels(); first += kChunkPixels) {
    const int64_t count = std::min(kChunkPixels, format_.pixels() - first);
    evaluate(first, count);
    colours.resize(count * format_.channels);
    chunk_.colours.download(stream_, colours);
    visit(first, row_major(colours.data(), count, format_.channels));
    if (progress) progress(first + count);
  }
}

void PixelScan::evaluate(int64_t first_pixel, int64_t count) {
  place_points_(stream_, {.width = static_cast<int>(format_.width),
                          .height = static_cast<int>(format_.height),
                          .first_pixel = first_pixel,
                          .count = count,
                          .points = chunk_.points.data()});
  model_->infer(stream_, chunk_.point_matrix().slice(0, 0, count), chunk_.colour_matrix().slice(0, 0, count));
}

}  // namespace warpfuse::field
