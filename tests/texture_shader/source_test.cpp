#include <gmock/gmock.h>

#include "subjects.h"
#include "warpfuse/texture/shader.h"

namespace warpfuse::texture {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(ShaderSource, HoldsNoNamesOfMaps) {
  const TextureSet set = subjects().front().set;
  for (const ShaderLanguage language : {ShaderLanguage::kGlsl, ShaderLanguage::kCuda})
    EXPECT_THAT(shader_source(set, language), Not(HasSubstr(set.info().textures.front().label.name)));
}

TEST(ShaderSource, RefusesAPrefixThatWouldNotCompile) {
  const TextureSet set = subjects().back().set;
  for (const char* prefix : {"", "3d", "a_", "Oak", "a b", "a\n#error", "größe", "gl"}) {
    EXPECT_THAT([&] { shader_source(set, ShaderLanguage::kGlsl, prefix); },
                ThrowsMessage<ConfigError>(HasSubstr(prefix)));
  }
}

TEST(ShaderSource, RefusesAVariableRate) {
  const TextureSet set = TextureSet::load("tests/python/wft/variable.wft");
  EXPECT_THAT([&] { shader_source(set, ShaderLanguage::kCuda); },
              ThrowsMessage<ConfigError>(HasSubstr("--fixedRate")));
  EXPECT_THAT([&] { shader_buffer(set); }, ThrowsMessage<ConfigError>(HasSubstr("--fixedRate")));
}

}  // namespace
}  // namespace warpfuse::texture
