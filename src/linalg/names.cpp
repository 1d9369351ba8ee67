#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "base/letter_case.h"
#include "warpfuse/linalg/array.h"

namespace warpfuse::linalg {
namespace {

// In the order of their enums.
constexpr std::string_view kTypes[] = {"f16", "bf16", "f32", "s8", "s32", "e4m3", "e5m2"};
constexpr std::string_view kMaths[] = {"fp32", "tf32", "3xtf32"};
constexpr std::string_view kActivations[] = {"none", "relu", "gelu", "silu", "mish", "sigmoid", "tanh"};

template <class Enum>
Enum find(std::span<const std::string_view> names, std::string_view name, std::string_view what) {
  const auto found =
      std::ranges::find_if(names, [&](std::string_view known) { return equal_in_any_case(known, name); });
  if (found == names.end())
    throw ConfigError(fmt::format("unknown {} '{}'; use one of {}", what, name, fmt::join(names, ", ")));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(Type type) { return kTypes[static_cast<int>(type)]; }
std::string_view name_of(Math math) { return kMaths[static_cast<int>(math)]; }
std::string_view name_of(Activation activation) { return kActivations[static_cast<int>(activation)]; }

Type type_named(std::string_view name) { return find<Type>(kTypes, name, "type"); }
Math math_named(std::string_view name) { return find<Math>(kMaths, name, "math"); }
Activation activation_named(std::string_view name) {
  return find<Activation>(kActivations, name, "activation");
}

}  // namespace warpfuse::linalg
