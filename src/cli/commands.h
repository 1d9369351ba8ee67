#pragma once

#include "cli/command.h"

namespace warpfuse::cli {

/// `warpfuse` itself, with all the others below it.
Command root_command();

Command bench_command();
Command compare_command();
Command completion_command();
Command field_draw_command();
Command field_eval_command();
Command field_export_command();
Command field_fit_command();
Command field_render_command();
Command field_weights_command();
Command go_analysis_command();
Command go_benchmark_command();
Command go_evaluate_command();
Command go_gtp_command();
Command go_info_command();
Command go_synthesize_command();
Command info_command();
Command precompile_command();
Command profile_command();
Command report_command();
Command spike_benchmark_command();
Command spike_model_command();
Command spike_replay_command();
Command spike_test_command();
Command spike_train_command();
Command texture_command();
Command tune_command();

}  // namespace warpfuse::cli
