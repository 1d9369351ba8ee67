#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/model_source.h"
#include "cli/output.h"
#include "cli/terminal.h"

namespace warpfuse::cli {
namespace {

struct WeightsFlags {
  ModelSource model;
  std::string name;
  std::filesystem::path output;
};

Results describe(const field::NamedParams& named, std::span<const float> values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  const auto [low, high] = std::ranges::minmax(values);
  const double rms = std::sqrt(squares / static_cast<double>(values.size()));
  fmt::print("{:<20} {:>14} {:>11.4g} {:>11.4g} {:>11.4g}\n", named.name,
             fmt::format("{}x{}", named.rows, named.cols), low, high, rms);
  return {{"name", named.name},   {"shape", {named.rows, named.cols}},
          {"first", named.first}, {"min", low},
          {"max", high},          {"rms", rms}};
}

Results describe(const std::vector<field::ColumnScale>& columns) {
  Results list = Results::array();
  for (const field::ColumnScale& column : columns)
    list.push_back({{"offset", column.offset}, {"scale", column.scale}});
  return list;
}

Results show_weights(const WeightsFlags& flags, const CommonOptions& common) {
  if (!flags.output.empty()) {
    if (flags.name.empty())
      throw UsageError("--output takes one array; give its NAME, such as layers.0.weight");
    extension_among(flags.output, {".npy"});
    prepare_output(flags.output, {flags.model.path});
  }
  const Stream stream(open_device(common));
  const field::SavedModel saved = flags.model.load(stream);
  std::vector<field::NamedParams> chosen = saved.model.named_params();
  if (!flags.name.empty()) std::erase_if(chosen, [&](const auto& named) { return named.name != flags.name; });
  if (chosen.empty()) {
    throw ConfigError(fmt::format("'{}' has no weights named '{}'; leave out the name for a list",
                                  flags.model.path.string(), flags.name));
  }

  const std::vector<float> params = saved.model.inference_params(stream);
  Results results = {{"inputs", saved.model.n_inputs()},
                     {"outputs", saved.model.n_outputs()},
                     {"parameters", params.size()},
                     {"input_scaling", describe(saved.scaling.input)},
                     {"output_scaling", describe(saved.scaling.output)}};
  fmt::print("{:<20} {:>14} {:>11} {:>11} {:>11}\n", "Name", "Shape", "Min", "Max", "RMS");
  for (const field::NamedParams& named : chosen) {
    const auto values = std::span(params).subspan(named.first, named.rows * named.cols);
    results["weights"].push_back(describe(named, values));
    if (flags.output.empty()) continue;
    const InterruptGuard guard;
    io::write_npy(flags.output, {{named.rows, named.cols}, {values.begin(), values.end()}});
    fmt::print("Wrote    {}\n", flags.output.string());
    results["output"] = flags.output.string();
  }
  return results;
}

}  // namespace

Command field_weights_command() {
  const auto flags = std::make_shared<WeightsFlags>();
  return {.group = "field",
          .name = "weights",
          .summary = "List a field's weights by name, or write one array of them",
          .example = "warpfuse field weights model.safetensors layers.0.weight --output first.npy",
          .options = flags->model.options(
              {{"NAME", &flags->name, "One of the listed names (default: list them all)"},
               {"-o,--output", &flags->output, "A .npy file for NAME"}}),
          .run = [flags](const CommonOptions& common) { return show_weights(*flags, common); }};
}

}  // namespace warpfuse::cli
