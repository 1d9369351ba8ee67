// Writes the calls, to the steps of kernels/exported.cuh, that make up one model.
#include "warpfuse/field/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "field/cuda/amalgam.h"
#include "field/cuda/programs.h"
#include "field/layout.h"
#include "field/range.h"
#include "warpfuse/base/version.h"

namespace warpfuse::field {
namespace {

constexpr std::string_view kHeader =
    R"(// A neural field, exported by warpfuse {version} (MIT licence). One thread evaluates one sample, in fp32.
// These are __device__ functions under nvcc and NVRTC (C++17), and ordinary ones elsewhere (C++20):
//
//   {name}(input, output{params_argument});
//   {name}_derivative(input, direction, output, slope{params_argument});
//
// `input` and `direction` point to {n_inputs} floats, and `output` and `slope` to {n_outputs}. `slope` is the
// derivative of `output` along `direction`. The last argument points to the {n_params} floats of the exported
// parameters, aligned to 16 bytes{params_remark}.
#pragma once

#ifndef __CUDACC__
{system_includes}#endif

namespace {name}_model {{

inline constexpr int kInputs = {n_inputs};
inline constexpr int kOutputs = {n_outputs};
inline constexpr long long kParamCount = {n_params};

{formulas}
namespace warpfuse::field::exported {{

template <class T>
{macro}INLINE void evaluate(const T* input, T* output, const float* params) {{
{steps}}}

}}  // namespace warpfuse::field::exported
{embedded_params}
}}  // namespace {name}_model

static {macro}INLINE void {name}(const float* input, float* output, const float* params{default_params}) {{
  {name}_model::warpfuse::field::exported::evaluate(input, output, params);
}}

static {macro}INLINE void {name}_derivative(const float* input, const float* direction, float* output,
    float* slope, const float* params{default_params}) {{
  namespace steps = {name}_model::warpfuse::field::exported;
  steps::differentiate<{n_inputs}, {n_outputs}>(
      input, direction, output, slope, [=](const auto* x, auto* y) {{ steps::evaluate(x, y, params); }});
}}

{undefinitions})";

constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export extern"
    " false float for friend goto if inline int long main mutable namespace new noexcept not not_eq"
    " nullptr operator or or_eq private protected public register reinterpret_cast requires return short"
    " signed sizeof static static_assert static_cast std struct switch template this thread_local throw"
    " true try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor xor_eq ";

/// Floats to a vector load, which every run of the exported parameters is aligned for.
constexpr int kQuad = 4;

/// Reads back as exactly `value`.
std::string literal(float value) { return fmt::format("{:#}F", value); }

/// The body of the function, and the parameters that it reads.
class Steps {
 public:
  Steps(const ModelLayout& layout, std::span<const float> model_params, const Scaling& scaling)
      : layout_(layout), model_params_(model_params) {
    add_inputs(scaling.input);
    add_encoding();
    add_network();
    for (int i = 0; const ColumnScale& column : scaling.output) {
      add("output[{0}] = identity_feature(output[{0}], {1}, {2});", i++, literal(column.scale),
          literal(column.offset));
    }
  }

  std::string text;
  std::vector<float> params;

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    text += "  " + fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  /// Copies a run of the model's parameters, and returns its new place.
  int64_t take(int64_t first, int64_t count) {
    const int64_t place = std::ssize(params);
    const auto run = model_params_.subspan(first, count);
    params.insert(params.end(), run.begin(), run.end());
    params.resize(round_up<size_t>(params.size(), kQuad));
    return place;
  }

  void add_inputs(const std::vector<ColumnScale>& columns) {
    if (columns.empty()) return add("const T* x = input;");
    add("T x[kInputs];");
    for (int i = 0; const ColumnScale& column : columns) {
      add("x[{0}] = (input[{0}] - {1}) * {2};", i++, literal(column.offset), literal(1 / column.scale));
    }
  }

  void add_encoding() {
    const EncodingLayout& encoding = layout_.encoding;
    add("T features[{}];", encoding.n_work_cols);
    for (const EncodingPart& part : encoding.parts) add_part(part);
    for (const Padding& padding : encoding.paddings) {
      add("fill<{}>({}, features + {});", padding.n_cols, literal(padding.value), padding.first_col);
    }
    for (const ReductionStep& step : encoding.reductions) {
      add("reduce<{1}>({{{0}, {2}, {1}, {3}, {4}, {5}}}, features);", enum_value("Reduction", step.kind),
          step.n_cols, step.first_col, step.n_operands, step.first_operand_col, step.operand_stride);
    }
  }

  void add_part(const EncodingPart& part) {
    if (part.grid() != nullptr) return add_grid(part, *part.grid());
    const std::string ends = fmt::format("x + {}, features + {}", part.first_input, part.first_col);
    if (const auto* identity = std::get_if<IdentityConfig>(&part.config)) {
      add("identity<{}>({}, {}, {});", part.n_inputs, literal(identity->scale), literal(identity->offset),
          ends);
    } else if (const auto* harmonics = std::get_if<SphericalHarmonicsConfig>(&part.config)) {
      add("harmonics<{}>({});", harmonics->degree, ends);
    } else {
      const char* step = std::holds_alternative<OneBlobConfig>(part.config)     ? "one_blob"
                         : std::holds_alternative<FrequencyConfig>(part.config) ? "frequency"
                                                                                : "triangle_wave";
      add("{}<{}, {}>({});", step, part.n_inputs, part.n_features / part.n_inputs, ends);
    }
  }

