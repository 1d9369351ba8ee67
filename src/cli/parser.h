#pragma once

#include "cli/command.h"

namespace warpfuse::cli {

/// Fills `common` and the targets of the command's options. Returns false if there is nothing to run, since
/// the help or the version was asked for and has been printed. Throws UsageError.
bool parse(const Invocation& invocation, CommonOptions& common);

/// Of the command that was named.
std::string help_text(const Invocation& invocation);

}  // namespace warpfuse::cli
