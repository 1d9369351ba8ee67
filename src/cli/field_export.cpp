#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/model_source.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "io/bytes.h"
#include "warpfuse/field/export.h"
#include "warpfuse/field/snapshot.h"

namespace warpfuse::cli {
namespace {

namespace fs = std::filesystem;

struct ExportFlags {
  ModelSource model;
  fs::path output;
  std::string name;
  fs::path params;
};

std::string function_name(const ExportFlags& flags) {
  std::string name = flags.name;
  if (name.empty()) {
    name = flags.output.stem().string();
    std::ranges::replace_if(
        name, [](char letter) { return letter == '-' || letter == '.' || letter == ' '; }, '_');
  }
  try {
    field::check_function_name(name);
  } catch (const ConfigError& error) {
    throw UsageError(fmt::format("--name: {}", error.what()));
  }
  return name;
}

Results export_header(const ExportFlags& flags, const CommonOptions& common) {
  const std::string name = function_name(flags);
  const fs::path params =
      flags.params.empty() ? fs::path(flags.output).replace_extension(".bin") : flags.params;
  check_outputs({flags.output, params, common.json}, {flags.model.path, flags.model.config});
  const Stream stream(open_device(common));
  const field::SavedModel saved = flags.model.load(stream);
  const field::ExportedModel exported =
      field::export_model(stream, saved.model, {name, flags.params.empty(), saved.scaling});

  if (!exported.embeds_params) io::write_file(params, io::bytes_of<float>(exported.params));
  io::write_file(flags.output, exported.header);
  print_result("Function {}(input[{}], output[{}]{})\n", name, saved.model.n_inputs(),
               saved.model.n_outputs(), exported.embeds_params ? "" : ", params");
  print_result("Params   {} floats, in {}\n", exported.params.size(),
               exported.embeds_params ? "the header" : params.string());
  return {{"device", stream.device().description()},
          {"function", name},
          {"inputs", saved.model.n_inputs()},
          {"outputs", saved.model.n_outputs()},
          {"parameters", exported.params.size()},
          {"params_file", exported.embeds_params ? Results() : Results(params.string())}};
}

Results export_data(const ExportFlags& flags, std::string_view extension, const CommonOptions& common) {
  if (!flags.name.empty() || !flags.params.empty())
    throw UsageError("--name and --params are for a .cuh or .h file");
  const Stream stream(open_device(common));
  field::SavedModel saved = flags.model.load(stream);
  if (extension == ".json") {
    io::write_file(flags.output, field::to_json(saved.model.config()) + "\n");
  } else if (extension == ".safetensors") {
    saved.trainer.reset();
    saved.schedule.reset();
    field::save_model(stream, flags.output, saved);
  } else if (saved.scaling.empty()) {
    field::save_snapshot(stream, flags.output, saved.model);
  } else {
    throw FileError(
        fmt::format("'{}' normalizes its data, which a snapshot cannot record; fit it with a --config, "
                    "and without --normalize",
                    flags.model.path.string()));
  }
  return {{"device", stream.device().description()},
          {"inputs", saved.model.n_inputs()},
          {"outputs", saved.model.n_outputs()},
          {"parameters", saved.model.n_params()}};
}

Results export_model(const ExportFlags& flags, const CommonOptions& common) {
  const std::string extension =
      extension_among(flags.output, {".cuh", ".h", ".msgpack", ".json", ".safetensors"});
  check_outputs({flags.output}, {flags.model.path, flags.model.config});
  const InterruptGuard guard;
  Results results =
      extension.ends_with('h') ? export_header(flags, common) : export_data(flags, extension, common);
  print_saved(flags.output);
  results["output"] = flags.output.string();
  return results;
}

}  // namespace

Command field_export_command() {
  const auto flags = std::make_shared<ExportFlags>();
  return {
      .name = "export",
      .summary = "Write a field as a CUDA device function, or for tiny-cuda-nn",
      .example = "warpfuse field export model.safetensors --output shape.cuh",
      .options = flags->model.options(
          {{"-o,--output", &flags->output,
            "A header (.cuh, .h), a snapshot (.msgpack), the config (.json), or the model without its "
            "training state (.safetensors)",
            kRequired},
           {"--name", &flags->name, "Of a header's function (default: the header's)"},
           {"--params", &flags->params,
            "Write the parameters here (default: in the header, or beside it as .bin if they are many)"}}),
      .run = [flags](const CommonOptions& common) { return export_model(*flags, common); }};
}

}  // namespace warpfuse::cli
