#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "cli/commands.h"
#include "cli/method_option.h"
#include "cli/model_source.h"
#include "cli/output.h"
#include "cli/terminal.h"

namespace warpfuse::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kSteps = 1000;
constexpr int64_t kGpuBatch = 1 << 18;
constexpr int64_t kCpuBatch = 1 << 15;
constexpr const char* kChannelNames[] = {"grey", "grey and alpha", "RGB", "RGB and alpha"};
/// What the commands read or write as something else than a model.
constexpr std::string_view kOtherFormats[] = {".msgpack", ".json", ".npy", ".cuh", ".h",   ".png",
                                              ".jpg",     ".jpeg", ".exr", ".hdr", ".tga", ".bmp"};

struct FitFlags {
  fs::path image;
  fs::path input;
  fs::path target;
  fs::path pdf;
  bool normalize = false;
  fs::path config;
  fs::path resume;
  fs::path output;
  std::optional<int64_t> steps;
  std::optional<int64_t> batch;
  std::optional<int64_t> cooldown;
  field::Method method = field::Method::kAuto;
};

void check_usage(const FitFlags& flags) {
  const bool names_arrays =
      !flags.input.empty() || !flags.target.empty() || !flags.pdf.empty() || flags.normalize;
  if (flags.image.empty() ? flags.input.empty() || flags.target.empty() : names_arrays) {
    throw UsageError("give either an IMAGE, or --input and --target, which --pdf and --normalize go with");
  }
  if (flags.normalize && !flags.resume.empty()) {
    throw UsageError("a resumed model keeps its scaling; leave out --normalize");
  }
  if (const std::string extension = extension_of(flags.output);
      std::ranges::count(kOtherFormats, extension) > 0) {
    throw UsageError(
        fmt::format("--output is a model, so it should end in .safetensors and not in {}; "
                    "'warpfuse field export', 'eval' and 'render' make other files from it",
                    extension));
  }
}

fs::path checked_output(const FitFlags& flags, const CommonOptions& common) {
  const bool from_snapshot = !flags.resume.empty() && !flags.config.empty();
  fs::path output = flags.output;
  if (output.empty() && !from_snapshot) output = flags.resume;
  if (output.empty())
    output = (flags.image.empty() ? flags.target : flags.image).filename().replace_extension(".safetensors");
  check_outputs({output, common.json}, {flags.image, flags.input, flags.target, flags.pdf, flags.config,
                                        from_snapshot ? flags.resume : ""});
  return output;
}

/// A state without its count is refused later, by the trainer.
int64_t steps_taken(const field::SavedModel& saved) {
  if (!saved.trainer) return 0;
  const auto steps = saved.trainer->counts.find("steps");
  return steps == saved.trainer->counts.end() || steps->second.empty() ? 0 : steps->second.front();
}

