# shellcheck shell=bash
# Completes ibrik's commands and options from its own help, and leaves the rest to file names.

_ibrik() {
    local line=${COMP_LINE:0:COMP_POINT} names
    local word=${line##*[[:space:]]}
    if [[ $word == -* ]]; then
        names=$("$1" --help 2>/dev/null |
            sed -nE 's/^ +(-[^ <]+).*/\1/; T; p; s/^-XX:\+/-XX:-/p')
    elif ((COMP_CWORD == 1)); then
        names=$("$1" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)\b.*/\1/p')
        names+=$'\n'$(compgen -f -- "$word")
        compopt -o filenames 2>/dev/null
    fi
    local name
    COMPREPLY=()
    while read -r name; do
        # The shell replaces only what follows the last colon or equals sign.
        [[ -n $name && $name == "$word"* ]] && COMPREPLY+=("${name#"${word%"$2"}"}")
    done <<<"${names-}"
    [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[=:] ]] && compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _ibrik ibrik
