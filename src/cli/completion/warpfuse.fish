# Completion for warpfuse in fish. The program itself says what may come next.
function __warpfuse_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l typed (string unescape -- (commandline --current-token --cut-at-cursor))
    set -l flag (string match --regex -- '^--[^=]*=' "$typed")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$typed")
    set words[1] (string replace --regex '^~/' "$HOME/" $words[1])
    set -l lines ($words "$typed" --complete-last-word 2>/dev/null)
    set -l candidates $lines[2..]
    switch "$lines[1]"
        case files
            set --append candidates (__fish_complete_path "$value")
        case folders
            set --append candidates (__fish_complete_directories "$value")
    end
    string join \n -- "$flag"$candidates
end

complete --command warpfuse --no-files --arguments '(__warpfuse_complete)'
complete --command warpfuse-go --no-files --arguments '(__warpfuse_complete)'
