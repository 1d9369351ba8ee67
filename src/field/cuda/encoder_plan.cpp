#include "field/cuda/encoder_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "field/cuda/programs.h"

namespace warpfuse::field {
namespace {

std::string step_value(const ReductionStep& step) {
  return fmt::format("ReductionStep{{{}, {}, {}, {}, {}, {}}}", enum_value("Reduction", step.kind),
                     step.first_col, step.n_cols, step.n_operands, step.first_operand_col,
                     step.operand_stride);
}

std::string lists(const std::vector<std::string>& parts, const std::vector<std::string>& steps) {
  return fmt::format("using Parts = PartList<{}>;\nusing Reductions = ReductionList<{}>;\n",
                     fmt::join(parts, ", "), fmt::join(steps, ", "));
}

}  // namespace

EncoderPlan::EncoderPlan(const EncodingLayout& layout, const EncodingFormat& format, const cuda::Arch& arch,
                         const EncodingNeeds& needs) {
  const bool has_reductions = !layout.reductions.empty();
  const int first_col = needs.only_grids_and_reductions ? layout.n_cols : 0;
  std::vector<std::string> written;
  std::vector<std::string> differentiated;
  for (const EncodingPart& part : layout.parts) {
    if (needs.input_gradient) differentiated.push_back(part_type(layout, part, format));
    if (part.grid() != nullptr) {
      grids.emplace_back(layout, part, format, arch, needs);
    } else if (part.first_col >= first_col) {
      written.push_back(part_type(layout, part, format));
    }
  }
  for (const Padding& padding : layout.paddings) {
    if (padding.first_col >= first_col) written.push_back(padding_type(padding));
  }
  std::vector<std::string> steps;
  std::ranges::transform(layout.reductions, std::back_inserter(steps), step_value);

  if (needs.features && (has_reductions || !written.empty())) {
    programs.push_back(
        make_program("encode", "encode.cu", encoding_preamble(layout, format, lists(written, steps))));
  }
  if (needs.input_gradient || (needs.table_gradient && has_reductions && !grids.empty())) {
    std::ranges::reverse(steps);
    const std::string definitions =
        fmt::format("{}constexpr int kInputs = {};\n", lists(differentiated, steps), layout.n_inputs);
    programs.push_back(make_program("encode_backward", "encode_backward.cu",
                                    encoding_preamble(layout, format, definitions)));
  }
}

std::vector<cuda::Program> EncoderPlan::all_programs() const {
  std::vector<cuda::Program> all = programs;
  for (const GridPlan& grid : grids) std::ranges::copy(grid.programs, std::back_inserter(all));
  return all;
}

}  // namespace warpfuse::field
