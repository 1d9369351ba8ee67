#include "trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/cuda/gpu.h"

namespace warpfuse::linalg {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;
using Shape = std::vector<int64_t>;

struct Shapes {
  Shape a;
  Shape b;
  Shape d;
  Shape col_scale;
};

Shapes shapes_of(const GemmCase& given) {
  Shapes shapes = {{given.m, given.k}, {given.k, given.n}, {given.m, given.n}, {given.n}};
  if (given.batch) {
    for (Shape* shape : {&shapes.a, &shapes.b, &shapes.d, &shapes.col_scale})
      shape->insert(shape->begin(), *given.batch);
  }
  return shapes;
}

Shapes shapes_of(const ConvCase& given) {
  const auto positions = [&](int side, int64_t extent) {
    const auto& [stride, padding, dilation] = given.stepping;
    return (extent + 2 * padding[side] - dilation[side] * (given.window[side] - 1) - 1) / stride[side] + 1;
  };
  return {{given.images, given.height, given.width, given.channels},
          {given.filters, given.window[0], given.window[1], given.channels},
          {given.images, positions(0, given.height), positions(1, given.width), given.filters},
          {given.filters}};
}

Type b_type_of(const GemmCase& given) { return given.b_type.value_or(given.type); }
Type b_type_of(const ConvCase& given) { return given.type; }

Gemm arguments_of(const GemmCase& given, const Array& a, const Array& b, const Array& d,
                  const Epilogue& epilogue) {
  return {a, b, d, epilogue, given.math};
}

Conv2d arguments_of(const ConvCase& given, const Array& a, const Array& b, const Array& d,
                    const Epilogue& epilogue) {
  return {a, b, d, given.stepping, epilogue, given.math};
}

}  // namespace

bool supports(const Device& device, Type type, Math math) {
  if (!device.is_gpu()) return true;
  const bool needs_ampere = type == Type::kBf16 || (type == Type::kF32 && math != Math::kFp32);
  return device.gpu().arch().sm >= (is_fp8(type) ? 89 : needs_ampere ? 80 : 75);
}

float unit_alpha(Type type, int64_t k) {
  return (type == Type::kS8 ? 3.0F / (128 * 128) : 3.0F) / std::sqrt(static_cast<float>(k + 1));
}

template <class Case>
Trial<Case>::Trial(const Stream& stream, const Case& given) : stream_(stream) {
  std::mt19937 random(given.seed);
  const auto add_input = [&](Type type, const Shape& shape, const Storage& storage, Values values) {
    TestArray& array = arrays_.emplace_back(stream.device(), type, shape, storage);
    array.randomise(values, random);
    array.upload(stream);
    return &array;
  };
  const auto add_term = [&](const std::optional<TermCase>& term, const Shape& shape) {
    return term ? add_input(term->type, shape, term->storage, Values::kUniform) : nullptr;
  };
  const Shapes shapes = shapes_of(given);
  const EpilogueCase& epilogue = given.epilogue;
  TestArray& d = arrays_.emplace_back(stream.device(), given.d_type, shapes.d, given.d);
  if (epilogue.is_in_place) d.randomise(Values::kUniform, random);
  const TestArray* a = add_input(given.type, shapes.a, given.a, given.values);
  const TestArray* b = add_input(b_type_of(given), shapes.b, given.b, given.values);
  const TestArray* c = epilogue.is_in_place ? &d : add_term(epilogue.c, shapes.d);
  const TestArray* bias = add_term(epilogue.bias, shapes.d);
  const TestArray* row_scale = add_term(epilogue.row_scale, {shapes.d.begin(), shapes.d.end() - 1});
  const TestArray* col_scale = add_term(epilogue.col_scale, shapes.col_scale);

  const auto arguments_in = [&](const Array& (TestArray::*memory)() const) {
    const auto term = [&](const TestArray* array) {
      return array ? std::optional<ConstArray>((array->*memory)()) : std::nullopt;
    };
    return arguments_of(given, (a->*memory)(), (b->*memory)(), (d.*memory)(),
                        {epilogue.alpha, epilogue.beta, term(c), term(bias), term(row_scale), term(col_scale),
                         epilogue.activation});
  };
  on_host_ = arguments_in(&TestArray::on_host);
  on_device_ = arguments_in(&TestArray::on_device);
  if (!stream.device().is_gpu()) on_host_.math = Math::kFp32;
  choose_sample(random);
}

