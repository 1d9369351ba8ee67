#include "field/cuda/job_runner.h"

#include <fmt/format.h>

#include "field/fit/jobs.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::fit {
std::span<const cuda::SourceFile> kernel_files();
}

namespace warpfuse::field {

cuda::Program job_program(std::string_view job) {
  return {.name = "job_rows",
          .text = fmt::format("#include \"field/formulas/picture.h\"\n"
                              "#include \"field/formulas/samples.h\"\n"
                              "using Job = warpfuse::field::{};\n"
                              "#include \"field/cuda/job.cu\"\n",
                              job),
          .files = fit::kernel_files()};
}

template <class Job>
JobRunner<Job> make_cuda_runner(const Device& device) {
  return [kernel = device.gpu().load(job_program(Job::kName))](const Stream& stream, const Job& job) {
    constexpr int kThreads = 256;
    kernel.launch(stream, ceil_div<int64_t>(job.count, kThreads), kThreads, job);
  };
}

template JobRunner<TrainingBatch> make_cuda_runner(const Device&);
template JobRunner<RandomRows> make_cuda_runner(const Device&);
template JobRunner<PixelCentres> make_cuda_runner(const Device&);

}  // namespace warpfuse::field
