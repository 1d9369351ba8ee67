#pragma once

#include "go/config/config.h"

namespace warpfuse::go {

/// One warning for each setting that nobody has read, so call it last. It names the nearest known key if the
/// key looks like a typo.
void warn_of_unused_keys(const Config& config, const WarningHandler& warn);

}  // namespace warpfuse::go
