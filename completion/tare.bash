# shellcheck shell=bash
# Bash completion for tare. It reads commands, flags and formats from tare's own help.

_tare_commands() {
    "$1" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p'
}

# Prints a command's flags, one to a line: "-o, --output FILE", two spaces and the description.
_tare_flag_lines() {
    "$1" "$2" --help 2>/dev/null | sed -n '/^Flags:/,/^$/s/^ \{2,6\}-/-/p'
}

_tare_flags() {
    _tare_flag_lines "$@" | sed 's/  .*//' | grep -oE -- '--[a-z][a-z-]*'
}

# _tare_value_line TARE COMMAND FLAG: prints the flag's line from its value's name on, if it has one.
_tare_value_line() {
    [[ $3 =~ ^--?[a-zA-Z][a-z-]*$ ]] || return 0
    _tare_flag_lines "$1" "$2" | sed -nE "s/^($3, --[a-z-]+|(-., )?$3) ([A-Z])/\\3/p"
}

# _tare_offer WORD COMPGEN_OPTION...
_tare_offer() {
    mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_tare_offer_value() {
    local word=$1 line=$2 formats
    case $line in
    FILE*) return ;;
    FORMAT*)
        formats=$(sed -E 's/^FORMAT|\([^)]*\)|,| or / /g' <<<"$line")
        _tare_offer "$word" -W "$formats"
        ;;
    esac
    compopt +o default 2>/dev/null
}

_tare() {
    local tare=${1/#\~/$HOME} word=$2 flag=$3 command=${COMP_WORDS[1]} line i
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _tare_offer "$word" -W "$(_tare_commands "$tare") help --help --version"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((COMP_CWORD == i + 1)); then
            _tare_offer "$word" -c
        fi
        return
    done
    # Bash makes three words of --format=json.
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
    line=$(_tare_value_line "$tare" "$command" "$flag")
    if [[ $line ]]; then
        _tare_offer_value "$word" "$line"
    elif [[ $word == -* ]]; then
        _tare_offer "$word" -W "$(_tare_flags "$tare" "$command")"
    fi
}

complete -o default -F _tare tare
