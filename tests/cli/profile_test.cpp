#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/process.h"
#include "support/backends.h"

namespace warpfuse::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using CsvRow = std::map<std::string, std::string>;

constexpr const char* kQuick = " --warmup-iterations=0 --profiling-iterations=1 ";

/// Of a file with no comma inside a cell.
std::vector<CsvRow> rows_of(const std::string& csv) {
  const std::vector<std::string> lines = split(csv, '\n');
  const std::vector<std::string> columns = split(lines.at(0), ',');
  std::vector<CsvRow> rows;
  for (size_t i = 1; i + 1 < lines.size(); ++i) {
    const std::vector<std::string> cells = split(lines[i], ',');
    EXPECT_EQ(cells.size(), columns.size());
    CsvRow& row = rows.emplace_back();
    for (size_t j = 0; j < cells.size(); ++j) row[columns.at(j)] = cells[j];
  }
  return rows;
}

std::vector<std::string> column(const std::vector<CsvRow>& rows, const std::string& name) {
  std::vector<std::string> cells;
  cells.reserve(rows.size());
  for (const CsvRow& row : rows) cells.push_back(row.at(name));
  return cells;
}

class Profile : public ::testing::Test {
 protected:
  Outcome run(const std::string& flags) const {
    return shell_.run("warpfuse profile --device cpu" + (kQuick + flags));
  }
  std::vector<CsvRow> rows(const std::string& name) const { return rows_of(shell_.read(name)); }

  Shell shell_;
};

TEST_F(Profile, SweepsListsAndRanges) {
  ASSERT_THAT(run("--m=5,7 --n=3 --k=8:25:8 --output=x"), succeeds());
  EXPECT_THAT(column(rows("x.gemm.csv"), "m"), ElementsAre("5", "7", "5", "7", "5", "7"));
  EXPECT_THAT(column(rows("x.gemm.csv"), "k"), ElementsAre("8", "8", "16", "16", "24", "24"));
  EXPECT_THAT(column(rows("x.gemm.csv"), "Problem"), ElementsAre("1", "2", "3", "4", "5", "6"));
  EXPECT_THAT(column(rows("x.gemm.csv"), "Disposition"), ::testing::Each("passed"));
}

TEST_F(Profile, WritesTheColumnsAndUnitsOfCutlassProfiler) {
  ASSERT_THAT(
      run("--operation=Gemm --m=30 --n=20 --k=10 --A=f16:column --B=f16:t --C=f32:column --alpha=2 --beta=-1 "
          "--batch_count=3 --split_k_slices=1 --split_k_mode=serial --providers=cutlass "
          "--verification-providers=cublas "
          "--output=x.csv --json x.json"),
      succeeds());
  EXPECT_THAT(
      shell_.read("x.gemm.csv"),
      StartsWith("Problem,Provider,OperationKind,Operation,Disposition,Status,gemm_kind,m,n,k,A,B,C,D,"));
  CsvRow row = rows("x.gemm.csv").at(0);
  EXPECT_EQ(row["A"] + " " + row["B"] + " " + row["C"], "f16:column f16:row f32:column");
  constexpr int kBytes = 3 * (30 * 10 * 2 + 20 * 10 * 2 + 2 * 30 * 20 * 4);
  constexpr int kFlops = 3 * 2 * (30 * 20 * 10 + 30 * 20);
  EXPECT_EQ(std::stoi(row["Bytes"]), kBytes);
  EXPECT_EQ(std::stoi(row["Flops"]), kFlops);
  const auto result = nlohmann::json::parse(shell_.read("x.json"))["results"][0];
  const double seconds = result["call_us"].get<double>() / 1e6;
  EXPECT_NEAR(std::stod(row["Runtime"]) / (seconds * 1e3), 1, 1e-5);
  EXPECT_NEAR(std::stod(row["GB/s"]) / (kBytes / 0x1p30 / seconds), 1, 1e-5);
  EXPECT_NEAR(std::stod(row["GFLOPs"]) / (kFlops / 1e9 / seconds), 1, 1e-5);
  EXPECT_EQ(result["verified"], true);
  EXPECT_EQ(result["kernel"], row["Operation"]);
  EXPECT_EQ(result["arguments"]["beta"], "-1");
}

