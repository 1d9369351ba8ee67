// The tasks of a block that stays. Working one out takes up to twenty divisions, and on an H100 the tensor
// cores would wait as many as 1,300 cycles for that between tiles. So a warp of its own works ahead, a lane
// to a task, and writes a page of them at a time. All others read every task, in order.
//
// written(p): page p may be read. read(p): it may be overwritten.
#pragma once

#include "linalg/cuda/kernels/schedule.cuh"
#include "linalg/cuda/kernels/swizzle.cuh"

namespace warpfuse::linalg {

template <KernelShape Shape>
struct Appointment {
  Task task;
  /// At the first step.
  Cursor<Shape> cursor;
  /// If it gathers patches: of the first that the block loads.
  Pixel corner;
};

template <KernelShape Shape>
class Agenda {
 public:
  using Entry = Appointment<Shape>;

  WARPFUSE_INLINE Agenda(const ProductArguments& arguments, uint32_t base)
      : arguments_(arguments), base_(base) {}

  // A barrier of the whole block must follow these two.
  WARPFUSE_INLINE void set_up(int reading_warps) const {
    if (lane_index() >= kAgendaPages) return;
    written(lane_index()).set_up(kPageTasks);
    read(lane_index()).set_up(reading_warps * kWarpSize);
  }
  WARPFUSE_INLINE void write_first_page() const {
    if (lane_index() < kPageTasks) write(lane_index());
  }

  WARPFUSE_INLINE void write_other_pages() const {
    if (lane_index() >= kPageTasks) return;
#pragma unroll 1
    for (uint32_t page = 1; exists(page * kPageTasks); ++page) {
      read(page).await(page / kAgendaPages % 2 ^ 1);
      write(page * kPageTasks + lane_index());
      written(page).arrive();
    }
  }

  /// A reading warp's place. A block has at least one task.
  class Reader {
   public:
    WARPFUSE_INLINE explicit Reader(const Agenda& agenda) : agenda_(agenda) {}

    /// It stays until advance(), so that no register need hold it.
    WARPFUSE_INLINE const Entry& current() const { return agenda_.entry(nth_); }
    WARPFUSE_INLINE uint32_t nth() const { return nth_; }
    WARPFUSE_INLINE bool is_last() const { return !agenda_.exists(nth_ + 1); }

    WARPFUSE_INLINE bool advance() {
      if (is_last()) return false;
      if (++nth_ % kPageTasks == 0) {
        const uint32_t page = nth_ / kPageTasks;
        agenda_.read(page - 1).arrive();
        agenda_.written(page).await((page - 1) / kAgendaPages % 2);
      }
      return true;
    }

   private:
    const Agenda& agenda_;
    uint32_t nth_ = 0;
  };

 private:
  static constexpr int kTasks = kAgendaPages * kPageTasks;
  static_assert(sizeof(Entry) <= kAppointmentBytes);

  WARPFUSE_INLINE Entry& entry(uint32_t nth) const {
    return shared_as<Entry>(base_ + nth % kTasks * kAppointmentBytes);
  }
  WARPFUSE_INLINE Barrier written(uint32_t page) const {
    return {base_ + kTasks * kAppointmentBytes + page % kAgendaPages * 8};
  }
  WARPFUSE_INLINE Barrier read(uint32_t page) const { return {written(page).address + kAgendaPages * 8}; }

  /// Units by position get shorter, so the cluster that comes last in one wave comes first in the next.
  static WARPFUSE_INLINE uint32_t unit(uint32_t nth) {
    const uint32_t wave = gridDim.x / Shape.cluster_size(), own = blockIdx.x / Shape.cluster_size();
    return nth * wave + (Shape.by_position && nth % 2 == 1 ? wave - 1 - own : own);
  }
  WARPFUSE_INLINE bool exists(uint32_t nth) const { return unit(nth) < arguments_.schedule.units; }

  WARPFUSE_INLINE void write(uint32_t nth) const {
    if (!exists(nth)) return;
    const uint32_t rank = blockIdx.x % Shape.cluster_size();
    const Task task = Task::of<Shape>(arguments_, unit(nth), rank);
    entry(nth).task = task;
    entry(nth).cursor = {arguments_, task};
    if constexpr (Shape.gathers_patches()) {
      const int row = task.place.row + rank % Shape.cluster_n * (Shape.loaded_m / Shape.cluster_n);
      entry(nth).corner =
          corner_of<uint32_t>(arguments_.patches, task.place.batch * arguments_.outputs.m + row);
    }
  }

  const ProductArguments& arguments_;
  uint32_t base_;
};

}  // namespace warpfuse::linalg
