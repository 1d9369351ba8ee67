#include <fmt/core.h>
#include <gtest/gtest.h>

#include <optional>

#include "software_gl.h"
#include "subjects.h"
#include "warpfuse/texture/shader.h"

namespace warpfuse::texture {
namespace {

constexpr int kGroupSize = 64;
constexpr int kQuadsBefore = 3;

/// The source is there twice, as two includes might have it, and once more under another prefix.
std::string compute_shader(const Subject& subject) {
  return fmt::format(R"(#version 430 core
    #define WFT_BINDING binding = 2
    {0}{0}{1}
    struct Place {{ int x, y, mip; }};
    struct Point {{ float u, v; int mip; }};
    layout(std430, binding = 0) readonly buffer Places {{ Place places[]; }};
    layout(std430, binding = 1) readonly buffer Points {{ Point points[]; }};
    layout(std430, binding = 3) writeonly buffer Results {{ float results[]; }};
    layout(local_size_x = {2}) in;
    void main() {{
      int i = int(gl_GlobalInvocationID.x), j = i - places.length();
      if (j >= points.length()) return;
      wft_Texel texel = j < 0 ? wft_texel({3}, places[i].x, places[i].y, places[i].mip)
                              : wft_bilinear({3}, points[j].u, points[j].v, points[j].mip);
      for (int c = 0; c < wft_kChannels; ++c) results[i * wft_kChannels + c] = texel.channel[c];
    }})",
                     shader_source(subject.set, ShaderLanguage::kGlsl),
                     shader_source(subject.set, ShaderLanguage::kGlsl, "other"), kGroupSize, kQuadsBefore);
}

TEST(Glsl, MatchesTheCpuOnMesa) {
  std::optional<SoftwareGl> gl;
  try {
    gl.emplace();
  } catch (const Error& error) {
    GTEST_SKIP() << error.what() << "; 'make test' installs Mesa";
  }
  for (const Subject& subject : subjects()) {
    std::vector<uint32_t> words = shader_buffer(subject.set);
    words.insert(words.begin(), size_t{4} * kQuadsBefore, ~0U);
    const auto groups = static_cast<int>((subject.places.size() + subject.points.size()) / kGroupSize + 1);
    subject.expect_matches(
        gl->run(compute_shader(subject), groups,
                {std::as_bytes(std::span(subject.places)), std::as_bytes(std::span(subject.points)),
                 std::as_bytes(std::span(words))},
                subject.result_size()));
  }
}

}  // namespace
}  // namespace warpfuse::texture
