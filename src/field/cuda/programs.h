// The text that specialises each kernel. It is made only of numbers and our own type names.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "field/cuda/segment_plan.h"
#include "runtime/cuda/program.h"

namespace warpfuse::field {

std::span<const cuda::SourceFile> kernel_files();

/// `file`, in field/cuda/kernels, after `definitions`. Every kernel there awaits the ones before it itself.
cuda::Program make_program(std::string kernel, std::string_view file, std::string_view definitions,
                           int shared_bytes = 0);

/// Whose encoding it is decides its precision, and where its features go.
enum class Owner {
  kModel,  ///< an fp16 table, and features in the workspace
  kCaller  ///< an fp32 table, and features in a plain matrix
};

std::string encoding_type(const EncodingLayout& layout, Owner owner);
/// Defines Encoding and Features.
std::string encoding_definitions(const EncodingLayout& layout, Owner owner);
/// Defines kShape.
std::string shape_definition(const SegmentShape& shape);

template <class Enum>
std::string enum_value(std::string_view type, Enum value) {
  return std::string(type) + "{" + std::to_string(static_cast<int>(value)) + "}";
}

}  // namespace warpfuse::field
