# shellcheck shell=bash
# Bash completion for seula, seulad and seula-bench. It reads commands, options and their values from
# the program's --help, so it fits whichever version is being run.

# Offers the lines of stdin that begin with `current`.
_seula_offer() {
    local word
    while IFS= read -r word; do
        [[ -z $word || $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}

_seula_offer_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$current")
}

_seula_offer_streams() {
    _seula_offer < <("$program" "${connection[@]}" --connect-timeout 500ms --reconnect-timeout 500ms \
        stream list 2>/dev/null | sed '1d; s/ .*//')
}

# Prints "--NAME VALUE MEANING" for each option in `help`, with - for no value.
_seula_options() {
    sed -nE 's/^  (--[a-z0-9-]+)(  |$)/\1 - /p; t; s/^  (--[a-z0-9-]+ )/\1/p' <<<"$help"
    grep -E '^([Uu]sage: |       +\[)' <<<"$help" | grep -oE -e '--[a-z0-9-]+( [^][ ]+)?' | sed '/ /!s/$/ -/'
}

# Sets `value` and `meaning` to those of an option, and fails if it takes no value.
_seula_find_option() {
    local name
    while read -r name value meaning; do
        [[ $name != "$1" ]] || break
    done < <(_seula_options)
    [[ $name == "$1" && $value != - ]]
}

# A choice is written as a|b, or in its meaning as "a, b or c".
_seula_offer_values() {
    local list='([a-z0-9-]+, )*[a-z0-9-]+,? or [a-z0-9-]+'
    case $value in
    *FILE* | PATH | DIR | OUT*) _seula_offer_files ;;
    STREAM) _seula_offer_streams ;;
    ROLE,*) _seula_offer < <(printf '%s\n' broker matcher sequencer) ;;
    *\|*) _seula_offer < <(tr '|' '\n' <<<"$value" | grep '^[a-z0-9]') ;;
    KIND | FORMAT | MARK | WHEN)
        [[ ${meaning// (default)/} =~ $list ]] &&
            _seula_offer < <(tr -s ', ' '\n' <<<"${BASH_REMATCH[0]/ or / }")
        ;;
    esac
}

# Prints the words that may follow `command`, as the next of a command's name.
_seula_next_words() {
    sed -nE "s/^(  |usage: seula-bench )$command([a-z][a-z-]*)( .*)?$/\\2/p" <<<"$commands" | sort -u
}

_seula_offer_argument() {
    local words
    read -ra words < <(sed -nE "s/^[Uu]sage: [a-z-]+ $command//p" <<<"$help")
    local place=$((given < ${#words[@]} ? given : ${#words[@]}))
    [[ ${words[*]:0:place} != *FILE...* ]] || words[place]=FILE
    value=${words[place]:-} meaning=
    [[ $value != STREAM || $command != "stream create " ]] && value=${value//[][]/} && _seula_offer_values
}

# Bash cuts words at : and =. This puts those before the cursor together again, in `typed`.
_seula_join_words() {
    local word joins=
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ ${#typed[@]} != 0 && ($word == : || $joins) ]]; then
            typed[-1]+=$word
        elif [[ $word != = ]]; then
            typed+=("$word")
        fi
        [[ $word == : ]] && joins=yes || joins=
    done
}

_seula() {
    local program=${COMP_WORDS[0]/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]#=}
    local help commands='' command='' given=0 option='' word value meaning typed=() connection=()
    COMPREPLY=()
    current=${current#[\"\']} current=${current//\\ / }
    help=$("$program" --help 2>/dev/null) || return
    case ${program##*/} in
    seula) commands=$help ;;
    seula-bench) commands=$(grep '^usage: ' <<<"$help") help='  --help' ;;
    esac
    _seula_join_words
    for word in "${typed[@]}"; do
        if [[ -n $option ]]; then
            [[ $option != --server* && $option != --client-key ]] || connection+=("$option" "$word")
            option=
        elif [[ $word == -* ]]; then
            ! _seula_find_option "$word" || option=$word
        elif ((given == 0)) && _seula_next_words | grep -qxF -e "$word"; then
            command+="$word "
            # shellcheck disable=SC2086
            help=$("$program" $command --help 2>/dev/null)
        else
            ((++given))
        fi
    done

    if [[ -n $option ]]; then
        _seula_offer_values
    elif [[ $current == -* || -z $commands ]]; then
        _seula_offer < <(_seula_options | cut -d ' ' -f 1 | sort -u)
    else
        ((given > 0)) || _seula_offer < <(_seula_next_words)
        [[ -z $command ]] || _seula_offer_argument
    fi
    return 0
}

complete -F _seula seula seulad seula-bench
