#include <gmock/gmock.h>

#include "materials.h"
#include "measure/harness.h"
#include "support/backends.h"
#include "support/files.h"
#include "texture/bench/benchmarks.h"
#include "warpfuse/texture/material_files.h"

namespace warpfuse::texture {
namespace {

class TextureBenchTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(TextureBenchTest);

TEST_P(TextureBenchTest, EachKindRunsOnAnyMaterialAndChecksItsResult) {
  const testing::TemporaryDirectory data;
  const Material material = usual_material(64, 48);
  save_manifest(data / "texture/wall/Manifest.json", save_images(material, data / "texture/wall"), material);
  measure::Registry registry;
  register_benchmarks(registry, data.path());
  measure::Harness harness({.seconds = 0.02});
  for (const char* kind : {"7000B", "train", "decode", "sample/fixed-rate"}) {
    const measure::Result result =
        harness.run({"", registry.select({std::string("texture/wall/") + kind}).at(0), device()});
    EXPECT_FALSE(result.checks.empty()) << kind;
    // A GPU that is shared, or under a sanitizer, may miss the limit on time, and then has no figure.
    bool is_late = false;
    for (const measure::Check& check : result.checks) {
      if (check.what == "seconds")
        is_late = !check.passed();
      else
        EXPECT_TRUE(check.passed()) << kind << ": " << check.what;
    }
    EXPECT_EQ(result.verified, !is_late) << kind;
    EXPECT_EQ(result.estimate.has_value(), !is_late) << kind;
  }
  // No file is so small, so there is no figure for it.
  EXPECT_FALSE(harness.run({"", registry.select({"texture/wall/300B"}).at(0), device()}).estimate);
}

TEST(TextureBench, SaysThatItNeedsData) {
  measure::Registry registry;
  register_benchmarks(registry, {});
  EXPECT_THAT([&] { registry.select({"texture/wall/train"}); },
              ::testing::ThrowsMessage<ConfigError>(::testing::HasSubstr("--data")));
}

}  // namespace
}  // namespace warpfuse::texture
