#include "cli/profile/problem_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/profile/value_lists.h"
#include "cli/terminal.h"
#include "linalg/bench/case_names.h"

namespace warpfuse::cli {
namespace {

using linalg::Case;
using linalg::ConvShape;
using linalg::GemmShape;
using linalg::Order;
using linalg::Type;
using Texts = std::map<std::string, std::string>;

enum class Scope { kBoth, kGemm, kConv };

struct Flag {
  const char* name;
  const char* alias;
  Scope scope;
  const char* help;
};

constexpr Flag kFlags[] = {
    {"operation", "", Scope::kBoth, "gemm (the default) or conv2d"},
    {"m", "", Scope::kGemm,
     "Rows of A and D (default: 1024). Sizes may be lists of numbers and of START:END:STEP"},
    {"n", "input_n", Scope::kBoth, "Columns of B and D (default: 1024), or a convolution's images (1)"},
    {"k", "filter_k", Scope::kBoth, "Columns of A (default: 1024), or a convolution's filters (64)"},
    {"batch_count", "batch-count", Scope::kGemm, "Products in a batch (default: 1)"},
    {"A", "", Scope::kGemm,
     "TYPE:LAYOUT (default: f16:row). The types are f16, bf16, f32, tf32, 3xtf32, s8, e4m3 and e5m2, and the "
     "layouts row, column or * for both"},
    {"B", "", Scope::kGemm, "Likewise (default: A's type, column)"},
    {"C", "", Scope::kGemm,
     "Likewise, for C and D (default: A's type, but s32 for s8 and bf16 for fp8; row)"},
    {"D", "", Scope::kGemm, "The same as --C"},
    {"alpha", "", Scope::kBoth, "Scales the product (default: 1)"},
    {"beta", "", Scope::kBoth, "Scales C (default: 0)"},
    {"op_class", "opcode-class", Scope::kBoth, "simt for f32, or tensorop, which makes f32 mean tf32"},
    {"accum", "accumulator-type", Scope::kBoth, "Only f32, or s32 for s8"},
    {"gemm_kind", "", Scope::kGemm, "Only universal"},
    {"h", "input_h", Scope::kConv, "The input's height (default: 16)"},
    {"w", "input_w", Scope::kConv, "Its width (default: 16)"},
    {"c", "input_c", Scope::kConv, "Its channels (default: 64)"},
    {"r", "filter_r", Scope::kConv, "The filters' height (default: 3)"},
    {"s", "filter_s", Scope::kConv, "Their width (default: 3)"},
    {"p", "output_p", Scope::kConv, "Only the output's height that follows from the rest"},
    {"q", "output_q", Scope::kConv, "Likewise its width"},
    {"pad_h", "", Scope::kConv, "Zeros above and below (default: 1)"},
    {"pad_w", "", Scope::kConv, "Zeros to the left and right (default: 1)"},
    {"stride_h", "", Scope::kConv, "Between windows, down (default: 1)"},
    {"stride_w", "", Scope::kConv, "Between windows, across (default: 1)"},
    {"dilation_h", "", Scope::kConv, "Between taps, down (default: 1)"},
    {"dilation_w", "", Scope::kConv, "Between taps, across (default: 1)"},
    {"Activation", "", Scope::kConv, "The input's TYPE:nhwc (default: f16)"},
    {"Filter", "", Scope::kConv, "The filters' (default: the input's)"},
    {"Output", "", Scope::kConv, "The output's (default: as for --C)"},
    {"conv_kind", "", Scope::kConv, "Only fprop"},
    {"conv_mode", "", Scope::kConv, "Only cross"},
    {"g", "groups", Scope::kConv, "Only 1"},
};

/// What cutlass_profiler has and we do not, by a part of its word for it.
void refuse_by_name(const std::string& flag, const std::string& word) {
  constexpr std::pair<const char*, const char*> kLacking[] = {
      {"group", "grouped GEMM"}, {"spgemm", "2:4 sparsity"},        {"sparse", "2:4 sparsity"},
      {"f64", "fp64"},           {"dgrad", "backward convolution"}, {"wgrad", "backward convolution"}};
  for (const auto& [part, name] : kLacking) {
    if (word.find(part) != std::string::npos)
      throw UsageError(fmt::format("--{}={}: {} is not supported", flag, word, name));
  }
}

/// Empty if the flag was not given.
std::string one_of(const Texts& texts, const std::string& flag, const std::vector<std::string>& allowed) {
  const std::vector<std::string> words = words_in(flag, texts.at(flag));
  for (const std::string& word : words) refuse_by_name(flag, word);
  if (words.empty()) return {};
  if (words.size() == 1 && std::ranges::count(allowed, words.front()) > 0) return words.front();
  throw UsageError(fmt::format("--{} may be {}, not '{}'", flag, fmt::join(allowed, " or "), texts.at(flag)));
}

/// What is empty is left to the defaults.
struct Tensor {
  std::string type;
  std::optional<Order> order;
};

std::string type_in(const std::string& flag, std::string word) {
  refuse_by_name(flag, word);
  if (word == "*" || word == "void") return {};
  if (word == "fe4m3" || word == "fe5m2") word.erase(0, 1);
  try {
    Case any{};
    linalg::set_inputs(any, word);
  } catch (const ConfigError& error) {
    throw UsageError(fmt::format("--{}: {}, tf32, 3xtf32", flag, error.what()));
  }
  return word;
}

std::vector<Tensor> tensors_in(const Texts& texts, const std::string& flag, bool is_image) {
  std::vector<Tensor> tensors;
  for (const std::string& word : words_in(flag, texts.at(flag))) {
    const size_t colon = word.find(':');
    const std::string type = type_in(flag, word.substr(0, colon));
    const std::string layout = colon == std::string::npos ? "" : word.substr(colon + 1);
    const size_t before = tensors.size();
    if (layout.empty() || (is_image && (layout == "nhwc" || layout == "*"))) tensors.push_back({type});
    if (!is_image && (layout == "row" || layout == "t" || layout == "*"))
      tensors.push_back({type, Order::kRowMajor});
    if (!is_image && (layout == "column" || layout == "col" || layout == "n" || layout == "*"))
      tensors.push_back({type, Order::kColumnMajor});
    if (tensors.size() == before)
      throw UsageError(fmt::format("--{}: the layout may be {}, not '{}'", flag,
                                   is_image ? "nhwc" : "row or column", layout));
  }
  return tensors;
}

/// A case whose types are still words, since one that is left out follows the others.
struct Draft {
  Case subject;
  std::array<std::string, 3> types;

