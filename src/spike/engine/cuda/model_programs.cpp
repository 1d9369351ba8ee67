#include "spike/engine/cuda/model_programs.h"

#include "spike/engine/cuda/programs.h"

namespace warpfuse::spike {

std::vector<cuda::Program> programs_of(const Model& model, const cuda::Arch& arch, int sm_count) {
  const Layout layout = lay_out(model, initial_weights(model, 0), {.ndata = 1});
  return GpuPrograms(layout, plan_teams(layout, arch, sm_count)).all();
}

}  // namespace warpfuse::spike
