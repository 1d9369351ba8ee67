#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/go/models.h"
#include "cli/selection.h"
#include "cli/spike/setup.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "field/cuda/job_runner.h"
#include "field/cuda/model_programs.h"
#include "field/cuda/programs.h"
#include "field/fit/jobs.h"
#include "go/net/backend.h"
#include "go/net/cuda/plan.h"
#include "go/net/lowering.h"
#include "linalg/bench/case_names.h"
#include "linalg/cuda/programs.h"
#include "measure/cuda/probe_programs.h"
#include "runtime/cpu.h"
#include "runtime/cuda/occupancy.h"
#include "runtime/cuda/precompiled.h"
#include "spike/engine/cuda/model_programs.h"
#include "texture/cuda/programs.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::cli {
namespace {

struct PrecompileOptions {
  Selection selection;
  field::ProgramScope scope;
  std::optional<int64_t> sm_count;
  Paths textures;
  Paths go_models;
  Paths spike_models;
  std::filesystem::path nvrtc;
  std::filesystem::path output = "kernels";

  int given_sm_count() const {
    if (!sm_count)
      throw UsageError(
          "give --sm-count, since a product's tiles are chosen to fill the GPU; an H100 SXM has 132");
    return static_cast<int>(*sm_count);
  }
};

struct Listed {
  /// Empty for a kernel that belongs to no model.
  std::string model;
  cuda::Program program;
  std::string key;
};

/// None for another kind of benchmark, or one on another code path, which a folder cannot serve.
std::vector<cuda::Program> programs_of_product(const std::string& name, const PrecompileOptions& options,
                                               const cuda::Arch& arch) {
  const std::optional<linalg::NamedCase> named = linalg::case_named(name);
  const std::string_view path = measure::code_path(name);
  if (!named || (!path.empty() && path != fmt::format("sm_{}", arch.sm))) return {};
  const int sm_count = options.given_sm_count();
  if (options.scope.tunable)
    throw UsageError("--tunable is for models; products are precompiled with their untuned tiles");
  try {
    return product_programs(arch, sm_count, problem_of(named->subject));
  } catch (const DeviceError& error) {
    print_warning(fmt::format("leaving out {}: {}", name, error.what()));
    return {};
  }
}

std::vector<Listed> list_programs(const PrecompileOptions& options, const CommonOptions& common,
                                  const cuda::Target& target) {
  std::vector<Listed> all;
  const auto add = [&](const std::string& model, const cuda::Program& program) {
    const std::string key = cuda::source_key(program, target);
    const auto is_same = [&](const Listed& other) {
      return other.model == model && other.key == key && other.program.name == program.name;
    };
    if (std::ranges::none_of(all, is_same)) all.push_back({model, program, key});
  };
  for (const std::filesystem::path& file : options.textures) {
    for (const cuda::Program& program : programs_of(texture::TextureSet::load(file), target.arch))
      add(file.string(), program);
  }
  for (const std::filesystem::path& model : options.go_models) {
    const int sm_count = options.given_sm_count();
    const go::GpuPlan plan(target.arch, sm_count, go::lower(open_go_model(model, common)), go::kMaxBatch);
    for (const cuda::Program& program : plan.programs) add(model.string(), program);
  }
  for (const std::filesystem::path& model : options.spike_models) {
    const int sm_count = options.given_sm_count();
    for (const cuda::Program& program :
         programs_of(spike::load_model(model.string(), print_warning), target.arch, sm_count))
      add(model.string(), program);
  }
  add("", measure::probe_program("mark_clocks"));
  if (options.selection.patterns.empty()) return all;

  field::ProgramScope scope = options.scope;
  scope.method = options.selection.method;
  for (const field::NamedModel& model : options.selection.models()) {
    for (const cuda::Program& program :
         model_programs(model.config, model.n_inputs, model.n_outputs, target.arch, scope))
      add(model.name, program);
  }
  for (const measure::Benchmark& benchmark : options.selection.benchmarks()) {
    for (const cuda::Program& program : programs_of_product(benchmark.name, options, target.arch))
      add(benchmark.name, program);
  }
  // What `field` and `bench` run beside a model.
  for (const char* job : {field::TrainingBatch::kName, field::RandomRows::kName, field::PixelCentres::kName})
    add("", field::job_program(job));
  add("", field::ceiling_program("use_tensor_cores"));
  return all;
}

/// Returns the compiler's log for each key that was reached before any interruption.
std::map<std::string, std::string> compile_all(const std::vector<Listed>& all, const cuda::Compiler& compiler,
                                               const cuda::Target& target,
                                               const cuda::PrecompiledFolder& folder, int threads) {
  std::vector<const Listed*> distinct;
  for (const Listed& listed : all) {
    if (std::ranges::count(distinct, listed.key, &Listed::key) == 0) distinct.push_back(&listed);
  }
  std::map<std::string, std::string> logs;
  std::mutex mutex;
  const InterruptGuard guard;
  ProgressBar bar(std::ssize(distinct), "programs");
  cpu::parallel_for(threads, std::ssize(distinct), [&](int64_t i, int /*worker*/) {
    if (caught_signal() != 0) return;
    const cuda::Cubin cubin = cuda::KernelCache().find_or_compile(compiler, distinct[i]->program, target);
    folder.add(distinct[i]->program, target, cubin);
    const std::scoped_lock lock(mutex);
    logs[distinct[i]->key] = cubin.log;
    bar.show(std::ssize(logs));
  });
  return logs;
}

Results precompile(PrecompileOptions& options, const CommonOptions& common) {
  if (common.device.arch.empty())
    throw UsageError("give --arch, such as sm_90, for the GPU that is to run the kernels");
  const cuda::Arch arch = cuda::arch_named(common.device.arch);
  const cuda::Target target{arch, arch.sm};
  const bool has_files =
      !options.textures.empty() || !options.go_models.empty() || !options.spike_models.empty();
  if (options.selection.patterns.empty() && (!has_files || !options.selection.config.empty()))
    options.selection.patterns = {"field/*"};
  options.selection.load();
  const cuda::Compiler compiler =
      options.nvrtc.empty() ? cuda::Compiler::find() : cuda::Compiler(options.nvrtc);
  if (!compiler.supports(arch.sm))
    throw DeviceError(
        fmt::format("{} cannot compile for sm_{}; give --nvrtc a newer one", compiler.name(), arch.sm));
  const std::vector<Listed> all = list_programs(options, common, target);
  const auto folder = cuda::PrecompiledFolder::create(options.output, compiler);
  const auto logs = compile_all(all, compiler, target, folder, common.threads());

  std::vector<Words> rows = {{"model", "kernel", "registers", "shared", "spills"}};
  Results kernels = Results::array();
  for (const auto& [model, program, key] : all) {
    if (model.empty() || !logs.contains(key)) continue;
    const auto [registers, shared, spilled, serializes] =
        cuda::resources_of(program.name, logs.at(key), program.shared_bytes);
    rows.push_back({model, program.name, std::to_string(registers), std::to_string(shared),
                    std::to_string(spilled), serializes ? "wgmma serialised" : ""});
    kernels.push_back({{"model", model},
                       {"name", program.name},
                       {"registers", registers},
                       {"shared_bytes", shared},
                       {"spilled_bytes", spilled},
                       {"serializes_wgmma", serializes}});
  }
  print_table("<<>>><", rows);
  print_saved(options.output,
              fmt::format("{} programs for sm_{}, by {}", logs.size(), arch.sm, compiler.name()));
  return {{"compiler", compiler.name()},
          {"arch", fmt::format("sm_{}", arch.sm)},
          {"output", options.output.string()},
          {"kernels", kernels}};
}

}  // namespace

