// What a whole block does with one board. Each function that takes shared memory ends with a barrier.
#pragma once

#include "go/net/cuda/kernels/arguments.h"
#include "linalg/ragged/cuda/kernels/octet.cuh"

namespace warpfuse::go {

using namespace linalg;
using ragged::Batch;
using ragged::Image;
using ragged::Octet;

WARPFUSE_INLINE float* scratch() { return reinterpret_cast<float*>(dynamic_shared()); }
/// The shared memory that is left for a kernel's own use.
WARPFUSE_INLINE float* vectors() { return scratch() + kScratchFloats; }

/// Calls `work.template operator()<Kind>()` for one of the activations that networks have.
template <class Work>
WARPFUSE_INLINE auto with_activation(Activation kind, Work&& work) {
  if (kind == Activation::kReLU) return work.template operator()<Activation::kReLU>();
  if (kind == Activation::kMish) return work.template operator()<Activation::kMish>();
  if (kind == Activation::kSiLU) return work.template operator()<Activation::kSiLU>();
  return work.template operator()<Activation::kNone>();
}

WARPFUSE_INLINE Octet activated(const Octet& raw, const GpuAffine& affine, int octet) {
  const Octet scale = Octet::of_floats(affine.scale + 8 * octet),
              shift = Octet::of_floats(affine.shift + 8 * octet);
  return with_activation(affine.activation,
                         [&]<Activation Kind>() { return raw.activated<Kind>(scale, shift); });
}

/// Calls `visit(i, octet)` for i from `first` up to `end` by `stride`, with several loads in flight.
template <class Address, class Visit>
WARPFUSE_INLINE void visit_octets(int first, int end, int stride, Address&& address, Visit&& visit) {
  constexpr int kInFlight = 6;
#pragma unroll 1
  for (; first < end; first += kInFlight * stride) {
    uint4 halves[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i)
      halves[i] = ragged::load_octet(address(min(first + i * stride, end - 1)));
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * stride < end) visit(first + i * stride, Octet::of_halves(halves[i]));
    }
  }
}

/// Over one point's octets.
template <class Visit>
WARPFUSE_INLINE void visit_row(const Batch& batch, const Channels& channels, int row, Visit&& visit) {
  const auto address = [&](int octet) {
    return channels.tensor + batch.offset(row, channels.first_octet + octet);
  };
  visit_octets(0, ceil_div(channels.count, 8), 1, address, visit);
}

/// Weights need no earlier kernel, so their way from memory can be over before it ends.
WARPFUSE_INLINE void prefetch(const GpuDense& dense) {
  constexpr int kLineFloats = 32;
  for (int i = threadIdx.x * kLineFloats; i < dense.inputs * dense.outputs; i += kBoardThreads * kLineFloats)
    prefetch_to_l1(dense.weights + i);
}

/// `input` is in shared memory. Each thread sums some of the inputs for four outputs.
WARPFUSE_INLINE void apply(const GpuDense& dense, const float* input, float* output) {
  const int quads = ceil_div(dense.outputs, 4);
  const int parts = max(1, min(kBoardThreads / quads, dense.inputs / 8));
  for (int item = threadIdx.x; item < quads * parts; item += kBoardThreads) {
    const float4* weights = reinterpret_cast<const float4*>(dense.weights) + item % quads;
    float4 sum = {};
#pragma unroll 8
    for (int i = item / quads; i < dense.inputs; i += parts) {
      const auto [a, b, c, d] = __ldg(weights + i * quads);
      sum = {sum.x + a * input[i], sum.y + b * input[i], sum.z + c * input[i], sum.w + d * input[i]};
    }
    reinterpret_cast<float4*>(scratch())[item] = sum;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < dense.outputs; i += kBoardThreads) {
    float sum = dense.bias[i];
    for (int part = 0; part < parts; ++part) sum += scratch()[4 * part * quads + i];
    output[i] = with_activation(dense.activation,
                                [&]<Activation Kind>() { return activate<Kind, GpuFunctions>(sum); });
  }
  __syncthreads();
}

/// What a channel's third pooled number is.
enum class Third { kMaximum, kQuadraticInSize };

/// Makes three numbers of each channel, as in dataflow.h, after `transform(raw, octet)`.
template <Third Kind, class Transform>
WARPFUSE_INLINE void pool(const Batch& batch, Image board, const Channels& channels, float* pooled,
                          Transform&& transform) {
  const int octets = ceil_div(channels.count, 8), parts = min(kBoardThreads / octets, board.rows);
  const int octet = threadIdx.x % octets, part = threadIdx.x / octets;
  float* const sums = scratch();
  float* const maxima = scratch() + kScratchFloats / 2;
  if (part < parts) {
    Octet sum = {}, maximum = Octet::of([](int) { return -3e38F; });
    const auto address = [&](int point) {
      return channels.tensor + batch.offset(board.first_row + point, channels.first_octet + octet);
    };
    visit_octets(part, board.rows, parts, address, [&](int /*point*/, const Octet& raw) {
      const Octet value = transform(raw, octet);
      sum = sum + value;
      maximum = Octet::of([&](int c) { return fmaxf(maximum[c], value[c]); });
    });
    reinterpret_cast<Octet*>(sums)[threadIdx.x] = sum;
    reinterpret_cast<Octet*>(maxima)[threadIdx.x] = maximum;
  }
  __syncthreads();
  const float size = (sqrtf(board.rows) - 14) / 10;
  for (int channel = threadIdx.x; channel < channels.count; channel += kBoardThreads) {
    float sum = 0, maximum = maxima[channel];
#pragma unroll 8
    for (int i = 0; i < parts; ++i) {
      sum += sums[8 * octets * i + channel];
      maximum = fmaxf(maximum, maxima[8 * octets * i + channel]);
    }
    const float mean = sum / board.rows;
    pooled[channel] = mean;
    pooled[channels.count + channel] = mean * size;
    pooled[2 * channels.count + channel] = Kind == Third::kMaximum ? maximum : mean * (size * size - 0.1F);
  }
  __syncthreads();
}

/// Calls `work(index, board)`, once earlier kernels have finished. So many consecutive blocks share a board.
template <int Blocks = 1, class Work>
WARPFUSE_INLINE void for_each_board(const Batch& batch, Work&& work) {
  const int boards = batch.counts->images;
#pragma unroll 1
  for (int index = blockIdx.x / Blocks; index < boards; index += gridDim.x / Blocks) {
    const Image board = batch.images[index];
    await_earlier_kernels();
    work(index, board);
  }
}

}  // namespace warpfuse::go
