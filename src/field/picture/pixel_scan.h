#pragma once

#include "field/fit/jobs.h"
#include "warpfuse/field/picture.h"

namespace warpfuse::field {

/// Points, and a colour for each, in a device's memory.
struct Samples {
  Samples(const Device& device, int64_t count, int channels, std::string_view purpose)
      : points(device, count, purpose), colours(device, count * channels, purpose) {}

  MatrixView<float> point_matrix() const {
    return row_major(reinterpret_cast<float*>(points.data()), points.size(), 2);
  }
  MatrixView<float> colour_matrix() const { return colours.matrix(colours.size() / points.size()); }

  Buffer<Point> points;
  Buffer<float> colours;
};

/// Evaluates a model at every pixel's centre, a chunk at a time.
class PixelScan {
 public:
  /// Receives a chunk's first pixel and, on the host, its colours.
  using Visitor = std::function<void(int64_t first_pixel, MatrixView<const float> colours)>;

  /// Allocates all that run() needs, the model's working memory included. `model` must outlive the scan.
  PixelScan(const Stream& stream, Model& model, const PictureFormat& format);

  void run(const Visitor& visit, const PixelProgress& progress);

 private:
  static constexpr int64_t kChunkPixels = 1 << 19;

  void evaluate(int64_t first_pixel, int64_t count);

  Stream stream_;
  Model* model_;
  PictureFormat format_;
  JobRunner<PixelCentres> place_points_;
  Samples chunk_;
};

}  // namespace warpfuse::field
