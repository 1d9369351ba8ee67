#include "spike/train/mpi.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/os.h"
#include "base/text.h"

namespace warpfuse::spike {
namespace {

/// Every MPI has the binary interface of Open MPI, whose handles are addresses, or of MPICH, whose are
/// numbers.
template <class Handle>
struct MpiConstants {
  Handle world;
  Handle byte;
  Handle real;
  Handle sum;
  intptr_t in_place;
};

constexpr MpiConstants<int> kMpichConstants = {0x44000000, 0x4c00010d, 0x4c00040a, 0x58000003, -1};

/// Nothing if the library is of the other kind.
std::optional<MpiConstants<void*>> open_mpi_constants(const os::SharedLibrary& library) try {
  MpiConstants<void*> constants{.in_place = 1};
  library.resolve(constants.world, "ompi_mpi_comm_world");
  library.resolve(constants.byte, "ompi_mpi_byte");
  library.resolve(constants.real, "ompi_mpi_float");
  library.resolve(constants.sum, "ompi_mpi_op_sum");
  return constants;
} catch (const Error&) {
  return std::nullopt;
}

/// By default a call that fails ends every rank, so none of their results is looked at.
template <class Handle>
class LoadedMpi final : public Mpi {
 public:
  LoadedMpi(const os::SharedLibrary& library, const MpiConstants<Handle>& constants)
      : library_(library), constants_(constants) {
    constexpr int kOnlyThisThreadCalls = 1;
    int provided = 0;
    call<int*, char***, int, int*>("MPI_Init_thread", nullptr, nullptr, kOnlyThisThreadCalls, &provided);
  }
  ~LoadedMpi() override { call("MPI_Finalize"); }

  Team team() override {
    Team team{{.sum = [this](std::span<float> values) { sum(values); }},
              [this](std::string& bytes, int from) { broadcast(bytes, from); }};
    call("MPI_Comm_size", constants_.world, &team.ranks.count);
    call("MPI_Comm_rank", constants_.world, &team.ranks.index);
    return team;
  }

  void abort(int status) override { call("MPI_Abort", constants_.world, status); }

 private:
  /// Counts are ints.
  static constexpr size_t kLargestPiece = 1 << 26;

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    int (*function)(Arguments...) = nullptr;
    library_.resolve(function, name);
    function(arguments...);
  }

  std::string machine_name() override {
    std::array<char, 1024> name{};
    int length = 0;
    call("MPI_Get_processor_name", name.data(), &length);
    return name.data();
  }

  void sum(std::span<float> values) const {
    for (size_t start = 0; start < values.size(); start += kLargestPiece) {
      call("MPI_Allreduce", constants_.in_place, &values[start],
           static_cast<int>(std::min(kLargestPiece, values.size() - start)), constants_.real, constants_.sum,
           constants_.world);
    }
  }

  void broadcast(std::string& bytes, int from) const {
    size_t size = bytes.size();
    call("MPI_Bcast", &size, int{sizeof size}, constants_.byte, from, constants_.world);
    bytes.resize(size);
    for (size_t start = 0; start < size; start += kLargestPiece) {
      call("MPI_Bcast", &bytes[start], static_cast<int>(std::min(kLargestPiece, size - start)),
           constants_.byte, from, constants_.world);
    }
  }

  os::SharedLibrary library_;
  MpiConstants<Handle> constants_;
};

/// The one that goes with the launcher comes first.
os::SharedLibrary load_mpi() {
  std::vector<std::string> names = {"libmpi.so.12", "libmpich.so.12"};
  names.insert(os::environment("PMI_SIZE") ? names.end() : names.begin(), "libmpi.so.40");
  if (const auto chosen = os::environment("WARPFUSE_MPI")) names = {*chosen};
  std::string reasons;
  for (const std::string& name : names) {
    try {
      return os::SharedLibrary(name);
    } catch (const Error& error) {
      reasons += fmt::format("\n  {}", error.what());
    }
  }
  throw Error(
      fmt::format("this is one of {} processes, but MPI cannot be loaded; install Open MPI or MPICH, or set "
                  "WARPFUSE_MPI to the path of its library{}",
                  launched_processes(), reasons));
}

}  // namespace

int launched_processes() {
  if (os::environment("WARPFUSE_MPI") == "none") return 1;
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto text = os::environment(variable))
      return static_cast<int>(std::clamp<int64_t>(whole_number(*text).value_or(1), 1, INT32_MAX));
  }
  return 1;
}

std::unique_ptr<Mpi> Mpi::join() {
  if (launched_processes() == 1) return nullptr;
  const os::SharedLibrary library = load_mpi();
  std::unique_ptr<Mpi> mpi;
  if (const auto constants = open_mpi_constants(library)) {
    mpi = std::make_unique<LoadedMpi<void*>>(library, *constants);
  } else {
    mpi = std::make_unique<LoadedMpi<int>>(library, kMpichConstants);
  }
  if (const int count = mpi->team().ranks.count; count != launched_processes()) {
    throw Error(
        fmt::format("{} processes were started, but '{}' sees {}; set WARPFUSE_MPI to the library that "
                    "goes with the launcher",
                    launched_processes(), library.path().string(), count));
  }
  mpi->find_neighbours();
  return mpi;
}

void Mpi::find_neighbours() {
  const Team all = team();
  const std::string own = machine_name();
  for (int rank = 0; rank < all.ranks.count; ++rank) {
    std::string theirs = own;
    all.broadcast(theirs, rank);
    if (rank == all.ranks.index) local_index_ = local_count_;
    if (theirs == own) ++local_count_;
  }
}

}  // namespace warpfuse::spike