/// Nothing if Ctrl-C comes first.
std::optional<double> measure(int64_t total, const char* unit,
                              const std::function<double(const field::RowProgress&)>& work) {
  struct Interrupted {};
  ProgressBar bar(total, unit);
  try {
    return work([&](int64_t done) {
      if (caught_signal() != 0) throw Interrupted{};
      bar.show(done);
    });
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

/// One run of the command.
class FitJob {
 public:
  FitJob(const FitFlags& flags, const CommonOptions& common)
      : flags_(flags), common_(common), output_(checked_output(flags, common)) {
    if (flags.resume.empty() && !flags.config.empty())
      config_ = field::load_config(flags.config, print_warning);
  }

  Results fit_picture() {
    // Starting CUDA and decoding a large photograph each take a good part of a second.
    std::future<io::Image> decoding = std::async(std::launch::async, io::read_image, flags_.image);
    const Stream stream(open_device(common_));
    io::Image image = decoding.get();
    const field::PictureFormat picture = field::PictureFormat::of(image);

    field::SavedModel start = starting_point(stream, 2, picture.channels,
                                             field::default_picture_config(picture.width, picture.height));
    if (!start.scaling.empty())
      throw FileError(fmt::format("'{}' was fitted to arrays, not to a picture", flags_.resume.string()));
    field::PictureFit fit(stream, std::move(image), std::move(start.model), start.schedule->batch,
                          start.schedule->seed);
    train(fit, start);
    const std::optional<double> psnr =
        measure(picture.pixels(), "pixels", [&](const auto& progress) { return fit.psnr(progress); });
    field::save_fit(output_, fit);

    return report(fit,
                  fmt::format("Picture  {}x{}, {}, {} bits\n", picture.width, picture.height,
                              kChannelNames[picture.channels - 1], picture.bit_depth),
                  psnr ? fmt::format("PSNR     {:.2f} dB\n", *psnr) : "",
                  {{"width", picture.width},
                   {"height", picture.height},
                   {"channels", picture.channels},
                   {"psnr_db", psnr ? Results(*psnr) : Results()}});
  }

  Results fit_samples() {
    const Stream stream(open_device(common_));
    field::SampleSet samples{io::read_npy_table(flags_.input), io::read_npy_table(flags_.target)};
    if (!flags_.pdf.empty()) samples.pdf = io::read_npy_table(flags_.pdf);
    check(samples);
    const int64_t rows = samples.input.rows();
    const auto n_inputs = static_cast<int>(samples.input.cols());
    const auto n_outputs = static_cast<int>(samples.target.cols());

    field::SavedModel start =
        starting_point(stream, n_inputs, n_outputs, field::default_sample_config(n_inputs, rows));
    if (flags_.resume.empty() && (flags_.normalize || !config_)) {
      start.scaling = field::normalizing_scaling(samples);
    } else if (const auto stray =
                   field::input_out_of_range(samples.input, start.model.config(), start.scaling)) {
      print_warning(*stray + (flags_.resume.empty() ? "; --normalize brings it in" : ""));
    }
    field::SampleFit fit(stream, std::move(samples), std::move(start.model), start.scaling,
                         start.schedule->batch, start.schedule->seed);
    train(fit, start);
    const std::optional<double> error =
        measure(rows, "samples", [&](const auto& progress) { return fit.rms_error(progress); });
    field::save_fit(output_, fit);

    return report(fit,
                  fmt::format("Samples  {}, from {} columns to {}{}\n", rows, n_inputs, n_outputs,
                              fit.scaling().empty() ? "" : ", normalized"),
                  error ? fmt::format("RMSE     {:.4g} on these samples\n", *error) : "",
                  {{"samples", rows},
                   {"inputs", n_inputs},
                   {"outputs", n_outputs},
                   {"normalized", !fit.scaling().empty()},
                   {"rmse", error ? Results(*error) : Results()}});
  }

 private:
  /// A new or a resumed model, with a schedule in which the flags replace what was saved or is usual.
  field::SavedModel starting_point(const Stream& stream, int n_inputs, int n_outputs,
                                   const field::Config& default_config) const {
    field::SavedModel start =
        flags_.resume.empty()
            ? field::SavedModel{field::Model(stream.device(), config_.value_or(default_config), n_inputs,
                                             n_outputs, common_.seed)}
            : ModelSource{flags_.resume, flags_.config, n_inputs, n_outputs}.load(stream, true);
    start.model.set_method(flags_.method);

    const field::FitSchedule before =
        start.schedule.value_or(field::FitSchedule{stream.device().is_gpu() ? kGpuBatch : kCpuBatch,
                                                   common_.seed, kSteps / 10, steps_taken(start) + kSteps});
    const int64_t end = flags_.steps.value_or(before.end);
    const int64_t cooling_steps =
        end == before.end || before.cooling_steps == 0 ? before.cooling_steps : end / 10;
    start.schedule = {flags_.batch.value_or(before.batch), before.seed,
                      flags_.cooldown.value_or(cooling_steps), end};
    return start;
  }

  void train(field::Fit& fit, const field::SavedModel& start) {
    const int64_t end = start.schedule->end;
    if (start.trainer) fit.resume(*start.trainer);
    if (fit.progress().steps >= end) {
      throw UsageError(
          fmt::format("'{}' has had {} steps already, and --steps counts those too; ask for more than that",
                      flags_.resume.string(), fit.progress().steps));
    }
    fit.cool_down(start.schedule->cooling_steps, end);

    // Until a step has been taken there is nothing to save, and Ctrl-C simply ends the program.
    fit.train(1);
    first_step_ = fit.progress().steps;
    first_step_s_ = stopwatch_.seconds();
    guard_.emplace();
    ProgressBar bar(end, "steps");
    fit.train(end - first_step_, [&](const field::FitProgress& progress) {
      bar.show(progress.steps, fmt::format("loss {:.3g}", progress.loss));
      return caught_signal() == 0;
    });
    training_s_ = stopwatch_.seconds() - first_step_s_;
  }

  Results report(const field::Fit& fit, std::string_view data_line, std::string_view quality_line,
                 Results results) const {
    const field::FitProgress reached = fit.progress();
    const int64_t timed_steps = reached.steps - first_step_;
    const double samples_per_s = static_cast<double>(timed_steps * fit.batch()) / training_s_;
    print_result("{}Trained  {} steps of {} samples{}\n", data_line, reached.steps, fit.batch(),
                 reached.steps < fit.schedule().end ? ", then interrupted; --resume carries on" : "");
    print_result("Time     {:.2f} s to the end of the first step, {:.2f} s for the rest\n", first_step_s_,
                 training_s_);
    if (timed_steps > 0) print_result("Speed    {:.2f} Msamples/s\n", samples_per_s / 1e6);
    put_result(quality_line);
    print_saved(output_, fmt::format("{} parameters", fit.model().n_params()));
    results.update({{"device", fit.model().device().description()},
                    {"parameters", fit.model().n_params()},
                    {"steps", reached.steps},
                    {"batch", fit.batch()},
                    {"first_step_seconds", first_step_s_},
                    {"training_seconds", training_s_},
                    {"samples_per_second", timed_steps > 0 ? Results(samples_per_s) : Results()},
                    {"loss", reached.loss},
                    {"output", output_.string()}});
    return results;
  }

  const FitFlags& flags_;
  const CommonOptions& common_;
  Stopwatch stopwatch_;
  fs::path output_;
  std::optional<field::Config> config_;
  std::optional<InterruptGuard> guard_;
  int64_t first_step_ = 0;
  double first_step_s_ = 0;
  double training_s_ = 0;
};

Results fit(const FitFlags& flags, const CommonOptions& common) try {
  check_usage(flags);
  FitJob job(flags, common);
  return flags.image.empty() ? job.fit_samples() : job.fit_picture();
} catch (const ShapeError& error) {
  const std::string data =
      flags.image.empty() ? flags.input.string() + "' to '" + flags.target.string() : flags.image.string();
  throw FileError(fmt::format("cannot fit '{}': {}", data, error.what()));
}

}  // namespace

Command field_fit_command() {
  const auto flags = std::make_shared<FitFlags>();
  return {
      .name = "fit",
      .summary = "Fit a neural field to a picture, or to samples of any function",
      .example =
          "warpfuse field fit photo.jpg --steps 1000 --output photo.safetensors\n"
          "  warpfuse field fit --input x.npy --target y.npy --output model.safetensors",
      .options = {{"IMAGE", &flags->image, "A PNG, JPEG, EXR, HDR, TGA or BMP picture"},
                  {"-i,--input", &flags->input, "In place of IMAGE, a .npy array with a row for each sample"},
                  {"-t,--target", &flags->target, "A .npy array of the values wanted at --input"},
                  {"--pdf", &flags->pdf, "A .npy array that divides each sample's loss"},
                  {"--normalize", &flags->normalize,
                   "Scale inputs to [0, 1] and targets to unit variance (default: only without --config)"},
                  {"-c,--config", &flags->config,
                   "A tiny-cuda-nn JSON config (default: one sized to the data)"},
                  {"--resume", &flags->resume,
                   "Carry on with this model, or with this snapshot and its --config"},
                  {"--steps", &flags->steps,
                   fmt::format("Training steps, resumed ones included (default: {}, after any of a snapshot)",
                               kSteps)},
                  {"--batch", &flags->batch,
                   fmt::format("Samples a step (default: {} on a GPU, {} on the CPU)", kGpuBatch, kCpuBatch)},
                  {.names = "--cooldown",
                   .target = &flags->cooldown,
                   .help = "Last steps, over which the learning rate falls (default: a tenth; 0 for none)",
                   .at_least = 0},
                  method_option(&flags->method),
                  {"-o,--output", &flags->output,
                   "The model (default: the resumed one, or the name of IMAGE or --target with .safetensors, "
                   "here)"}},
      .run = [flags](const CommonOptions& common) { return fit(*flags, common); }};
}

}  // namespace warpfuse::cli
