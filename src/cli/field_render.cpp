#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/method_option.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "warpfuse/field/model_file.h"

namespace warpfuse::cli {
namespace {

struct RenderFlags {
  std::filesystem::path model;
  std::filesystem::path output;
  std::optional<int64_t> width;
  std::optional<int64_t> height;
  field::Method method = field::Method::kAuto;
};

/// A side that is not given keeps the source's aspect.
field::PictureFormat resized(field::PictureFormat format, const RenderFlags& flags) {
  const auto scaled = [](int64_t side, int64_t to, int64_t from) {
    return std::max<int64_t>(1, (side * to + from / 2) / from);
  };
  const int64_t width =
      flags.width.value_or(flags.height ? scaled(format.width, *flags.height, format.height) : format.width);
  format.height = flags.height.value_or(scaled(format.height, width, format.width));
  format.width = width;
  return format;
}

Results render_model(const RenderFlags& flags, const CommonOptions& common) {
  const bool to_exr = extension_among(flags.output, {".png", ".exr"}) == ".exr";
  check_outputs({flags.output}, {flags.model});
  const Stream stream(open_device(common));
  field::SavedModel saved = field::load_model(stream, flags.model);
  if (!saved.picture) {
    throw FileError(
        fmt::format("cannot render '{}': it is not a picture's model, such as 'warpfuse field fit' makes",
                    flags.model.string()));
  }

  saved.model.set_method(flags.method);
  field::PictureFormat format = resized(*saved.picture, flags);
  format.bit_depth = to_exr ? 32 : saved.picture->bit_depth == 16 ? 16 : 8;
  const io::Image image = [&] {
    ProgressBar bar(format.pixels(), "pixels");
    return field::render_picture(stream, saved.model, format, [&](int64_t pixels) { bar.show(pixels); });
  }();
  publish(flags.output, to_exr ? io::encode_exr(image) : io::encode_png(image));

  print_saved(flags.output, fmt::format("{}x{}, {} bits", format.width, format.height, format.bit_depth));
  return {{"device", stream.device().description()},
          {"width", format.width},
          {"height", format.height},
          {"channels", format.channels},
          {"bit_depth", format.bit_depth},
          {"output", flags.output.string()}};
}

}  // namespace

Command field_render_command() {
  const auto flags = std::make_shared<RenderFlags>();
  return {.name = "render",
          .summary = "Draw a fitted picture, at its own size or another",
          .example = "warpfuse field render photo.safetensors --width 1920 --output photo.png",
          .options = {{"MODEL", &flags->model, "A file from 'warpfuse field fit'", kRequired},
                      {"-o,--output", &flags->output, "A .png or .exr file", kRequired},
                      {.names = "--width",
                       .target = &flags->width,
                       .help = "In pixels; alone, it keeps the aspect",
                       .at_most = INT32_MAX},
                      {.names = "--height",
                       .target = &flags->height,
                       .help = "In pixels; alone, it keeps the aspect",
                       .at_most = INT32_MAX},
                      method_option(&flags->method)},
          .run = [flags](const CommonOptions& common) { return render_model(*flags, common); }};
}

}  // namespace warpfuse::cli
