// What the commands for spiking networks have in common.
#pragma once

#include "cli/command.h"
#include "spike/train/recording.h"
#include "warpfuse/io/file.h"

namespace warpfuse::cli {

/// Those that are built in.
Words spike_model_names();

/// What a network starts from.
struct SetupFlags {
  std::filesystem::path model;
  std::filesystem::path patterns;
  std::filesystem::path weights;
  std::optional<int64_t> ndata;
  std::vector<std::string> assignments;

  /// Its help gives the default, if `model` has one.
  Option model_option(bool is_required);
  Option assignment_option();
  std::vector<Option> options(bool needs_model);
  /// MODEL may be a checkpoint, whose weights, patterns, NData and seed then stand unless a flag names
  /// others.
  spike::Setup load(uint64_t seed, const WarningHandler& warn) const;
};

struct ReportFlags {
  std::filesystem::path page;
  std::vector<std::string> traces;
  int64_t trials = 3;

  std::vector<Option> options();
  /// Throws UsageError for a trace that the model lacks.
  std::vector<spike::Tracer> tracers(const spike::Model& model) const;
};

/// Only training is shared among MPI ranks. Anything else would be done several times over.
void refuse_mpirun(std::string_view command);

/// Such as "ra25: 4 layers, 250 neurons, 30000 synapses".
std::string size_of(const spike::Model& model, const spike::Weights& weights);
/// These two give columns that line up.
std::string score_headings(std::span<const spike::Score> scores);
std::string score_cells(std::span<const spike::Score> scores);
Results results_of(std::span<const spike::Score> scores);

/// For a run from a checkpoint.
void warn_of_unused_seed(uint64_t seed, const WarningHandler& warn);

}  // namespace warpfuse::cli
