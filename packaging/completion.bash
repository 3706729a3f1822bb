# bash completion for lzbox. Options, their values and the built-in profiles are read from --help.
# shellcheck shell=bash

_lzbox_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

# Usage: _lzbox_value HELP OPTION   Prints the name that the help gives the option's value, if it takes one.
_lzbox_value() {
    sed -n "s/^  $2 \([^ ]\+\).*/\1/p" <<<"$1"
}

_lzbox() {
    local help value='' word i=1
    help=$("${COMP_WORDS[0]/#\~/$HOME}" --help 2>/dev/null) || return
    COMPREPLY=()

    # Walk over the options. bash makes words of their own of the = and : in a value.
    for (( ; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word = [=:] ]]; then
            value=${value:-TEXT}
        elif [ "$value" = OP ]; then
            value=PATH
        elif [ -n "$value" ]; then
            value=
        elif [[ $word =~ ^--[a-z-]*$ ]]; then
            value=$(_lzbox_value "$help" "$word")
        else
            break
        fi
    done

    if ((i < COMP_CWORD)); then
        # PROGRAM's own words: bash-completion knows them, and without it bash offers files.
        if declare -F _command_offset >/dev/null; then _command_offset "$i"; fi
    elif [ "${COMP_WORDS[i - 1]}" = --profile ]; then
        _lzbox_offer -W "$(sed -n 's/^Built-in profiles://p' <<<"$help")"
        _lzbox_offer -f -X '!*.yaml'
    elif [[ $value =~ ^[a-z|]+$ ]]; then
        _lzbox_offer -W "${value//|/ }"
    elif [ -z "$value" ] && [[ ${COMP_WORDS[i]} = -* ]]; then
        _lzbox_offer -W "$(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help")"
    elif [ -z "$value" ]; then
        _lzbox_offer -c
    fi
}

complete -o default -F _lzbox lzbox
