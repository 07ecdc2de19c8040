#!/usr/bin/env bash
# write.sh PROGRAMS OUT VERSION: writes the man pages and the commented config into the folder OUT,
# from what the programs in the folder PROGRAMS say of themselves.
set -euo pipefail
export LC_ALL=C
here=${BASH_SOURCE[0]%/*}
PATH=$1:$PATH out=$2 version=$3

# fill FILE WRITER
fill() {
    awk -v page="$here/$1.in" -v version="$version" -f "$here/roff.awk" -f "$here/$2.awk" >"$out/$1"
}

# The options that every command takes are given once, before the commands.
describe_seula() {
    local general command
    general=$(seula --help | sed -n '/^Options/,$p' | grep .)
    printf 'Every command takes these options.\n%s\n' "$(grep '^  --' <<<"$general")"
    seula --help | sed -nE 's/^  ([a-z][a-z-]*( [a-z][a-z-]*)?) .*/\1/p' | while read -ra command; do
        seula "${command[@]}" --help | grep -vxF "$general"
    done
}

mkdir -p "$out"
seulad --reference | fill seulad.8 settings
seulad --reference | fill seulad.conf config
describe_seula | fill seula.1 commands
seula-bench --help | fill seula-bench.1 commands
fill libseula.3 header <"$here/../../client/include/seula.h"
