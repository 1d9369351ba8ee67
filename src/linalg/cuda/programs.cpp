#include "linalg/cuda/programs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <type_traits>

#include "linalg/cuda/forecast.h"

namespace warpfuse::linalg {
namespace {

template <class Value>
std::string literal(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return fmt::format("Enumerator{{{}}}", static_cast<int>(value));
  } else {
    return fmt::format("{}", value);
  }
}

/// Initialises an aggregate.
template <class... Values>
std::string braced(const Values&... values) {
  return fmt::format("{{{}}}", fmt::join({literal(values)...}, ", "));
}

std::string definition_of(const KernelShape& shape) {
  const auto& [engine, a_type, b_type, d_type, a_is_k_major, b_is_k_major, gathers, by_position, adds_steps,
               store, tile_m, tile_n, tile_k, stages, teams, cluster_m, cluster_n, loaded_m, slots] = shape;
  return fmt::format(
      "constexpr KernelShape kShape{};\n",
      braced(engine, a_type, b_type, d_type, a_is_k_major, b_is_k_major, gathers, by_position, adds_steps,
             store, tile_m, tile_n, tile_k, stages, teams, cluster_m, cluster_n, loaded_m, slots));
}

Reading reading_of(const Layout& term, int64_t n) {
  if (term.col_stride == 0) return Reading::kOnce;
  const bool is_even = n % 2 == 0 && term.row_stride % 2 == 0 && term.batch_stride % 2 == 0;
  return term.col_stride == 1 && term.is_aligned && is_even ? Reading::kPairs : Reading::kElements;
}

std::string epilogue_of(const Problem& problem) {
  std::vector<std::string> terms;
  for (const std::optional<Layout>& term : problem.terms)
    terms.push_back(term ? braced(reading_of(*term, problem.n), term->type, term->row_stride != 0) : "{}");
  return fmt::format(
      "constexpr EpilogueShape kEpilogue{};\n",
      braced(problem.has_alpha, problem.activation, fmt::format("{{{}}}", fmt::join(terms, ", "))));
}

/// sums (64 x wgmma_cols) = [sums +] a * b, over 32 bytes of k.
std::string wgmma_of(const KernelShape& shape) {
  const auto ptx_type = [](Type type) { return type == Type::kF32 ? "tf32" : name_of(type); };
  const bool is_exact = is_integer(shape.a_type);
  const int n_sums = shape.wgmma_cols() / 2;
  std::vector<std::string> places;
  std::vector<std::string> sums;
  for (int i = 0; i < n_sums; ++i) {
    places.push_back(fmt::format("%{}", i));
    sums.push_back(fmt::format("\"+{}\"(sums[{}])", is_exact ? 'r' : 'f', i));
  }
  std::string modifiers = is_exact ? "" : ", 1, 1";
  if (bytes_of(shape.a_type) == 2)
    modifiers += fmt::format(", {:d}, {:d}", !shape.a_is_k_major, !shape.b_is_k_major);
  return fmt::format(
      "WARPFUSE_INLINE void wgmma({}* sums, uint64_t a, uint64_t b, int adds) {{\n"
      "  asm volatile(\"{{.reg .pred p; setp.ne.b32 p, %{}, 0; \"\n"
      "    \"wgmma.mma_async.sync.aligned.m64n{}k{}.{}.{}.{} {{{}}}, %{}, %{}, p{};}}\"\n"
      "    : {} : \"l\"(a), \"l\"(b), \"r\"(adds));\n}}\n",
      is_exact ? "int" : "float", n_sums + 2, shape.wgmma_cols(), 32 / bytes_of(shape.a_type),
      is_exact ? "s32" : "f32", ptx_type(shape.a_type), ptx_type(shape.b_type), fmt::join(places, ","),
      n_sums, n_sums + 1, modifiers, fmt::join(sums, ", "));
}

/// Every kernel here awaits the ones before it itself. `prelude` has any macros and further headers.
cuda::Program make_program(std::string name, std::string_view prelude, std::string_view definitions,
                           int shared_bytes = 0) {
  std::string text = fmt::format(
      "{}#include \"linalg/cuda/kernels/shape.h\"\nnamespace warpfuse::linalg {{\n{}}}\n"
      "#include \"linalg/cuda/kernels/{}.cu\"\n",
      prelude, definitions, name);
  return {std::move(name), std::move(text), kernel_files(), shared_bytes, /*starts_early=*/true};
}

cuda::Program main_program(const Route& route, const KernelShape& shape, bool is_split) {
  const std::optional<CustomEpilogue>& custom = route.custom_epilogue;
  std::string prelude = shape.a_type == Type::kBf16 ? "#define WARPFUSE_BFLOAT16\n" : "";
  prelude += fmt::format("#include \"{}\"\n", custom ? custom->header : "linalg/cuda/kernels/finisher.cuh");
  std::string definitions = definition_of(shape);
  if (!custom) definitions += epilogue_of(is_split ? Problem{} : route.problem);
  definitions +=
      fmt::format("using Epilogue = {};\n", custom ? custom->type : "Finisher<kEpilogue, kShape.d_type>");
  if (shape.is_hopper()) {
    prelude +=
        fmt::format("#define WARPFUSE_CLUSTER {}\n", shape.cluster_size() > 1 ? "__cluster_dims__(2)" : "");
    definitions += wgmma_of(shape);
  }
  cuda::Program program = make_program(shape.is_hopper() ? "hopper_product" : "portable_product", prelude,
                                       definitions, shape.shared_bytes());
  if (custom) program.files = custom->files;
  return program;
}

std::optional<cuda::Program> pack_program(const Route& route, Side side) {
  if (!route.feed(side).is_packed) return std::nullopt;
  const auto [element_bytes, reads_patches, transposes, low_run] = pack_shape(route, side);
  return make_program("pack_operand", "",
                      fmt::format("constexpr PackShape kPack{};\n",
                                  braced(element_bytes, reads_patches, transposes, low_run)));
}

}  // namespace

