#include "spike/engine/cuda/programs.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace warpfuse::spike_gpu {
std::span<const cuda::SourceFile> kernel_files();
}

namespace warpfuse::spike {
namespace {

cuda::Program program_of(const char* name, const char* file, const std::string& definitions) {
  return {.name = name,
          .text = fmt::format("#include \"spike/engine/cuda/kernels/arguments.h\"\n"
                              "namespace warpfuse::spike {{\n{}}}\n"
                              "#include \"spike/engine/cuda/kernels/{}\"\n",
                              definitions, file),
          .files = spike_gpu::kernel_files(),
          .has_fast_math = true};
}

/// `members` assigns constants to some of `sizes`.
std::string define_sizes(const std::string& members) {
  return fmt::format("WARPFUSE_INLINE void fix_sizes(Sizes& sizes) {{ {} }}\n", members);
}

constexpr uint32_t kPlainRules = 1U << static_cast<int>(Rule::kNone) | 1U << static_cast<int>(Rule::kCortex) |
                                 1U << static_cast<int>(Rule::kTarget);

/// Learning is mostly waiting for memory, and the plain rules need few enough registers for more threads to
/// do so.
bool learns_plainly(const Sizes& sizes) {
  return (sizes.rules & ~kPlainRules) == 0 && sizes.most_traces == 0 && (sizes.features & kTimed) == 0;
}

cuda::Program steps_program(const char* name, bool learns, int blocks_per_sm, const std::string& sizes) {
  uint64_t mask = 0;
#define WARPFUSE_ADD(step, over) \
  mask |= uint64_t{is_learning(Step::step) == learns} << static_cast<int>(Step::step);
  WARPFUSE_SPIKE_STEPS(WARPFUSE_ADD)
#undef WARPFUSE_ADD
  cuda::Program program = program_of(name, "steps.cu",
                                     fmt::format("constexpr uint64_t kStepMask = {:#x};\nconstexpr int "
                                                 "kStepBlocks = {};\n#define WARPFUSE_KERNEL {}\n{}",
                                                 mask, blocks_per_sm, name, define_sizes(sizes)));
  program.starts_early = true;
  return program;
}

std::vector<LayerWords> words_of_layers(const Layout& layout) {
  std::vector<LayerWords> layers;
  layers.reserve(layout.layers.size());
  for (size_t layer = 0; layer < layout.layers.size(); ++layer)
    layers.push_back(std::bit_cast<LayerWords>(LayerFacts{layout.layer_params[layer], layout.layers[layer]}));
  return layers;
}

/// A function that makes a layer's words out of constants and its `own`, which go into `table`.
std::string define_layer_words(const std::vector<LayerWords>& layers, std::vector<uint32_t>& table) {
  constexpr int kTypeWord = offsetof(LayerFacts, params.type) / sizeof(uint32_t),
                kFeaturesWord = offsetof(LayerFacts, plan.features) / sizeof(uint32_t);
  std::vector<int> own;
  std::vector<std::string> terms;
  for (int word = 0; word < LayerWords::kCount; ++word) {
    uint32_t in_all = ~0U, in_any = 0;
    for (const LayerWords& layer : layers) in_all &= layer.words[word], in_any |= layer.words[word];
    if (in_all == in_any) {
      terms.push_back(fmt::format("{:#x}U", in_all));
      continue;
    }
    // The mask tells the compiler of cases that never arise.
    terms.push_back(word == kTypeWord || word == kFeaturesWord
                        ? fmt::format("own({}) & {:#x}U", own.size(), in_any)
                        : fmt::format("own({})", own.size()));
    own.push_back(word);
  }
  for (const LayerWords& layer : layers) {
    for (const int word : own) table.push_back(layer.words[word]);
  }
  return fmt::format(
      "constexpr int kOwnWords = {};\n"
      "template <class Own> WARPFUSE_INLINE LayerWords layer_words(Own own) {{ return {{{{{}}}}}; }}\n",
      own.size(), fmt::join(terms, ", "));
}

/// One thread goes through them while the rest of its block waits, so each has its own code.
std::string define_modulators(const Layout& layout, const std::vector<LayerWords>& layers) {
  std::string calls;
  for (const int layer : layout.modulating_layers)
    calls +=
        fmt::format("  visit({}, LayerWords{{{{{:#x}U}}}});\n", layer, fmt::join(layers[layer].words, "U, "));
  return fmt::format(
      "constexpr int kModulators = {};\n"
      "template <class Visit> WARPFUSE_INLINE void for_each_modulator(Visit visit) {{\n{}}}\n",
      layout.modulating_layers.size(), calls);
}

std::string define_constants(const Layout& layout, bool holds_neurons) {
  uint64_t context_delays = 0;
  for (const PathParams& path : layout.path_params)
    context_delays |= uint64_t{carries_bursts(path)} << path.delay;
  uint32_t inlet_kinds = 0;
  for (const PathParams& path : layout.path_params) inlet_kinds |= 1U << static_cast<int>(path.inlet);
  const Sizes& sizes = layout.sizes;
  const bool has_spare_slot = std::ranges::all_of(
      layout.path_params, [&](const PathParams& path) { return path.delay + 1 < sizes.delay_slots; });
  return fmt::format(
      "constexpr bool kHoldsNeurons = {}, kSendsLate = {}, kHasSpareSlot = {}, kMayWrap = {}, kHasPools = "
      "{};\n"
      "constexpr int kPieceTurns = {};\n"
      "constexpr uint64_t kContextDelays = {:#x};\n"
      "constexpr uint32_t kFeatures = {:#x}, kInletKinds = {:#x};\n"
      "{}",
      holds_neurons, sends_late(layout), has_spare_slot, layout.may_wrap, sizes.pools > sizes.layers,
      sends_much(layout) ? 8 : 4, context_delays, layout.features(), inlet_kinds,
      define_sizes(fmt::format(
          "sizes.delay_slots = {}, sizes.minus_cycles = {}, sizes.trial_cycles = {}, sizes.trial_bins = {};",
          sizes.delay_slots, sizes.minus_cycles, sizes.trial_cycles, sizes.trial_bins)));
}

}  // namespace

bool is_learning(Step step) {
  const Over over = items_of(step);
  return over == Over::kChunks || over == Over::kColumns || over == Over::kSharedPools;
}

GpuPrograms::GpuPrograms(const Layout& layout, const TeamPlan& teams)
    : trial_steps(steps_program("run_trial_steps", false, 1, "")),
      learning_steps(
          learns_plainly(layout.sizes)
              ? steps_program(
                    "run_learning_steps", true, 4,
                    fmt::format("sizes.rules = {}, sizes.most_traces = 0, sizes.features = 0;", kPlainRules))
              : steps_program("run_learning_steps", true, 1, "")) {
  const std::vector<LayerWords> layers = words_of_layers(layout);
  cycles = program_of("run_cycles", "cycles.cu",
                      define_constants(layout, teams.holds_neurons) +
                          define_layer_words(layers, layer_words) + define_modulators(layout, layers));
  cycles.shared_bytes = teams.holds_neurons ? teams.workspace_bytes : 0;
  cycles.is_cooperative = teams.blocks.size() > 1;
  cycles.starts_early = !cycles.is_cooperative;
}

}  // namespace warpfuse::spike