  GemmShape& gemm() { return std::get<GemmShape>(subject.shape); }
  ConvShape& conv() { return std::get<ConvShape>(subject.shape); }
};

class Sweep {
 public:
  Sweep(const Texts& texts, const Case& defaults) : texts_(texts), drafts_{{defaults}} {}

  const std::vector<Draft>& drafts() const { return drafts_; }

  void over_integers(const std::string& flag, const std::function<void(Draft&, int64_t)>& set,
                     int64_t least = 1) {
    over(integers_in(flag, texts_.at(flag), least), set);
  }
  void over_reals(const std::string& flag, float Case::*member) {
    over(reals_in(flag, texts_.at(flag)), [&](Draft& draft, float value) { draft.subject.*member = value; });
  }
  /// Images have no `order`.
  void over_tensors(const std::string& flag, int place, Order GemmShape::*order = nullptr) {
    over(tensors_in(texts_, flag, order == nullptr), [&](Draft& draft, const Tensor& tensor) {
      draft.types[place] = tensor.type;
      if (tensor.order) draft.gemm().*order = *tensor.order;
    });
  }

 private:
  template <class Value, class Set>
  void over(const std::vector<Value>& values, const Set& set) {
    if (values.empty()) return;
    if (std::ssize(values) * std::ssize(drafts_) > kMaxSweep)
      throw UsageError(fmt::format(
          "the flags' values make more than {} problems; split the sweep, and join the parts with --append",
          kMaxSweep));
    std::vector<Draft> more;
    for (const Value& value : values) {
      for (const Draft& draft : drafts_) set(more.emplace_back(draft), value);
    }
    drafts_ = std::move(more);
  }

