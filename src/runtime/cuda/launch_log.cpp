#include "runtime/cuda/launch_log.h"

#include <utility>

namespace warpfuse::cuda {
namespace {

thread_local LaunchLog* innermost = nullptr;

}  // namespace

LaunchLog::LaunchLog() : outer_(std::exchange(innermost, this)) {}
LaunchLog::~LaunchLog() { innermost = outer_; }
LaunchLog* LaunchLog::of_this_thread() { return innermost; }

}  // namespace warpfuse::cuda