PackShape pack_shape(const Route& route, Side side) {
  const Layout& layout = route.layout(side);
  const bool reads_patches = route.problem.convolution.has_value();
  int64_t along = reads_patches ? route.patches(side).channel_pitch : layout.col_stride;
  int64_t across = reads_patches ? route.patches(side).x.pitch : layout.row_stride;
  if (!route.feed(side).is_k_major) std::swap(along, across);
  return {.element_bytes = bytes_of(layout.type),
          .reads_patches = reads_patches,
          .transposes = across != 0 && std::abs(across) < std::abs(along),
          .low_run = route.problem.math != Math::kTf32x3 ? LowRun::kNone
                     : side == Side::kA                  ? LowRun::kFirst
                                                         : LowRun::kSecond};
}

ProductPrograms::ProductPrograms(const Route& route, const Tiling& tiling)
    : piece(route.piece(tiling.splits)),
      parts(piece.k == 0 ? 0 : ceil_div(route.problem.k, piece.k) * tiling.splits),
      shape(shape_of(route, tiling, parts > 1)) {
  const Problem& problem = route.problem;
  if (parts > 0) {
    pack_a = pack_program(route, Side::kA);
    pack_b = pack_program(route, Side::kB);
    multiply = main_program(route, shape, parts > 1);
  }
  if (parts == 1) return;
  add_splits =
      make_program("add_splits", "",
                   fmt::format("constexpr Type kInputType = {};\nconstexpr Type kOutputType = {};\n{}",
                               literal(problem.a.type), literal(problem.d.type), epilogue_of(problem)));
}

std::vector<cuda::Program> ProductPrograms::all() const {
  std::vector<cuda::Program> programs;
  for (const auto* program : {&pack_a, &pack_b, &multiply, &add_splits}) {
    if (*program) programs.push_back(program->value());
  }
  return programs;
}

std::vector<cuda::Program> product_programs(const cuda::Arch& arch, int sm_count, const Problem& problem) {
  const Route route = best_route(arch, problem, sm_count);
  return ProductPrograms(route, ranked_tilings(route, sm_count).front()).all();
}

}  // namespace warpfuse::linalg
