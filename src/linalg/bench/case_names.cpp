#include "linalg/bench/case_names.h"

#include <fmt/core.h>

#include <string>

#include "measure/name_parts.h"

namespace warpfuse::linalg {
namespace {

using measure::NameParts;

/// Nothing if it is malformed.
std::optional<NamedCase> parse(bool is_gemm, NameParts parts) {
  NamedCase named{};
  Case& subject = named.subject;
  NameParts kind(parts.take(), '-');
  set_inputs(subject, kind.take());
  subject.has_bias = kind.take("bias");
  if (!kind.empty()) subject.activation = activation_named(kind.take());

  NameParts sides(parts.take(), 'x');
  const std::array sizes = {sides.take_size(), sides.take_size(), sides.take_size()};
  const auto& [first, second, third] = sizes;
  const std::optional<int64_t> batch = parts.take_size();
  if (!first || !second || !third) return std::nullopt;
  if (is_gemm) {
    subject.shape = GemmShape{.m = *first,
                              .n = *second,
                              .k = *third,
                              .batch = batch.value_or(1),
                              .b = parts.take("row-b") ? Order::kRowMajor : Order::kColumnMajor};
  } else if (batch) {
    subject.shape = ConvShape{{*batch, *first, *second, *third}, {*third, 3, 3, *third}, {.padding = {1, 1}}};
  } else {
    return std::nullopt;
  }
  named.is_untuned = parts.take("untuned");
  return kind.empty() && sides.empty() && parts.empty() ? std::optional(named) : std::nullopt;
}

}  // namespace

void set_inputs(Case& subject, std::string_view type) {
  if (type == "f64") throw ConfigError("fp64 is not supported; the widest type is f32");
  const bool is_math = type == name_of(Math::kTf32) || type == name_of(Math::kTf32x3);
  subject.math = is_math ? math_named(type) : Math::kFp32;
  subject.a = subject.b = is_math ? Type::kF32 : type_named(type);
  subject.d = usual_output(subject.a);
}

std::optional<NamedCase> case_named(std::string_view name) {
  NameParts parts(name);
  const bool is_gemm = parts.take("gemm");
  if (!is_gemm && !parts.take("conv")) return std::nullopt;
  if (std::optional<NamedCase> named = parse(is_gemm, parts)) return named;
  throw ConfigError(
      fmt::format("'{}' is no benchmark; write TYPE[-bias][-ACTIVATION] and sizes from 1, as in {}", name,
                  is_gemm ? "gemm/f16/MxNxK[/BATCH][/row-b]" : "conv/f16/HxWxC/BATCH"));
}

}  // namespace warpfuse::linalg
