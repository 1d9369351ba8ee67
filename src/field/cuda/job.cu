// Runs a Job of formulas/picture.h or formulas/samples.h, which the generated text names, with one thread a
// row.

extern "C" __global__ void job_rows(const Job job) {
  const auto row = static_cast<warpfuse::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row < job.count) job(row);
}
