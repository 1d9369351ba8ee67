#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/model_source.h"
#include "cli/output.h"
#include "cli/table.h"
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

  return {{"name", named.name},   {"shape", {named.rows, named.cols}},
          {"first", named.first}, {"min", low},
          {"max", high},          {"rms", rms}};
}

void print_weights(const Results& weights) {
  std::vector<Words> rows = {{"Name", "Shape", "Min", "Max", "RMS"}};
  for (const Results& array : weights) {
    const auto figure = [&](const char* key) { return fmt::format("{:.4g}", array[key].get<double>()); };
    rows.push_back({array["name"].get<std::string>(),
                    fmt::format("{}x{}", array["shape"][0].get<int64_t>(), array["shape"][1].get<int64_t>()),
                    figure("min"), figure("max"), figure("rms")});
  }
  print_table("<>>>>", rows);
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
    check_outputs({flags.output}, {flags.model.path, flags.model.config});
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
  Results results = {{"device", stream.device().description()},
                     {"inputs", saved.model.n_inputs()},
                     {"outputs", saved.model.n_outputs()},
                     {"parameters", params.size()},
                     {"input_scaling", describe(saved.scaling.input)},
                     {"output_scaling", describe(saved.scaling.output)}};
  const auto values_of = [&](const field::NamedParams& named) {
    return std::span(params).subspan(named.first, named.rows * named.cols);
  };
  for (const field::NamedParams& named : chosen)
    results["weights"].push_back(describe(named, values_of(named)));
  print_weights(results["weights"]);
  if (flags.output.empty()) return results;

  const field::NamedParams& named = chosen.front();
  const InterruptGuard guard;
  io::write_npy(flags.output, {{named.rows, named.cols}, {values_of(named).begin(), values_of(named).end()}});
  print_saved(flags.output);
  results["output"] = flags.output.string();
  return results;
}

}  // namespace

Command field_weights_command() {
  const auto flags = std::make_shared<WeightsFlags>();
  return {.name = "weights",
          .summary = "List a field's weights by name, or write one array of them",
          .example = "warpfuse field weights model.safetensors layers.0.weight --output first.npy",
          .options = flags->model.options(
              {{"NAME", &flags->name, "One of the listed names (default: list them all)"},
               {"-o,--output", &flags->output, "A .npy file for NAME"}}),
          .run = [flags](const CommonOptions& common) { return show_weights(*flags, common); }};
}

}  // namespace warpfuse::cli
