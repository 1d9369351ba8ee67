#pragma once

#include "cli/command.h"
#include "warpfuse/go/model.h"

namespace warpfuse::cli {

/// Under these `names`, for a file or the name of a synthetic network.
Option go_model_option(std::string names, std::filesystem::path& model);

/// A file takes precedence over a synthetic network of the same name.
go::Model open_go_model(const std::filesystem::path& model, const CommonOptions& common);

}  // namespace warpfuse::cli
