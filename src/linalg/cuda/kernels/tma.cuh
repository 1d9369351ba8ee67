// Hopper's copy engine, the barriers that it reports to, and clusters. Addresses are in shared memory.
#pragma once

#include "linalg/cuda/ptx.cuh"
#include "runtime/cuda/tensor_map.h"

namespace warpfuse::linalg {

/// True in one lane, always the same. The whole warp must call it.
WARPFUSE_INLINE bool is_elected() {
  uint32_t elected;
  asm volatile("{.reg .pred p; elect.sync _|p, ~0; selp.u32 %0, 1, 0, p;}" : "=r"(elected));
  return elected != 0;
}

/// A warpgroup gives up registers, or waits for others' to come free.
template <int Registers>
WARPFUSE_INLINE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
WARPFUSE_INLINE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

/// After this, every block of the cluster may use the barriers that the others have set up.
WARPFUSE_INLINE void publish_barriers_to_cluster() {
  asm volatile(
      "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed.aligned; "
      "barrier.cluster.wait.aligned;" ::
          : "memory");
}

/// A phase ends when all its arrivals, and all the bytes that they announced, have come.
struct Barrier {
  uint32_t address;

  WARPFUSE_INLINE void set_up(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }

  WARPFUSE_INLINE void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  /// At the same barrier of a block of the cluster.
  WARPFUSE_INLINE void arrive_in(uint32_t block) const {
    asm volatile(
        "{.reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [a];}" ::
            "r"(address),
        "r"(block)
        : "memory");
  }

  WARPFUSE_INLINE void arrive_expecting(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  /// For the end of the latest phase of this parity. On a new barrier, an odd one has just ended.
  WARPFUSE_INLINE void await(uint32_t parity) const {
    asm volatile(
        "{.reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again;}" ::"r"(
            address),
        "r"(parity)
        : "memory");
  }
};

/// A place in a ring of stages.
template <int Stages>
struct StageCounter {
  uint32_t stage = 0;
  /// Of the laps made.
  uint32_t parity = 0;

  WARPFUSE_INLINE void advance() {
    if (++stage < Stages) return;
    stage = 0;
    parity ^= 1;
  }

  WARPFUSE_INLINE void skip(uint32_t steps) {
    parity ^= (stage + steps) / Stages % 2;
    stage = (stage + steps) % Stages;
  }
};

/// Starts loading consecutive bytes.
WARPFUSE_INLINE void load_bytes(uint32_t to, Barrier filled, const void* from, int bytes) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
      "l"(from), "r"(bytes), "r"(filled.address)
      : "memory");
}

WARPFUSE_INLINE void prefetch_bytes_to_l2(const void* from, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
}

/// Stores four floats in a block of the cluster, whose barrier counts their bytes.
WARPFUSE_INLINE void send_floats(uint32_t block, uint32_t to, Barrier filled, const float* values) {
  asm volatile(
      "{.reg .b32 to, filled; mapa.shared::cluster.u32 to, %1, %0; mapa.shared::cluster.u32 filled, %2, %0; "
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], {%3,%4,%5,%6}, [filled];}" ::
          "r"(block),
      "r"(to), "r"(filled.address), "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3])
      : "memory");
}

WARPFUSE_INLINE void prefetch(const cuda::TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

#define WARPFUSE_LOAD_BOX "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define WARPFUSE_LOAD_PIXELS \
  "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"

/// Starts loading the box at (x, y, z), with zeros for what lies outside the tensor. With several `Blocks`,
/// each block of the cluster gets it, and is told so, at the same addresses.
template <int Blocks>
WARPFUSE_INLINE void load_box(uint32_t to, Barrier filled, const cuda::TensorMap& map, int x, int y, int z) {
  if constexpr (Blocks == 1) {
    asm volatile(WARPFUSE_LOAD_BOX " [%0], [%1, {%3, %4, %5}], [%2];" ::"r"(to), "l"(&map),
                 "r"(filled.address), "r"(x), "r"(y), "r"(z)
                 : "memory");
  } else {
    asm volatile(WARPFUSE_LOAD_BOX ".multicast::cluster [%0], [%1, {%3, %4, %5}], [%2], %6;" ::"r"(to),
                 "l"(&map), "r"(filled.address), "r"(x), "r"(y), "r"(z), "h"(uint16_t{(1 << Blocks) - 1})
                 : "memory");
  }
}

struct Pixel {
  int image;
  int y;
  int x;
};

/// The same for a run of windows, from the one whose corner is `first`: of each, the pixel (dy, dx) from its
/// corner.
template <int Blocks>
WARPFUSE_INLINE void load_pixels(uint32_t to, Barrier filled, const cuda::TensorMap& map, Pixel first,
                                 uint16_t dy, uint16_t dx, int channel) {
  if constexpr (Blocks == 1) {
    asm volatile(WARPFUSE_LOAD_PIXELS " [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};" ::"r"(to), "l"(&map),
                 "r"(filled.address), "r"(channel), "r"(first.x), "r"(first.y), "r"(first.image), "h"(dx),
                 "h"(dy)
                 : "memory");
  } else {
    asm volatile(WARPFUSE_LOAD_PIXELS
                 ".multicast::cluster [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8}, %9;" ::"r"(to),
                 "l"(&map), "r"(filled.address), "r"(channel), "r"(first.x), "r"(first.y), "r"(first.image),
                 "h"(dx), "h"(dy), "h"(uint16_t{(1 << Blocks) - 1})
                 : "memory");
  }
}

/// Starts storing a box, of which only what lies inside the tensor is written.
WARPFUSE_INLINE void store_box(uint32_t from, const cuda::TensorMap& map, int x, int y, int z) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%1, {%2, %3, %4}], [%0]; "
      "cp.async.bulk.commit_group;" ::"r"(from),
      "l"(&map), "r"(x), "r"(y), "r"(z)
      : "memory");
}

/// Until all but the latest `Unread` of this thread's stores have read their shared memory.
template <int Unread>
WARPFUSE_INLINE void await_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Unread) : "memory");
}

}  // namespace warpfuse::linalg
