#include "cli/profile/row.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpfuse::cli {
namespace {

using linalg::Case;
using linalg::Order;
using linalg::Type;

std::string tensor(Type type, linalg::Math math, std::string_view layout) {
  const bool is_rounded = type == Type::kF32 && math != linalg::Math::kFp32;
  return fmt::format("{}{}:{}", is_fp8(type) ? "f" : "", is_rounded ? name_of(math) : name_of(type), layout);
}

std::string_view name_of(Order order) { return order == Order::kRowMajor ? "row" : "column"; }

bool is_usual(const Fact& flag) {
  const auto& [name, value] = flag;
  if (name == "alpha" || name == "batch_count" || name.starts_with("stride") ||
      name.starts_with("dilation") || name.starts_with("pad"))
    return value == "1";
  return name == "beta" && value == "0";
}

}  // namespace

std::string ProfileRow::disposition() const {
  if (!std::ranges::all_of(result.checks, &measure::Check::passed)) return "incorrect";
  if (!result.error.empty()) return provider == kOurProvider ? "failed" : "not_supported";
  return result.checks.empty() ? "not_verified" : "passed";
}

std::optional<ProfileRow> ProfileRow::opponent() const {
  if (!result.opponent) return std::nullopt;
  const measure::OpponentResult& theirs = *result.opponent;
  return ProfileRow{.problem = problem,
                    .subject = subject,
                    .provider = theirs.name,
                    .result = {.checks = theirs.checks,
                               .error = theirs.error,
                               .call_us = theirs.call_us,
                               .kernel = theirs.kernel}};
}

std::string operation_of(const Case& subject) {
  return std::holds_alternative<linalg::GemmShape>(subject.shape) ? "gemm" : "conv2d";
}

std::vector<Fact> flags_of(const Case& subject) {
  std::vector<Fact> flags;
  const auto add = [&](const char* name, const auto& value) {
    flags.push_back({name, fmt::format("{}", value)});
  };
  if (const auto* gemm = std::get_if<linalg::GemmShape>(&subject.shape)) {
    add("m", gemm->m), add("n", gemm->n), add("k", gemm->k), add("batch_count", gemm->batch);
    add("A", tensor(subject.a, subject.math, name_of(gemm->a)));
    add("B", tensor(subject.b, subject.math, name_of(gemm->b)));
    add("C", tensor(subject.d, {}, name_of(gemm->d)));
  } else {
    const auto& [input, filters, stepping] = std::get<linalg::ConvShape>(subject.shape);
    add("n", input[0]), add("h", input[1]), add("w", input[2]), add("c", input[3]);
    add("k", filters[0]), add("r", filters[1]), add("s", filters[2]);
    add("pad_h", stepping.padding[0]), add("pad_w", stepping.padding[1]);
    add("stride_h", stepping.stride[0]), add("stride_w", stepping.stride[1]);
    add("dilation_h", stepping.dilation[0]), add("dilation_w", stepping.dilation[1]);
    add("Activation", tensor(subject.a, subject.math, "nhwc"));
    add("Filter", tensor(subject.b, subject.math, "nhwc"));
    add("Output", tensor(subject.d, {}, "nhwc"));
  }
  add("alpha", subject.alpha), add("beta", subject.beta);
  return flags;
}

std::string name_of(const Case& subject) {
  std::string name = "--operation=" + operation_of(subject);
  for (const Fact& flag : flags_of(subject)) {
    if (!is_usual(flag)) name += fmt::format(" --{}={}", flag.name, flag.value);
  }
  return name;
}

}  // namespace warpfuse::cli
