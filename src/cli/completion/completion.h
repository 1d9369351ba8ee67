// The shells' scripts know no command or flag. At each Tab they run the line as it stands, up to the word at
// the cursor and with --complete-last-word after that. The answer is a line that says which paths to offer,
// "files", "folders" or "none", and then a line for each other candidate: the word, and after a tab any
// description.
#pragma once

#include "cli/command.h"

namespace warpfuse::cli {

bool asks_for_completion(std::span<const std::string> words);
void print_completions(const Command& root, std::span<const std::string> words);

}  // namespace warpfuse::cli
