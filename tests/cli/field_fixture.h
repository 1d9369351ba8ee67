#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/process.h"
#include "support/backends.h"
#include "warpfuse/io/file.h"

namespace warpfuse::cli {

class FieldFixture : public testing::BackendTest {
 protected:
  static std::string command(const std::string& arguments) {
    return fmt::format("warpfuse field {} --device {}", arguments, GetParam());
  }
  Outcome field(const std::string& arguments) const { return shell_.run(command(arguments)); }
  nlohmann::json results() const { return nlohmann::json::parse(shell_.read("results.json")); }

  /// Runs a command that must fail, and checks that it left the folder as it was.
  Outcome failing(const std::string& arguments) const {
    return failing(arguments, arguments.starts_with("fit") ? "old.safetensors" : "old.png");
  }
  Outcome failing(const std::string& arguments, const std::string& output) const {
    io::write_file(shell_ / output, "precious");
    const std::vector<std::string> before = shell_.files();
    Outcome outcome = field(fmt::format("{} --output {} --json results.json", arguments, output));
    EXPECT_EQ(shell_.read(output), "precious");
    EXPECT_THAT(shell_.files(), ::testing::UnorderedElementsAreArray(before));
    return outcome;
  }

  Shell shell_;
};

}  // namespace warpfuse::cli
