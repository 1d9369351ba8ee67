#include "field/cuda/programs.h"

#include <fmt/core.h>

#include <utility>

namespace warpfuse::field {

cuda::Program make_program(std::string kernel, std::string_view file, std::string_view preamble,
                           int shared_bytes) {
  return {.name = std::move(kernel),
          .text = fmt::format("{}#include \"field/cuda/kernels/{}\"\n", preamble, file),
          .files = kernel_files(),
          .shared_bytes = shared_bytes,
          .starts_early = true};
}

std::string make_preamble(std::string_view header, std::string_view definitions, Precision precision,
                          HalfArrays halves) {
  const auto element = [](bool is_half) { return is_half ? "linalg::Half" : "float"; };
  return fmt::format(
      "{}#define WARPFUSE_INPUT_ELEMENT {}\n#define WARPFUSE_OUTPUT_ELEMENT {}\n"
      "#include \"field/{}\"\nnamespace warpfuse::field {{\n{}}}\n",
      precision == Precision::kBf16 ? "#define WARPFUSE_BFLOAT16\n" : "", element(halves.input),
      element(halves.output), header, definitions);
}

std::string objective_type(const PassKind& kind) {
  if (!kind.loss) return "GivenGradient";
  return fmt::format("LossObjective<{}, {}>", enum_value("Loss", *kind.loss), kind.has_pdf);
}

}  // namespace warpfuse::field