  void add_grid(const EncodingPart& part, const GridConfig& grid) {
    const int64_t n_features = grid.n_features_per_level;
    for (int64_t col = part.first_col; const GridLevel& level : part.levels) {
      if (level.is_off) {
        add("fill<{}>(0, features + {});", n_features, col);
      } else {
        const int64_t table =
            take(layout_.n_network_params + part.first_param + level.first_entry * n_features,
                 level.n_entries * n_features);
        add("grid_level<{}, {}, {}>({{{}, {}U, 0, {}U, {}U, {}, false}}, params + {}, x + {}, features + "
            "{});",
            part.n_inputs, n_features, enum_value("Interpolation", grid.interpolation), literal(level.scale),
            level.resolution, level.n_entries, level.reciprocal, level.hashed, table, part.first_input, col);
      }
      col += n_features;
    }
  }

  int64_t take_layer(const Layer& layer, int rows) {
    const int64_t place = std::ssize(params);
    for (int64_t row = 0; row < rows; ++row) take(layer.first_param + row * layer.cols, layer.cols);
    if (layout_.network.bias) take(layer.first_bias, rows);
    return place;
  }

  std::string layer_step(int rows, int cols, Activation activation) const {
    return fmt::format("layer<{}, {}, {}, {}>", rows, cols, enum_value("Activation", activation),
                       layout_.network.bias);
  }

  void add_network() {
    const NetworkConfig& network = layout_.network;
    const std::vector<Layer>& layers = layout_.layers;
    const int width = network.n_neurons;
    if (network.n_hidden_layers > 0) {
      add("T hidden[{}];", width);
      add("{}(params + {}, features, hidden);", layer_step(width, layers[0].cols, network.activation),
          take_layer(layers[0], width));
    }
    // Layers of one shape share their code.
    if (const int count = network.n_hidden_layers - 1; count > 0) {
      const int64_t first = std::ssize(params);
      for (int i = 1; i <= count; ++i) take_layer(layers[i], width);
      add("repeat<{}, false>([&](int64_t i) {{ {}(params + {} + i * {}, hidden, hidden); }});", count,
          layer_step(width, width, network.activation), first, (std::ssize(params) - first) / count);
    }
    add("{}(params + {}, {}, output);",
        layer_step(layout_.n_outputs, layers.back().cols, network.output_activation),
        take_layer(layers.back(), layout_.n_outputs), network.n_hidden_layers > 0 ? "hidden" : "features");
  }

  const ModelLayout& layout_;
  std::span<const float> model_params_;
};

std::string params_definition(std::span<const float> params) {
  std::string text =
      "\nalignas(16)\n#ifdef __CUDACC__\n__device__\n#endif\nstatic const float kParams[kParamCount] = {\n";
  for_pieces({0, std::ssize(params)}, 2 * kQuad, [&](Range line) {
    for (const float value : params.subspan(line.first, line.count)) text += " " + literal(value) + ",";
    text += "\n";
  });
  return text + "};\n";
}

}  // namespace

void check_function_name(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_allowed = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || !is_letter(name[0]) || !std::ranges::all_of(name, is_allowed)) {
    throw ConfigError(fmt::format(
        "'{}' cannot name a function: start with a letter, and go on with letters, digits and underscores",
        name));
  }
  if (kKeywords.find(fmt::format(" {} ", name)) != std::string_view::npos) {
    throw ConfigError(
        fmt::format("'{}' cannot name a function, as C++ reserves it; choose another name", name));
  }
}

ExportedModel export_model(const Stream& stream, const Model& model, const ExportOptions& options) {
  check_function_name(options.name);
  check(options.scaling, model.n_inputs(), model.n_outputs());
  ModelLayout layout(model.config(), model.n_inputs(), model.n_outputs());
  layout.encoding.set_max_level(model.max_level());
  const std::vector<float> model_params = model.inference_params(stream);
  Steps steps(layout, model_params, options.scaling);
  if (!std::ranges::all_of(steps.params, [](float value) { return std::isfinite(value); })) {
    throw DivergenceError(
        "cannot export a model whose parameters are not all finite; train it again with a lower "
        "learning_rate");
  }

  const bool embeds = options.embed_params && std::ssize(steps.params) <= kMaxEmbeddedParams;
  const Amalgam formulas("field/cuda/kernels/exported.cuh");
  using fmt::arg;
  std::string header =
      fmt::format(fmt::runtime(kHeader), arg("name", options.name), arg("version", version()),
                  arg("n_inputs", model.n_inputs()), arg("n_outputs", model.n_outputs()),
                  arg("n_params", steps.params.size()), arg("steps", steps.text),
                  arg("macro", Amalgam::kMacroPrefix), arg("system_includes", formulas.system_includes()),
                  arg("formulas", formulas.code()), arg("undefinitions", formulas.undefinitions()),
                  arg("embedded_params", embeds ? params_definition(steps.params) : ""),
                  arg("default_params", embeds ? fmt::format(" = {}_model::kParams", options.name) : ""),
                  arg("params_argument", embeds ? "[, params]" : ", params"),
                  arg("params_remark", embeds ? "; by default, to those in this file" : ""));
  return {std::move(header), std::move(steps.params), embeds};
}

}  // namespace warpfuse::field
