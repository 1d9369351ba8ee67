#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/method_option.h"
#include "cli/model_source.h"
#include "cli/output.h"
#include "cli/terminal.h"

namespace warpfuse::cli {
namespace {

struct EvalFlags {
  ModelSource model;
  std::filesystem::path input;
  std::filesystem::path output;
  field::Method method = field::Method::kAuto;
};

Results evaluate_model(EvalFlags flags, const CommonOptions& common) {
  extension_among(flags.output, {".npy"});
  check_outputs({flags.output}, {flags.model.path, flags.model.config, flags.input});
  const Stream stream(open_device(common));
  const io::NpyArray input = io::read_npy_table(flags.input);
  if (!flags.model.config.empty() && !flags.model.n_inputs) {
    flags.model.n_inputs = std::min<int64_t>(input.cols(), INT32_MAX);
  }
  field::SavedModel saved = flags.model.load(stream);
  saved.model.set_method(flags.method);

  const io::NpyArray output = [&] {
    ProgressBar bar(input.rows(), "samples");
    try {
      return field::evaluate(stream, saved.model, input, saved.scaling,
                             [&](int64_t rows) { bar.show(rows); });
    } catch (const ShapeError& error) {
      throw FileError(fmt::format("cannot evaluate '{}': {}", flags.input.string(), error.what()));
    }
  }();
  if (const auto stray = field::input_out_of_range(input, saved.model.config(), saved.scaling))
    print_warning(*stray);
  const int64_t not_finite =
      std::ranges::count_if(output.values, [](float value) { return !std::isfinite(value); });
  if (not_finite > 0) print_warning(fmt::format("{} outputs are not finite; are all inputs?", not_finite));

  const InterruptGuard guard;
  io::write_npy(flags.output, output);
  print_saved(flags.output, fmt::format("{}x{}", output.rows(), output.cols()));
  return {{"device", stream.device().description()},
          {"samples", output.rows()},
          {"inputs", input.cols()},
          {"outputs", output.cols()},
          {"not_finite", not_finite},
          {"output", flags.output.string()}};
}

}  // namespace

Command field_eval_command() {
  const auto flags = std::make_shared<EvalFlags>();
  return {.name = "eval",
          .summary = "Evaluate a field at each row of an array",
          .example =
              "warpfuse field eval model.safetensors --input x.npy --output y.npy\n"
              "  warpfuse field eval snapshot.msgpack --config config.json --n-outputs 3 --input x.npy "
              "--output y.npy",
          .options = flags->model.options(
              {{"-i,--input", &flags->input, "A .npy array with a row for each sample", kRequired},
               {"-o,--output", &flags->output, "A .npy file", kRequired},
               method_option(&flags->method)}),
          .run = [flags](const CommonOptions& common) { return evaluate_model(*flags, common); }};
}

}  // namespace warpfuse::cli