template <class Case>
Problem Trial<Case>::problem() const {
  if constexpr (std::is_same_v<Case, GemmCase>) {
    return product_of(on_device_).problem;
  } else {
    Problem last;
    for_each_product(on_device_, [&](const Product& product) { last = product.problem; });
    return last;
  }
}

template <class Case>
void Trial<Case>::choose_sample(std::mt19937& random) {
  // A term takes some 20 ns, and a GPU's case a second to compile.
  const int64_t affordable_terms = stream_.device().is_gpu() ? 1 << 23 : 1 << 20;
  const int64_t affordable = std::max<int64_t>(affordable_terms / (problem().k + 16), 16);
  const Array& d = arrays_.front().on_host();
  const int64_t elements =
      std::reduce(d.shape.begin(), d.shape.begin() + d.rank, int64_t{1}, std::multiplies());
  for (int64_t number = 0; number < std::min(elements, affordable); ++number) {
    Index index = {};
    int64_t rest = number;
    for (int axis = d.rank - 1; axis >= 0; rest /= d.shape[axis--]) {
      const int64_t last = d.shape[axis] - 1;
      const int64_t anywhere = std::uniform_int_distribution<int64_t>(0, last)(random);
      const int64_t near_the_end = last - anywhere % 8;
      index[axis] = elements <= affordable ? rest % d.shape[axis]
                    : number == 0          ? last
                    : random() % 8 == 0    ? near_the_end
                                           : anywhere;
    }
    sample_.emplace_back(index, float64_element(on_host_, index));
  }
}

template <class Case>
AssertionResult Trial<Case>::check() {
  Context context(stream_.device());
  return check([&](const Arguments& arguments) { run(context, stream_, arguments); });
}

template <class Case>
AssertionResult Trial<Case>::check(const Plan& plan) {
  TestArray workspace(stream_.device(), Type::kE4m3, {plan.workspace_bytes()}, {});
  workspace.upload(stream_);
  AssertionResult result = check([&](const Arguments& arguments) {
    plan.run(stream_, product_of(arguments).operands, workspace.on_device().data);
  });
  if (const std::optional<int64_t> byte = workspace.download(stream_).trespass_bytes)
    result = AssertionFailure() << "byte " << *byte << " of a workspace of " << plan.workspace_bytes()
                                << " changed";
  return result << "\n  by " << plan.name();
}

template <class Case>
AssertionResult Trial<Case>::check(const std::function<void(const Arguments&)>& work) {
  TestArray& d = arrays_.front();
  d.upload(stream_);
  work(on_device_);
  const TestArray::Outcome outcome = d.download(stream_);

  constexpr int kMostShown = 6;
  std::string faults;
  int64_t wrong = 0;
  const auto compare = [&](const Index& index, const Expected& expected) {
    const double result = d.element(outcome, index);
    if (expected.admits(result) || ++wrong > kMostShown) return;
    faults += fmt::format("\n  [{}] is {:.9g}, not {:.9g} +- {:.2g}",
                          fmt::join(index.begin(), index.begin() + d.on_host().rank, ", "), result,
                          expected.value, expected.error_bound);
  };
  for (const auto& [index, expected] : sample_) compare(index, expected);
  if (wrong > 0)
    faults += fmt::format("\n  {} of the {} that were compared are wrong", wrong, sample_.size());
  for (const Index& index : outcome.suspects) {
    if (wrong == 0) compare(index, float64_element(on_host_, index));
  }
  if (outcome.trespass_bytes)
    faults += fmt::format("\n  byte {} from the output's start changed, but is no part of it",
                          *outcome.trespass_bytes);
  return faults.empty() ? AssertionSuccess() : AssertionFailure() << to_string(problem()) << faults;
}

template class Trial<GemmCase>;
template class Trial<ConvCase>;

}  // namespace warpfuse::linalg
