#include "field/cuda/programs.h"

#include <fmt/core.h>

#include <utility>

#include "field/limits.h"

namespace warpfuse::field {

cuda::Program make_program(std::string kernel, std::string_view file, std::string_view definitions,
                           int shared_bytes) {
  std::string text = fmt::format(
      "#include \"field/cuda/kernels/stages.cuh\"\n"
      "namespace warpfuse::field {{\n{}}}\n"
      "#include \"field/cuda/kernels/{}\"\n",
      definitions, file);
  return {.name = std::move(kernel),
          .text = std::move(text),
          .files = kernel_files(),
          .shared_bytes = shared_bytes,
          .starts_early = true};
}

std::string encoding_type(const EncodingLayout& layout, Owner owner) {
  if (const GridConfig* grid = layout.parts[0].grid()) {
    return fmt::format("GridEncoding<{}, {}, {}, {}, {}>", layout.n_inputs,
                       enum_value("Interpolation", grid->interpolation), grid->n_levels,
                       grid->n_features_per_level, owner == Owner::kModel ? "uint16_t" : "float");
  }
  if (const auto* one_blob = std::get_if<OneBlobConfig>(&layout.parts[0].config)) {
    return fmt::format("OneBlobEncoding<{}, {}>", layout.n_inputs, one_blob->n_bins);
  }
  return fmt::format("IdentityEncoding<{}>", layout.n_inputs);
}

std::string encoding_definitions(const EncodingLayout& layout, Owner owner) {
  const std::string stored = fmt::format("StoredFeatures<{}>", round_up(layout.n_features, kWidthMultiple));
  return fmt::format("using Encoding = {};\nusing Features = {};\n", encoding_type(layout, owner),
                     owner == Owner::kModel ? stored : "PlainFeatures");
}

std::string shape_definition(const SegmentShape& shape) {
  return fmt::format(
      "constexpr SegmentShape kShape{{.n_layers = {}, .inputs = {}, .width = {}, .outputs = {}, "
      ".network_outputs = {}, .activation = {}, .follows_hidden_layer = {}, .needs_input_deltas = {}, "
      ".warps = {}, .tiles = {}, .blocks_per_sm = {}}};\n",
      shape.n_layers, shape.inputs, shape.width, shape.outputs, shape.network_outputs,
      enum_value("Activation", shape.activation), shape.follows_hidden_layer, shape.needs_input_deltas,
      shape.warps, shape.tiles, shape.blocks_per_sm);
}

}  // namespace warpfuse::field