  const Texts& texts_;
  std::vector<Draft> drafts_;
};

Sweep gemm_sweep(const Texts& texts) {
  one_of(texts, "gemm_kind", {"universal", "gemm"});
  const std::string& c = texts.at("C");
  const std::string& d = texts.at("D");
  if (!c.empty() && !d.empty() && c != d && !c.starts_with("void"))
    throw UsageError(fmt::format("C and D are profiled with one type and layout, but are {} and {}", c, d));
  Sweep sweep(texts, {GemmShape{1024, 1024, 1024}});
  sweep.over_integers("m", [](Draft& draft, int64_t m) { draft.gemm().m = m; });
  sweep.over_integers("n", [](Draft& draft, int64_t n) { draft.gemm().n = n; });
  sweep.over_integers("k", [](Draft& draft, int64_t k) { draft.gemm().k = k; });
  sweep.over_integers("batch_count", [](Draft& draft, int64_t batch) { draft.gemm().batch = batch; });
  sweep.over_tensors("A", 0, &GemmShape::a);
  sweep.over_tensors("B", 1, &GemmShape::b);
  sweep.over_tensors(d.empty() ? "C" : "D", 2, &GemmShape::d);
  return sweep;
}

Sweep conv_sweep(const Texts& texts) {
  one_of(texts, "conv_kind", {"fprop"});
  one_of(texts, "conv_mode", {"cross"});
  one_of(texts, "g", {"1"});
  Sweep sweep(texts, {ConvShape{{1, 16, 16, 64}, {64, 3, 3, 64}, {.padding = {1, 1}}}});
  for (int axis = 0; const char* flag : {"n", "h", "w"})
    sweep.over_integers(flag,
                        [axis = axis++](Draft& draft, int64_t size) { draft.conv().input[axis] = size; });
  sweep.over_integers("c",
                      [](Draft& draft, int64_t c) { draft.conv().input[3] = draft.conv().filters[3] = c; });
  for (int axis = 0; const char* flag : {"k", "r", "s"})
    sweep.over_integers(flag,
                        [axis = axis++](Draft& draft, int64_t size) { draft.conv().filters[axis] = size; });
  for (int side = 0; side < 2; ++side) {
    const std::string suffix = side == 0 ? "_h" : "_w";
    sweep.over_integers(
        "pad" + suffix, [=](Draft& draft, int64_t value) { draft.conv().stepping.padding[side] = value; }, 0);
    sweep.over_integers("stride" + suffix,
                        [=](Draft& draft, int64_t value) { draft.conv().stepping.stride[side] = value; });
    sweep.over_integers("dilation" + suffix,
                        [=](Draft& draft, int64_t value) { draft.conv().stepping.dilation[side] = value; });
  }
  for (int place = 0; const char* flag : {"Activation", "Filter", "Output"})
    sweep.over_tensors(flag, place++);
  return sweep;
}

/// What the flags say of every case, beyond its own values.
struct Conditions {
  std::string op_class;
  std::string accum;
  std::array<std::vector<int64_t>, 2> output_sides;
};

/// Throws Error if it is no product, or not of the kind asked for.
Case finished(const Draft& draft, const Conditions& conditions) {
  const auto with_inputs = [&](const std::string& type) {
    Case subject = draft.subject;
    linalg::set_inputs(subject, type == "f32" && conditions.op_class == "tensorop" ? "tf32" : type);
    return subject;
  };
  const auto& [a, b, d] = draft.types;
  Case subject = with_inputs(!a.empty() ? a : !b.empty() ? b : conditions.op_class == "simt" ? "f32" : "f16");
  if (!b.empty()) subject.b = with_inputs(b).b;
  if (!b.empty()) subject.math = std::max(subject.math, with_inputs(b).math);
  if (!d.empty()) subject.d = with_inputs(d).a;

  if (conditions.op_class == "simt" && (subject.a != Type::kF32 || subject.math != linalg::Math::kFp32))
    throw ConfigError("--op_class=simt is only for f32; the other types use tensor cores");
  if (!conditions.accum.empty() && (conditions.accum == "s32") != (subject.a == Type::kS8))
    throw ConfigError(fmt::format("{} is not summed in {}", name_of(subject.a), conditions.accum));
  if (const auto convolution = linalg::problem_of(subject).convolution) {
    const std::array<int64_t, 2> sides = {convolution->input.y.positions, convolution->input.x.positions};
    for (int side = 0; side < 2; ++side) {
      const std::vector<int64_t>& wanted = conditions.output_sides[side];
      if (!wanted.empty() && std::ranges::count(wanted, sides[side]) == 0)
        throw ShapeError(fmt::format("the other flags make an output of {}x{}; leave out --p and --q",
                                     sides[0], sides[1]));
    }
  }
  return subject;
}

}  // namespace

std::vector<Option> ProblemFlags::options() {
  std::vector<Option> all;
  for (const auto& [name, alias, scope, help] : kFlags) {
    all.push_back({fmt::format("--{}{}{}", name, *alias != '\0' ? ",--" : "", alias), &texts_[name],
                   fmt::format("{}{}", scope == Scope::kConv ? "conv2d: " : "", help)});
  }
  return all;
}

std::vector<Case> ProblemFlags::cases() const {
  const bool is_conv = one_of(texts_, "operation", {"gemm", "conv2d"}) == "conv2d";
  for (const Flag& flag : kFlags) {
    if (flag.scope == (is_conv ? Scope::kGemm : Scope::kConv) && !texts_.at(flag.name).empty()) {
      refuse_by_name(flag.name, texts_.at(flag.name));
      throw UsageError(fmt::format("--{} needs --operation={}", flag.name, is_conv ? "gemm" : "conv2d"));
    }
  }
  Sweep sweep = is_conv ? conv_sweep(texts_) : gemm_sweep(texts_);
  sweep.over_reals("alpha", &Case::alpha);
  sweep.over_reals("beta", &Case::beta);
  const Conditions conditions{one_of(texts_, "op_class", {"simt", "tensorop"}),
                              one_of(texts_, "accum", {"f32", "s32"}),
                              {integers_in("p", texts_.at("p")), integers_in("q", texts_.at("q"))}};

  std::vector<Case> all;
  std::string objection;
  for (const Draft& draft : sweep.drafts()) {
    try {
      all.push_back(finished(draft, conditions));
    } catch (const Error& error) {
      if (objection.empty()) objection = error.what();
    }
  }
  if (all.empty()) throw UsageError(objection);
  if (!objection.empty()) {
    print_warning(fmt::format("leaving out {} of {} problems; in the first, {}",
                              sweep.drafts().size() - all.size(), sweep.drafts().size(), objection));
  }
  return all;
}

}  // namespace warpfuse::cli
