#include "field/cpu/task_counts.h"

#include <algorithm>

#include "field/cpu/tiling.h"
#include "field/tuning.h"
#include "measure/tuning_store.h"
#include "measure/waves.h"

namespace warpfuse::field {
namespace {

constexpr const char* kTasks = "tasks";

int64_t untuned_tasks(bool is_training) { return is_training ? 1 : kTasksPerThread; }

}  // namespace

measure::SearchSpace cpu_search_space(const Device& device, const ModelLayout& layout, bool is_training,
                                      int64_t batch) {
  const int64_t threads = device.threads();
  const int64_t sums_each = is_training ? layout.n_network_params : 0;
  const auto forecast = [=, rows = std::min(batch, kMaxChunkRows)](const Settings& settings) {
    const int64_t tasks = threads * settings.at(kTasks);
    if (tasks > threads && tasks * sums_each > kMaxSums)
      return measure::Forecast{"each task's sums of the gradient would take too much memory"};
    const int64_t task_rows = round_up(ceil_div(rows, tasks), kTileRows);
    const measure::Waves waves{ceil_div(rows, task_rows), threads};
    return measure::Forecast{.cost = waves.whole() * static_cast<double>(task_rows)};
  };
  return {.problem = tuning_problem(layout, is_training),
          .size = batch,
          .parameters = {{kTasks, is_training ? std::vector<int64_t>{1, 2, 4, 8}
                                              : std::vector<int64_t>{1, 4, 16, 64}}},
          .defaults = {{kTasks, untuned_tasks(is_training)}},
          .forecast = forecast};
}

TaskCounts::TaskCounts(const Device& device, const ModelLayout& layout, bool is_training)
    : untuned_(untuned_tasks(is_training)) {
  if (!layout.deterministic)
    tunings_ = measure::tunings_for(device, cpu_search_space(device, layout, is_training, 1));
}

int64_t TaskCounts::for_batch(int64_t batch) const {
  const Tuning* tuning = measure::nearest(tunings_, batch);
  return tuning != nullptr ? tuning->settings.at(kTasks) : untuned_;
}

int64_t TaskCounts::most() const {
  int64_t most = untuned_;
  for (const Tuning& tuning : tunings_) most = std::max(most, for_batch(tuning.size));
  return most;
}

}  // namespace warpfuse::field
