# Bash completion for circlet and circlet-cli. Commands and options come from the program's own help.
_circlet() {
    local current=${COMP_WORDS[COMP_CWORD]} words= command=()
    [[ ${1##*/} == circlet-cli && $COMP_CWORD -gt 1 ]] && command=("${COMP_WORDS[1]}")
    if [[ $3 == --target ]]; then
        words='luci luci-interpreter onert onert-micro tflite none'
    elif [[ $3 == --theme ]]; then
        words='light dark'
    elif [[ $current == -* ]]; then
        words=$("$1" "${command[@]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')
    elif [[ ${1##*/} == circlet-cli && $COMP_CWORD -eq 1 ]]; then
        words=$("$1" --help 2>/dev/null | sed -nE 's/^  ([a-z]+) .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _circlet circlet circlet-cli
