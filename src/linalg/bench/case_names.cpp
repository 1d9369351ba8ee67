#include "linalg/bench/case_names.h"

#include <fmt/core.h>

#include <string>

#include "base/text.h"
#include "measure/registry.h"

namespace warpfuse::linalg {
namespace {

/// The parts of a text, to be taken from the front.
class Parts {
 public:
  Parts(std::string_view text, char separator) : parts_(split(text, separator)) {}

  bool empty() const { return next_ == parts_.size(); }
  std::string take() { return empty() ? "" : parts_[next_++]; }
  bool take(std::string_view word) {
    if (empty() || parts_[next_] != word) return false;
    ++next_;
    return true;
  }
  std::optional<int64_t> take_size() {
    const std::optional<int64_t> size = empty() ? std::nullopt : whole_number(parts_[next_]);
    if (size.value_or(0) < 1) return std::nullopt;
    ++next_;
    return size;
  }

 private:
  std::vector<std::string> parts_;
  size_t next_ = 0;
};

/// Nothing if it is malformed.
std::optional<NamedCase> parse(bool is_gemm, Parts parts, std::string_view path) {
  NamedCase named{};
  Case& subject = named.subject;
  Parts kind(parts.take(), '-');
  set_inputs(subject, kind.take());
  subject.has_bias = kind.take("bias");
  if (!kind.empty()) subject.activation = activation_named(kind.take());

  Parts sides(parts.take(), 'x');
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
  if (!path.empty()) parts.take(path);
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
  Parts parts(name, '/');
  const bool is_gemm = parts.take("gemm");
  if (!is_gemm && !parts.take("conv")) return std::nullopt;
  if (std::optional<NamedCase> named = parse(is_gemm, parts, measure::code_path(name))) return named;
  throw ConfigError(
      fmt::format("'{}' is no benchmark; write TYPE[-bias][-ACTIVATION] and sizes from 1, as in {}", name,
                  is_gemm ? "gemm/f16/MxNxK[/BATCH][/row-b]" : "conv/f16/HxWxC/BATCH"));
}

}  // namespace warpfuse::linalg
