#include <fmt/format.h>

#include <chrono>
#include <future>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "warpfuse/field/model_file.h"

namespace warpfuse::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kGpuBatch = 1 << 18;
constexpr int64_t kCpuBatch = 1 << 15;
constexpr const char* kChannelNames[] = {"grey", "grey and alpha", "RGB", "RGB and alpha"};

struct FitFlags {
  fs::path image;
  fs::path config;
  fs::path output;
  int64_t steps = 1000;
  std::optional<int64_t> batch;
  std::optional<int64_t> cooldown;
};

field::PictureFit start_fit(const FitFlags& flags, const CommonOptions& common) {
  std::optional<field::Config> config;
  if (!flags.config.empty()) config = field::load_config(flags.config, print_warning);

  // Starting CUDA and decoding a large photograph each take a good part of a second.
  std::future<io::Image> decoding = std::async(std::launch::async, io::read_image, flags.image);
  const Stream stream(open_device(common));
  io::Image image = decoding.get();

  if (!config) config = field::default_picture_config(image.width, image.height);
  const int64_t batch = flags.batch.value_or(stream.device().is_gpu() ? kGpuBatch : kCpuBatch);
  try {
    return {stream, std::move(image), *config, batch, common.seed};
  } catch (const ShapeError& error) {
    throw FileError(fmt::format("cannot fit '{}': {}", flags.image.string(), error.what()));
  }
}

/// Nothing if Ctrl-C comes first.
std::optional<double> measure_psnr(field::PictureFit& fit) {
  struct Interrupted {};
  ProgressBar bar(fit.format().pixels(), "pixels");
  try {
    return fit.psnr([&](int64_t pixels) {
      if (caught_signal() != 0) throw Interrupted{};
      bar.show(pixels);
    });
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

Results fit_picture(const FitFlags& flags, const CommonOptions& common) {
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const fs::path output =
      flags.output.empty() ? flags.image.filename().replace_extension(".safetensors") : flags.output;
  prepare_output(output, {flags.image, flags.config});
  field::PictureFit fit = start_fit(flags, common);
  fit.cool_down(flags.cooldown.value_or(flags.steps / 10), flags.steps);

  // Until a step has been taken there is nothing to save, and Ctrl-C simply ends the program.
  fit.train(1);
  const double first_step_s = seconds();
  const InterruptGuard guard;
  {
    ProgressBar bar(flags.steps, "steps");
    fit.train(flags.steps - 1, [&](const field::FitProgress& progress) {
      bar.show(progress.steps, fmt::format("loss {:.3g}", progress.loss));
      return caught_signal() == 0;
    });
  }
  const double training_s = seconds() - first_step_s;
  const std::optional<double> psnr = measure_psnr(fit);
  field::save_model(fit.stream(), output, fit.model(), fit.format());

  const field::PictureFormat picture = fit.format();
  const field::FitProgress reached = fit.progress();
  const double samples_per_s = static_cast<double>((reached.steps - 1) * fit.batch()) / training_s;
  fmt::print("Picture  {}x{}, {}, {} bits\n", picture.width, picture.height,
             kChannelNames[picture.channels - 1], picture.bit_depth);
  fmt::print("Trained  {} steps of {} samples{}\n", reached.steps, fit.batch(),
             reached.steps < flags.steps ? ", then interrupted" : "");
  fmt::print("Time     {:.2f} s to the end of the first step, {:.2f} s for the rest\n", first_step_s,
             training_s);
  if (reached.steps > 1) fmt::print("Speed    {:.2f} Msamples/s\n", samples_per_s / 1e6);
  if (psnr) fmt::print("PSNR     {:.2f} dB\n", *psnr);
  fmt::print("Saved    {} ({} parameters)\n", output.string(), fit.model().n_params());
  return {{"device", fit.model().device().description()},
          {"width", picture.width},
          {"height", picture.height},
          {"channels", picture.channels},
          {"parameters", fit.model().n_params()},
          {"steps", reached.steps},
          {"batch", fit.batch()},
          {"first_step_seconds", first_step_s},
          {"training_seconds", training_s},
          {"samples_per_second", reached.steps > 1 ? Results(samples_per_s) : Results()},
          {"loss", reached.loss},
          {"psnr_db", psnr ? Results(*psnr) : Results()},
          {"output", output.string()}};
}

}  // namespace

Command field_fit_command() {
  const auto flags = std::make_shared<FitFlags>();
  return {
      .group = "field",
      .name = "fit",
      .summary = "Fit a neural field to a picture",
      .example = "warpfuse field fit photo.jpg --steps 1000 --output photo.safetensors",
      .options = {{"IMAGE", &flags->image, "A PNG, JPEG, EXR, HDR, TGA or BMP picture", kRequired},
                  {"-c,--config", &flags->config,
                   "A tiny-cuda-nn JSON config (default: a grid sized to the picture)"},
                  {"--steps", &flags->steps, fmt::format("Training steps (default: {})", flags->steps)},
                  {"--batch", &flags->batch,
                   fmt::format("Samples a step (default: {} on a GPU, {} on the CPU)", kGpuBatch, kCpuBatch)},
                  {.names = "--cooldown",
                   .target = &flags->cooldown,
                   .help = "Last steps, over which the learning rate falls (default: a tenth; 0 for none)",
                   .at_least = 0},
                  {"-o,--output", &flags->output,
                   "The model (default: IMAGE's name with .safetensors, here)"}},
      .run = [flags](const CommonOptions& common) { return fit_picture(*flags, common); }};
}

}  // namespace warpfuse::cli
