// The text that specialises each kernel. It is made only of numbers and our own type names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "field/cuda/pass_kind.h"
#include "runtime/cuda/program.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

std::span<const cuda::SourceFile> kernel_files();

/// `file`, in field/cuda/kernels, after `preamble`. Every kernel there awaits the ones before it itself.
cuda::Program make_program(std::string kernel, std::string_view file, std::string_view preamble,
                           int shared_bytes = 0);

/// `definitions`, after `header`, which is in field too. `precision` decides what 16-bit numbers are.
std::string make_preamble(std::string_view header, std::string_view definitions,
                          Precision precision = Precision::kFp32, HalfArrays halves = {});

// These are the same for every model.
inline cuda::Program refresh_program() { return make_program("refresh_working_copy", "refresh.cu", ""); }
inline cuda::Program ordered_sums_program() { return make_program("add_parts_in_order", "sums.cu", ""); }
/// A kernel for delta_unit.h.
inline cuda::Program unit_chooser_program(std::string kernel, HalfArrays halves) {
  return make_program(std::move(kernel), "sums.cu",
                      make_preamble("cuda/kernels/arguments.h", "", Precision::kFp16, halves));
}
/// A kernel of ceilings.cu.
inline cuda::Program ceiling_program(std::string kernel, int shared_bytes = 0) {
  return make_program(std::move(kernel), "ceilings.cu", "", shared_bytes);
}

std::string objective_type(const PassKind& kind);

template <class Enum>
std::string enum_value(std::string_view type, Enum value) {
  return std::string(type) + "{" + std::to_string(static_cast<int>(value)) + "}";
}

}  // namespace warpfuse::field
