// Fields that are pictures: a point of the unit square, from the top left corner, gives a linear colour.
// 8- and 16-bit colour is (v / max)^2.2, alpha is v / max, and floats are taken as they are.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "warpfuse/field/fit.h"
#include "warpfuse/io/image.h"

namespace warpfuse::field {

/// An io::Image without its samples.
struct PictureFormat {
  int64_t width = 0;
  int64_t height = 0;
  int channels = 0;
  int bit_depth = 8;

  static PictureFormat of(const io::Image& image) {
    return {image.width, image.height, image.channels, image.bit_depth()};
  }
  int64_t pixels() const { return width * height; }

  bool operator==(const PictureFormat&) const = default;
};

/// Throws ShapeError unless `format` is that of a possible image, and a model of these widths can draw it.
void check(const PictureFormat& format, int n_inputs, int n_outputs);

/// Told now and then how many pixels are done. It may throw to abandon the work.
using PixelProgress = std::function<void(int64_t pixels)>;

/// The model at each pixel's centre. The device needs a few tens of megabytes, whatever the size.
io::Image render_picture(const Stream& stream, Model& model, const PictureFormat& format,
                         const PixelProgress& progress = {});

/// A hash grid whose finest level has a cell for each pixel, and whose tables grow with the picture.
Config default_picture_config(int64_t width, int64_t height);

/// Trains on bilinear look-ups at uniform random points, which the device draws for itself.
class PictureFit : public Fit {
 public:
  /// `seed` decides the points. Throws ShapeError if a sample is not finite, or the model does not suit.
  PictureFit(const Stream& stream, io::Image image, Model model, int64_t batch, uint32_t seed);
  /// Makes a new model, whose first parameters `seed` decides too.
  PictureFit(const Stream& stream, const io::Image& image, const Config& config, int64_t batch,
             uint32_t seed = Model::kDefaultSeed);
  PictureFit(PictureFit&&) noexcept;
  PictureFit& operator=(PictureFit&&) noexcept;
  ~PictureFit() override;

  PictureFormat format() const;

  /// In decibels for a peak of 1, against the linear picture at all pixel centres. Throws DivergenceError.
  double psnr(const PixelProgress& progress = {});

 private:
  Batch draw(int64_t step) override;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::field
