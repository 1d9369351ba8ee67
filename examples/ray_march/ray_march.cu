// Draws the signed distance function of examples/sdf by sphere tracing, with one thread a pixel and the whole
// network inside the loop. nvcc builds it for a GPU, and a C++ compiler for the host; see docs/export.md.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "sdf.cuh"  // from: warpfuse field export sdf.safetensors --output sdf.cuh

#ifndef __CUDACC__
#define __device__
#endif

struct Vector {
  float at[3];

  __device__ Vector plus(float factor, Vector v) const {
    return {{at[0] + factor * v.at[0], at[1] + factor * v.at[1], at[2] + factor * v.at[2]}};
  }
  __device__ Vector unit() const {
    return Vector{}.plus(1 / sqrtf(at[0] * at[0] + at[1] * at[1] + at[2] * at[2]), *this);
  }
};

struct Pixel {
  unsigned char red, green, blue;
};

/// The gradient of a distance is the surface's normal, so the slope towards the light is Lambert's cosine.
__device__ Pixel lit(Vector point) {
  const Vector to_light = Vector{{-0.5F, 0.8F, 0.5F}}.unit();
  float distance = 0;
  float cosine = 0;
  sdf_derivative(point.at, to_light.at, &distance, &cosine);
  const float light = sqrtf(0.08F + 0.92F * fminf(fmaxf(cosine, 0), 1));
  const auto code = [&](float full) { return static_cast<unsigned char>(full * light); };
  return {code(255), code(160), code(60)};
}

__device__ Pixel trace(int pixel, int size) {
  const auto centred = [&](int index) {
    return (static_cast<float>(index) + 0.5F) / static_cast<float>(size) - 0.5F;
  };
  const Vector forward = {{0, -0.8F, -0.6F}};
  const Vector eye = Vector{{0.5F, 0.5F, 0.5F}}.plus(-2, forward);
  const Vector ray = forward.plus(centred(pixel % size) / 2, {{1, 0, 0}})
                         .plus(centred(pixel / size) / 2, {{0, -0.6F, 0.8F}})
                         .unit();

  // The field knows only the unit cube.
  float near = 0;
  float far = INFINITY;
  for (int d = 0; d < 3; ++d) {
    const float at_zero = -eye.at[d] / ray.at[d];
    const float at_one = (1 - eye.at[d]) / ray.at[d];
    near = fmaxf(near, fminf(at_zero, at_one));
    far = fminf(far, fmaxf(at_zero, at_one));
  }
  for (int step = 0; step < 100 && near < far; ++step) {
    const Vector point = eye.plus(near, ray);
    float distance = 0;
    sdf(point.at, &distance);
    if (distance < 1e-3F) return lit(point);
    near += distance;
  }
  return {16, 24, 48};
}

#ifdef __CUDACC__

__global__ void trace_all(int size, Pixel* pixels) {
  const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  if (pixel < size * size) pixels[pixel] = trace(pixel, size);
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

void draw(int size, std::vector<Pixel>& pixels) {
  constexpr int kThreads = 128;
  Pixel* on_device = nullptr;
  check(cudaMalloc(&on_device, pixels.size() * sizeof(Pixel)));
  trace_all<<<(size * size + kThreads - 1) / kThreads, kThreads>>>(size, on_device);
  check(cudaGetLastError());
  check(cudaMemcpy(pixels.data(), on_device, pixels.size() * sizeof(Pixel), cudaMemcpyDeviceToHost));
  check(cudaFree(on_device));
}

#else

void draw(int size, std::vector<Pixel>& pixels) {
  for (int pixel = 0; pixel < size * size; ++pixel) pixels[pixel] = trace(pixel, size);
}

#endif

int main(int argc, char** argv) {
  const int size = argc == 3 ? std::atoi(argv[1]) : 0;
  if (size < 1 || size > 16384) {
    std::fputs("usage: ray_march SIZE PICTURE.ppm, where SIZE is 1 to 16384 pixels\n", stderr);
    return 2;
  }
  std::vector<Pixel> pixels(size * size);
  draw(size, pixels);

  std::FILE* file = std::fopen(argv[2], "wb");
  if (file == nullptr || std::fprintf(file, "P6\n%d %d\n255\n", size, size) < 0 ||
      std::fwrite(pixels.data(), sizeof(Pixel), pixels.size(), file) != pixels.size() ||
      std::fclose(file) != 0) {
    std::perror(argv[2]);
    return 1;
  }
}
