#include "cli/commands.h"

namespace warpfuse::cli {

Command root_command() {
  const Command field = {
      .name = "field",
      .summary = "Fit, evaluate and export neural fields",
      .example = "warpfuse field fit photo.jpg --output photo.safetensors",
      .subcommands = {field_fit_command(), field_eval_command(), field_render_command(),
                      field_weights_command(), field_export_command(), field_draw_command()}};
  const Command go = {.name = "go",
                      .summary = "Play and analyse Go, with KataGo's networks",
                      .example = "warpfuse go gtp -model b6c96",
                      .subcommands = {go_gtp_command(), go_analysis_command(), go_evaluate_command(),
                                      go_benchmark_command(), go_info_command(), go_synthesize_command()},
                      .takes_single_dashes = true};
  const Command spike = {.name = "spike",
                         .summary = "Train and test biologically based spiking networks",
                         .example = "warpfuse spike train ra25 --report ra25.html",
                         .subcommands = {spike_train_command(), spike_test_command(), spike_model_command(),
                                         spike_benchmark_command(), spike_replay_command()}};
  return {.name = "warpfuse",
          .summary = "Small neural networks at the hardware's limit, on the GPU or the CPU.",
          .example = field.example,
          .subcommands = {field, texture_command(), go, spike, profile_command(), bench_command(),
                          tune_command(), compare_command(), report_command(), precompile_command(),
                          info_command(), completion_command()}};
}

}  // namespace warpfuse::cli
