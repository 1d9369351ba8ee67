#include "field/cuda/programs.h"

#include <fmt/core.h>

#include <utility>

#include "field/cuda/pass.h"

namespace warpfuse::field {

cuda::Program make_program(std::string kernel, std::string_view file, std::string_view preamble,
                           int shared_bytes) {
  return {.name = std::move(kernel),
          .text = fmt::format("{}#include \"field/cuda/kernels/{}\"\n", preamble, file),
          .files = kernel_files(),
          .shared_bytes = shared_bytes,
          .starts_early = true};
}

std::string make_preamble(std::string_view header, std::string_view definitions, Precision precision) {
  return fmt::format("{}#include \"field/{}\"\nnamespace warpfuse::field {{\n{}}}\n",
                     precision == Precision::kBf16 ? "#define WARPFUSE_BFLOAT16\n" : "", header, definitions);
}

std::string objective_type(const PassKind& kind) {
  if (!kind.loss) return "GivenGradient";
  return fmt::format("LossObjective<{}, {}>", enum_value("Loss", *kind.loss), kind.has_pdf);
}

}  // namespace warpfuse::field
