#include "cli/profile/csv_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "measure/csv_text.h"

namespace warpfuse::cli {
namespace {

using linalg::Type;
using Cells = std::map<std::string, std::string>;

constexpr int64_t kMaxAppendedBytes = int64_t{1} << 30;

constexpr const char* kLeadingColumns = "Problem,Provider,OperationKind,Operation,Disposition,Status";
constexpr const char* kGemmColumns =
    "gemm_kind,m,n,k,A,B,C,D,alpha,beta,split_k_mode,split_k_slices,batch_count,raster_order,"
    "runtime_input_datatype_a,runtime_input_datatype_b,use_pdl,enable_sm90_mixed_dtype_shuffle_test,swizzle_"
    "size";
constexpr const char* kConvColumns =
    "conv_kind,n,h,w,c,k,r,s,p,q,g,pad_h,pad_w,stride_h,stride_w,dilation_h,dilation_w,Activation,Filter,"
    "Output,"
    "conv_mode,iterator_algorithm,alpha,beta,split_k_mode,split_k_slices,eq_gemm_provider";
constexpr const char* kTrailingColumns =
    "op_class,accum,cta_m,cta_n,cta_k,cluster_m,cluster_n,cluster_k,cluster_m_fallback,cluster_n_fallback,"
    "cluster_k_fallback,stages,warps_m,warps_n,warps_k,inst_m,inst_n,inst_k,min_cc,max_cc,"
    "Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs";

void put(Cells& cells, const char* column, const auto& value) { cells[column] = fmt::format("{}", value); }

void put_tiling(Cells& cells, const linalg::Tiling& tiling) {
  put(cells, "cta_m", tiling.tile_m), put(cells, "cta_n", tiling.tile_n), put(cells, "cta_k", tiling.tile_k);
  put(cells, "cluster_m", tiling.cluster_m), put(cells, "cluster_n", tiling.cluster_n),
      put(cells, "cluster_k", 1);
  put(cells, "stages", tiling.stages);
  put(cells, "split_k_mode", "parallel");
  put(cells, "split_k_slices", tiling.splits);
}

/// That tool counts two FLOPs for each output's epilogue, a convolution's input as the matrix of its patches,
/// and 2^30 bytes to the GB. Its times are in milliseconds.
void put_speed(Cells& cells, const linalg::Problem& problem, double call_us) {
  const auto [batch, m, n, k] = std::array{problem.batch, problem.m, problem.n, problem.k};
  const int64_t passes_over_d = problem.terms[linalg::kAddend] ? 2 : 1;
  const int64_t bytes = batch * (m * k * bytes_of(problem.a.type) + n * k * bytes_of(problem.b.type) +
                                 passes_over_d * m * n * bytes_of(problem.d.type));
  const int64_t flops = 2 * batch * m * n * (k + 1);
  put(cells, "Bytes", bytes), put(cells, "Flops", flops), put(cells, "Flops/Byte", flops / bytes);
  if (call_us == 0) return;
  cells["Runtime"] = fmt::format("{:g}", call_us / 1e3);
  cells["GB/s"] = fmt::format("{:g}", static_cast<double>(bytes) / 0x1p30 / (call_us / 1e6));
  cells["GFLOPs"] = fmt::format("{:g}", static_cast<double>(flops) / 1e9 / (call_us / 1e6));
}

/// A column that means nothing here is left out.
Cells cells_of(const ProfileRow& row) {
  const linalg::Problem problem = linalg::problem_of(row.subject);
  const std::string disposition = row.disposition();
  Cells cells = {{"Provider", row.provider},
                 {"OperationKind", operation_of(row.subject)},
                 {"Operation", row.result.kernel},
                 {"Disposition", disposition},
                 {"Status", disposition == "failed"          ? "internal"
                            : disposition == "not_supported" ? disposition
                                                             : "success"},
                 {"accum", problem.a.type == Type::kS8 ? "s32" : "f32"}};
  put(cells, "Problem", row.problem);
  for (const auto& [flag, value] : flags_of(row.subject)) cells[flag] = value;
  if (const auto& convolution = problem.convolution) {
    cells.insert({{"conv_kind", "fprop"}, {"conv_mode", "cross"}, {"g", "1"}});
    put(cells, "p", convolution->input.y.positions), put(cells, "q", convolution->input.x.positions);
  } else {
    cells.insert({{"gemm_kind", "universal"}, {"D", cells.at("C")}});
  }
  if (row.tiling) {
    cells["op_class"] =
        problem.a.type == Type::kF32 && problem.math == linalg::Math::kFp32 ? "simt" : "tensorop";
    put_tiling(cells, *row.tiling);
  }
  put_speed(cells, problem, row.result.call_us);
  return cells;
}

std::string path_of(std::string stem, const std::string& operation) {
  if (constexpr std::string_view kExtension = ".csv"; stem.ends_with(kExtension))
    stem.resize(stem.size() - kExtension.size());
  return fmt::format("{}.{}.csv", stem, operation);
}

/// Quoted only if need be, so that the header can equal that of a file from cutlass_profiler.
std::string heading(const std::string& tag) {
  const bool is_plain = std::ranges::all_of(
      tag, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
  return is_plain ? tag : measure::csv_text(tag);
}

}  // namespace

ProfileCsv::ProfileCsv(std::string stem, const std::string& operation, const std::vector<Fact>& tags,
                       bool appends)
    : path_(path_of(std::move(stem), operation)),
      columns_(split(fmt::format("{},{},{}", kLeadingColumns,
                                 operation == "gemm" ? kGemmColumns : kConvColumns, kTrailingColumns),
                     ',')),
      appends_(appends) {
  for (const auto& [name, value] : tags) {
    if (std::ranges::count(columns_, name) > 0)
      throw UsageError(fmt::format("--tags: there is a column '{}' already; choose another name", name));
    header_ += heading(name) + ",";
    tag_cells_ += measure::csv_text(value) + ",";
  }
  header_ += fmt::format("{}", fmt::join(columns_, ","));
  beginning();
}

std::string ProfileCsv::beginning() const {
  const std::string text =
      appends_ && is_regular_file(path()) ? io::read_file(path(), kMaxAppendedBytes) : "";
  if (text.empty()) return header_ + "\n";
  if (text != header_ && !text.starts_with(header_ + "\n") && !text.starts_with(header_ + "\r\n")) {
    throw FileError(
        fmt::format("cannot append to '{}': it has other columns; give the --tags that it was made with, or "
                    "another --output",
                    path().string()));
  }
  return text.ends_with('\n') ? text : text + "\n";
}

void ProfileCsv::write(const std::vector<ProfileRow>& rows) const {
  std::string text = beginning();
  const auto add = [&](const ProfileRow& row) {
    Cells cells = cells_of(row);
    text += tag_cells_;
    for (const std::string& column : columns_)
      text += cells[column] + (&column == &columns_.back() ? "\n" : ",");
  };
  for (const ProfileRow& row : rows) {
    add(row);
    if (const std::optional<ProfileRow> opponent = row.opponent()) add(*opponent);
  }
  publish(path_, text);
}

}  // namespace warpfuse::cli