TEST_F(Profile, TypesFollowEachOther) {
  ASSERT_THAT(run("--m=4 --n=4 --k=4 --A=s8,fe4m3,f32:* --op_class=tensorop --output=x"), succeeds());
  EXPECT_THAT(column(rows("x.gemm.csv"), "A"), ElementsAre("s8:row", "fe4m3:row", "tf32:row", "tf32:column"));
  EXPECT_THAT(column(rows("x.gemm.csv"), "C"), ElementsAre("s32:row", "bf16:row", "f32:row", "f32:row"));
  const Outcome mixed = run("--m=4 --n=4 --k=4 --A=f16,bf16 --B=f16,bf16 --output=x");
  EXPECT_THAT(mixed.err, HasSubstr("leaving out 2 of 4"));
  EXPECT_THAT(column(rows("x.gemm.csv"), "B"), ElementsAre("f16:column", "bf16:column"));
}

TEST_F(Profile, TakesAConvolutionsExtents) {
  ASSERT_THAT(run("--operation=conv2d --n=2 --h=9 --w=12 --c=5 --k=6 --r=3 --s=2 --pad_w=0 --stride_h=2 "
                  "--dilation_w=3 "
                  "--Activation=bf16:nhwc --beta=1 --output=x"),
              succeeds());
  CsvRow row = rows("x.conv2d.csv").at(0);
  EXPECT_EQ(row["p"] + "x" + row["q"] + " " + row["Filter"] + " " + row["Disposition"],
            "5x9 bf16:nhwc passed");
  EXPECT_EQ(std::stoi(row["Flops"]), 2 * (2 * 5 * 9) * 6 * (3 * 2 * 5 + 1));
}

TEST_F(Profile, SaysWhenItDidNotVerify) {
  ASSERT_THAT(run("--m=4 --n=4 --k=4 --verification-enabled=false --output=x"), succeeds());
  EXPECT_THAT(column(rows("x.gemm.csv"), "Disposition"), ElementsAre("not_verified"));
}

