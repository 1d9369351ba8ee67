// The cases recorded from tiny-cuda-nn.
#pragma once

#include <nlohmann/json.hpp>

#include "examples.h"
#include "support/files.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/npy.h"

namespace warpfuse::field {

/// The relative error of values that the peer rounded to fp16.
constexpr double kFp16Limit = 5e-3;

class RecordedTest : public NamedTest {
 protected:
  void SetUp() override {
    if (!testing::reference_directory()) GTEST_SKIP() << "set WARPFUSE_REFERENCE_DIR";
    facts_ = nlohmann::json::parse(io::read_file(file("case.json"), 1 << 20));
    config_ =
        parse_config(facts_["config"].dump(), name(), [](const std::string& text) { ADD_FAILURE() << text; });
    NamedTest::SetUp();
  }

  static std::filesystem::path file(const std::string& file_name) {
    return testing::reference_directory().value() / "field" / "cases" / name() / file_name;
  }
  static Floats stored(const std::string& array) { return io::read_npy(file(array + ".npy")).values; }

  nlohmann::json facts_;
  Config config_;
};

}  // namespace warpfuse::field
