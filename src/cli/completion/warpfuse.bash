# Completion for warpfuse in bash. The program itself says what may come next.
_warpfuse() {
  local words paths word
  # Unlike COMP_WORDS, this keeps --device=cuda:0 in one piece. The dot stands for an empty last word.
  read -a words <<<"${COMP_LINE:0:COMP_POINT}."
  words[-1]=${words[-1]%.}
  COMPREPLY=()
  {
    read -r paths
    while IFS=$'\t' read -r word _; do COMPREPLY+=("$word"); done
  } < <("${words[0]/#\~\//$HOME/}" "${words[@]:1}" --complete-last-word 2>/dev/null)

  if [[ $paths == folders ]]; then
    compopt -o dirnames
  elif [[ $paths == files ]] && ((${#COMPREPLY[@]} == 0)); then
    compopt -o default
  elif [[ $paths == files ]]; then
    compopt -o filenames
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$2")
  fi
}
complete -F _warpfuse warpfuse warpfuse-go