TEST_F(Profile, AppendsOnlyUnderTheSameColumns) {
  const std::string flags = "--n=4 --k=4 --output=x ";
  ASSERT_THAT(run(flags + "--m=1 --tags=note:=1+2 --append=true"), succeeds());
  ASSERT_THAT(run(flags + "--m=2 '--tags=note:say \"12:30\"' --append"), succeeds());
  EXPECT_THAT(column(rows("x.gemm.csv"), "note"), ElementsAre("\"'=1+2\"", R"("say ""12:30""")"));
  const std::string before = shell_.read("x.gemm.csv");
  EXPECT_THAT(run(flags + "--m=3 --append"), fails(1, "x.gemm.csv", "other columns"));
  EXPECT_EQ(shell_.read("x.gemm.csv"), before);
  ASSERT_THAT(run(flags + "--m=3 --append=false"), succeeds());
  EXPECT_THAT(column(rows("x.gemm.csv"), "m"), ElementsAre("3"));
}

TEST_F(Profile, NamesWhatIsWrongOrMissing) {
  for (const auto& [flags, cause] : {std::pair{"--operation=grouped_gemm", "grouped GEMM"},
                                     {"--gemm_kind=grouped", "grouped GEMM"},
                                     {"--operation=spgemm", "sparsity"},
                                     {"--A=f64:row", "fp64"},
                                     {"--operation=conv2d --conv_kind=dgrad", "backward"},
                                     {"--conv_kind=wgrad", "backward"},
                                     {"--operation=conv3d", "gemm or conv2d"},
                                     {"--h=4", "--operation=conv2d"},
                                     {"--operation=conv2d --r=99", "span 99"},
                                     {"--operation=conv2d --p=3", "16x16"},
                                     {"--m=0", "--m"},
                                     {"--m=8:4", "8:4"},
                                     {"--m=1:8:0", "1:8:0"},
                                     {"--m=1,,2", "empty"},
                                     {"--m=99999999999999999999", "2^31"},
                                     {"--m=1:2000000000", "10000"},
                                     {"--m=1:200 --n=1:200", "10000"},
                                     {"--m=2000000 --n=2000000", "GiB"},
                                     {"--alpha=nan", "finite"},
                                     {"--A=f17", "f17"},
                                     {"--A=f16:diagonal", "diagonal"},
                                     {"--A=f16 --B=f32", "f16 and f32"},
                                     {"--accum=f16", "f32"},
                                     {"--kernels=wgmma", "GPU"},
                                     {"--split_k_slices=2", "GPU"},
                                     {"--providers=cublas", "GPU"},
                                     {"--providers=cudnn", "no gemm"},
                                     {"--tune", "GPU"},
                                     {"--tags=note", "KEY:VALUE"},
                                     {"--tags=m:1 --output=x", "'m'"},
                                     {"--append", "--output"},
                                     {"--output=x --json x.gemm.csv", "two outputs"}})
    EXPECT_THAT(run(flags), fails(2, cause)) << flags;
  EXPECT_THAT(run("--split_k_slices=2 --split_k_mode=serial").err, HasSubstr("summed in parallel"));
  EXPECT_THAT(run("--output=absent/x"), fails(1, "absent"));
  EXPECT_THAT(shell_.files(), ::testing::IsEmpty());
}

class Products : public testing::BackendTest {
 protected:
  /// The results of a command on this back end.
  nlohmann::json results(const std::string& command) const {
    const std::string path = GetParam().starts_with("sm_") ? " --arch " : " --device ";
    EXPECT_THAT(shell_.run("warpfuse " + command + path + GetParam() + " --json out.json"), succeeds());
    return nlohmann::json::parse(shell_.read("out.json"))["results"];
  }
  /// It may not be installed, but may fail in no other way.
  static bool has_opponent(const nlohmann::json& result) {
    if (!result.contains("opponent")) return false;
    if (!result["opponent"].contains("error")) return true;
    EXPECT_THAT(result["opponent"]["error"], HasSubstr("loader's path"));
    return false;
  }

  Shell shell_;
};
WARPFUSE_ON_EVERY_BACKEND(Products);

TEST_P(Products, AreBenchmarkedAtAnySize) {
  const nlohmann::json all =
      results(std::string("bench --seconds 0.01 ") +
              (device().is_gpu() ? "gemm/f16-bias-relu/200x136x72/3/row-b conv/f16/9x9x32/2"
                                 : "gemm/f16-bias-relu/200x136x72/3/row-b/cpu conv/f16/9x9x32/2/cpu"));
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0]["unit"], !device().is_gpu() ? "of peak" : has_opponent(all[0]) ? "x cuBLAS" : "TFLOP/s");
  for (const auto& result : all) {
    EXPECT_EQ(result["verified"], true);
    EXPECT_EQ(result.contains("opponent"), device().is_gpu());
    EXPECT_TRUE(!has_opponent(result) || result["opponent"]["ratio"]["low"] > 0);
  }
}

TEST_P(Products, AreProfiledOnAChosenKernel) {
  if (!device().is_gpu()) GTEST_SKIP() << "the CPU has one kernel";
  const std::string problem = "profile --m=256 --n=256 --k=2048";
  ASSERT_THAT(shell_.run("warpfuse " + problem + " --kernels=nothing --device cuda").out,
              HasSubstr("--mode=enumerate"));
  const std::string kernel = results(problem + kQuick).at(0)["kernel"];
  const nlohmann::json all =
      results(problem + kQuick + "--split_k_slices=1,2 --output=x --kernels=" + kernel);
  ASSERT_GE(all.size(), 2);
  for (const auto& result : all) {
    EXPECT_THAT(result["kernel"], HasSubstr(kernel));
    EXPECT_EQ(result["disposition"], "passed");
    EXPECT_GT(result["waves"], 0);
  }
  EXPECT_THAT(column(rows_of(shell_.read("x.gemm.csv")), "Provider"), ::testing::Contains("cuBLAS"));
}

}  // namespace
}  // namespace warpfuse::cli
