#include "field/cuda/picture_runner.h"

#include <fmt/format.h>

#include "field/picture/jobs.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::picture {
std::span<const cuda::SourceFile> kernel_files();
}

namespace warpfuse::field {

cuda::Program picture_program(std::string_view job) {
  return {.name = "picture_rows",
          .text = fmt::format("#include \"field/formulas/picture.h\"\n"
                              "using Job = warpfuse::field::{};\n"
                              "#include \"field/cuda/picture.cu\"\n",
                              job),
          .files = picture::kernel_files()};
}

template <class Job>
JobRunner<Job> make_cuda_runner(const Device& device) {
  return [kernel = device.gpu().load(picture_program(Job::kName))](const Stream& stream, const Job& job) {
    constexpr int kThreads = 256;
    kernel.launch(stream, ceil_div<int64_t>(job.count, kThreads), kThreads, job);
  };
}

template JobRunner<TrainingBatch> make_cuda_runner(const Device&);
template JobRunner<PixelCentres> make_cuda_runner(const Device&);

}  // namespace warpfuse::field
