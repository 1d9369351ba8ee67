// The parts of a checkpoint, whose layout is in docs/spike.md. Readers throw FileError.
#pragma once

#include "warpfuse/spike/trainer.h"

namespace warpfuse::spike::checkpoint {

/// Adds the format, its version and a checksum of all the rest.
void seal(io::Safetensors& file);
void check_seal(const io::Safetensors& file);

int64_t number(const io::Safetensors& file, const std::string& key, int64_t least, int64_t most = INT64_MAX);

/// All but the weights, which are in the network's state.
void put_setup(io::Safetensors& file, const Setup& setup);
Setup get_setup(const io::Safetensors& file);

void put_epochs(io::Safetensors& file, const std::vector<Epoch>& epochs);
std::vector<Epoch> get_epochs(const io::Safetensors& file);

struct RankState {
  io::Safetensors network;
  /// Empty if the task has not begun.
  std::string task;
};

/// Every rank calls it, and rank 0's file gets them all. What equals rank 0's, such as weights, is kept once.
void put_ranks(io::Safetensors& file, RankState own, const Team& team);
RankState get_rank(const io::Safetensors& file, int rank);

}  // namespace warpfuse::spike::checkpoint
