// The flags that say which of our kernels to profile.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "linalg/plan.h"

namespace warpfuse::cli {

class KernelFlags {
 public:
  std::vector<Option> options();
  /// Comes before the rest. Throws UsageError.
  void parse();

  /// Whether they leave the choice to the library.
  bool empty() const { return !filters() && splits_.empty(); }
  /// Throws UsageError unless they ask for no more than a CPU does.
  void check_for_cpu() const;

  /// Those of a GPU that pass every filter, with each count of splits. With no filter that is the library's
  /// choice or, for a `listing`, all. Throws ConfigError if there are none.
  std::vector<linalg::Tiling> select(const Device& device, const linalg::Problem& problem,
                                     bool listing = false) const;

 private:
  struct Bound {
    const char* flag;
    int linalg::Tiling::*member;
    const char* help;
    std::string text;
    std::vector<int64_t> values;
  };

  bool filters() const;
  bool asks_for_splits() const;
  bool passes(const linalg::Tiling& tiling, const std::string& name) const;

  std::string wanted_text_;
  std::string ignored_text_;
  std::string splits_text_;
  std::vector<std::string> wanted_;
  std::vector<std::string> ignored_;
  std::vector<int64_t> splits_;
  bool asks_for_serial_ = false;
  std::vector<Bound> bounds_ = {
      {"cta_m", &linalg::Tiling::tile_m, "so many rows in a tile"},
      {"cta_n", &linalg::Tiling::tile_n, "so many columns in a tile"},
      {"cta_k", &linalg::Tiling::tile_k, "such steps along k"},
      {"stages", &linalg::Tiling::stages, "so many steps in shared memory"},
      {"cluster_m", &linalg::Tiling::cluster_m, "so many rows of tiles in a cluster"},
      {"cluster_n", &linalg::Tiling::cluster_n, "so many columns of tiles in a cluster"}};
};

}  // namespace warpfuse::cli
