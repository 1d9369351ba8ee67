#compdef warpfuse warpfuse-go
# Completion for warpfuse in zsh. The program itself says what may come next.
_warpfuse() {
  local -a lines candidates
  local line result=1
  lines=("${(@f)$("${(Q)words[1]/#\~\//$HOME/}" "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" --complete-last-word 2>/dev/null)}")
  for line in "${(@)lines[2,-1]}"; do
    candidates+=("${${line%$'\t'}/$'\t'/:}")
  done
  compset -P 1 '--*='
  _describe warpfuse candidates && result=0
  case $lines[1] in
    files) _files && result=0 ;;
    folders) _files -/ && result=0 ;;
  esac
  return result
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _warpfuse "$@"
else
  compdef _warpfuse warpfuse warpfuse-go
fi