Command precompile_command() {
  const auto options = std::make_shared<PrecompileOptions>();
  return {
      .name = "precompile",
      .summary = "Compile models' kernels into a folder, with no GPU, to run them with no NVRTC",
      .example = "warpfuse precompile --arch sm_90 --config model.json --output kernels",
      .options = options->selection.options(
          "Shell-style patterns of the benchmarks whose kernels to compile (default: field/*)",
          {{"--nvrtc", &options->nvrtc, "The NVRTC library to compile with (default: the usual one)"},
           folder_option("-o,--output", &options->output, "The folder to make or add to (default: kernels)"),
           {.names = "--sm-count",
            .target = &options->sm_count,
            .help = "The GPU's SMs, for --go, --spike, and gemm/ and conv/ patterns",
            .at_most = 1024},
           {"--texture", &options->textures,
            "A .wft file, for the kernels that decode it or train one of its shape; may be repeated"},
           suggesting({"--go", &options->go_models,
                       "A Go network, as a file or a synthetic one's name; may be repeated"},
                      go::synthetic_names),
           suggesting({"--spike", &options->spike_models,
                       "A spiking model, as a file or a built-in one's name; may be repeated"},
                      spike_model_names),
           {"--all-calls", &options->scope.all_calls,
            "Also for a pdf, backward passes of both orders, and PyTorch's modules"},
           {"--tunable", &options->scope.tunable,
            "Also for every setting that `warpfuse tune` could choose"}}),
      .run = [options](const CommonOptions& common) { return precompile(*options, common); }};
}

}  // namespace warpfuse::cli
