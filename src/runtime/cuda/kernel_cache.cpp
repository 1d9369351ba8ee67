// An entry is the checksum of its key and body, as 32 hex digits, then the body: the log, a NUL and the
// cubin.
#include "runtime/cuda/kernel_cache.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "warpfuse/base/error.h"
#include "warpfuse/io/file.h"

namespace warpfuse::cuda {
namespace {

constexpr std::string_view kEntryFormat = "warpfuse kernel 1";
constexpr int64_t kMaxEntryBytes = int64_t{256} << 20;

}  // namespace

std::string source_key(const Program& program, const Target& target) {
  std::string digests = digest(program.text) + digest(fmt::format("{} {}", target.arch.sm, target.binary_sm));
  for (const SourceFile& file : program.files) digests += digest(file.name) + digest(file.text);
  if (program.has_fast_math) digests += digest("fast math");
  return digest(digests);
}

std::string KernelCache::key(const Compiler& compiler, const Program& program, const Target& target) {
  std::string digests = digest(kEntryFormat) + digest(compiler.build()) + source_key(program, target);
  for (const std::string& option : compiler.options(target)) digests += digest(option);
  return digest(digests);
}

std::optional<Cubin> KernelCache::find(const std::string& key) const {
  if (!directory_) return std::nullopt;
  std::string entry;
  try {
    entry = io::read_file(*directory_ / (key + ".kernel"), kMaxEntryBytes);
  } catch (const FileError&) {
    return std::nullopt;
  }
  if (entry.size() < kDigestLength) return std::nullopt;
  const std::string body = entry.substr(kDigestLength);
  if (!entry.starts_with(digest(key + body))) return std::nullopt;
  const size_t log_end = body.find('\0');
  return Cubin{.code = body.substr(log_end + 1), .log = body.substr(0, log_end)};
}

void KernelCache::store(const std::string& key, const Cubin& cubin) const {
  if (!directory_) return;
  std::error_code ignored;
  std::filesystem::create_directories(*directory_, ignored);
  try {
    write(key, cubin);
  } catch (const FileError&) {
    return;  // a read-only home or a full disk
  }
}

void KernelCache::write(const std::string& key, const Cubin& cubin) const {
  const std::string body = cubin.log + '\0' + cubin.code;
  io::write_file(directory_.value() / (key + ".kernel"), digest(key + body) + body);
}

Cubin KernelCache::find_or_compile(const Compiler& compiler, const Program& program,
                                   const Target& target) const {
  const std::string name = key(compiler, program, target);
  if (std::optional<Cubin> cubin = find(name)) return *std::move(cubin);
  Cubin cubin = compiler.compile(program, target);
  store(name, cubin);
  return cubin;
}

}  // namespace warpfuse::cuda
