// The machine's own MPI library, which is loaded only under its launcher. Nothing of it is needed to build.
#pragma once

#include <memory>

#include "warpfuse/spike/trainer.h"

namespace warpfuse::spike {

/// How many processes mpirun or its like started along with this one, itself included.
int launched_processes();

class Mpi {
 public:
  /// Null if this process is alone. Throws Error if it is not, but cannot reach the others.
  static std::unique_ptr<Mpi> join();

  /// Waits for the other ranks.
  virtual ~Mpi() = default;

  /// Good while this object lives.
  virtual Team team() = 0;
  /// Ends every rank.
  virtual void abort(int status) = 0;

  /// Among the ranks on this machine.
  int local_index() const { return local_index_; }
  int local_count() const { return local_count_; }

 private:
  virtual std::string machine_name() = 0;
  void find_neighbours();

  int local_index_ = 0;
  int local_count_ = 0;
};

}  // namespace warpfuse::spike
