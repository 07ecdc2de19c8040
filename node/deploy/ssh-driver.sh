#!/usr/bin/env bash
# A program for seulad's --driver-script that runs one node on each of a list of hosts, over ssh.
# docs/drivers.md is its manual. All that it knows is kept on the hosts, in one folder:
#
#     node     NAME ROLE PID of the node that was started there and has not been stopped
#     alive    locked by that node for as long as it runs
#     rank     FAILED TIME: whether the last node failed, and when it was started or stopped
#     log      the node's messages
#     turn     locked by each call, so that two starts cannot take one host
set -uo pipefail
export LC_ALL=C

HOSTS_FILE=${SEULA_SSH_HOSTS:-}
PROGRAM=${SEULA_SSH_PROGRAM:-seulad}
FOLDER=${SEULA_SSH_FOLDER:-.seula-node}
PORT=${SEULA_SSH_NODE_PORT:-7311}
SSH=(ssh -T -o BatchMode=yes -o ConnectTimeout=5 -o ServerAliveInterval=5 -o ServerAliveCountMax=2
    ${SEULA_SSH_CONFIG:+-F "$SEULA_SSH_CONFIG"})
NOW=$(date +%s%N)
BUSY=3 # A host's exit code when another start has taken it.

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# These run on a host.

is_running() {
    ! flock --shared --nonblock alive true
}

# wait_for TENTHS COMMAND...
wait_for() {
    local left
    for ((left = $1 * 2; left > 0; left--)); do
        "${@:2}" && return
        sleep 0.05
    done
    return 1
}

has_listened() {
    grep -qs 'listening on' log
}

has_ended() {
    ! is_running
}

has_shown_itself() {
    has_listened || has_ended
}

# Sets name, role and pid. A node that has ended without being stopped counts against its host.
enter_folder() {
    umask 077
    cd && mkdir -p -- "$FOLDER" && cd -- "$FOLDER" && exec 8>>turn && flock 8 || return
    name='' role='' pid=''
    if [[ -e node ]] && is_running; then
        read -r name role pid <node
    elif [[ -e node ]]; then
        echo "1 $NOW" >rank && rm node
    fi
}

host_describe() {
    if [[ -n $name ]]; then
        echo "seula-host running $name $role"
    else
        echo "seula-host free $(cat rank 2>/dev/null || echo 0 0)"
    fi
}

# host_start NAME ROLE VARIABLE=VALUE...
host_start() {
    if [[ -n $name ]]; then
        [[ $name == "$1" ]] || return "$BUSY"
        return 0
    fi
    local address
    read -r _ _ address _ <<<"$SSH_CONNECTION"
    [[ $address != *:* ]] || address="[$address]"
    echo "0 $NOW" >rank && : >log && exec 9>>alive && flock 9 || return
    (
        cd && export "${@:3}" SEULA_LISTEN="$address:$PORT" &&
            exec setsid -- "$PROGRAM" --name "$1" --role "$2"
    ) </dev/null >>log 2>&1 8>&- &
    exec 9>&-
    echo "$1 $2 $!" >node
    # One that is only slow is left to seulad's startup-timeout.
    wait_for 20 has_shown_itself
    is_running && return
    echo "1 $NOW" >rank && rm node
    echo "the node ended at once: $(tail -n 1 log)" >&2
    return 1
}

# host_stop NAME. The node has been drained, so it has nothing to wait for.
host_stop() {
    [[ $name == "$1" ]] || return 0
    kill -TERM -- "-$pid"
    if ! wait_for 50 has_ended; then
        kill -KILL -- "-$pid"
        wait_for 50 has_ended || return
    fi
    has_listened
    echo "$? $NOW" >rank && rm node
}

# These run here.

# on HOST FUNCTION [ARGUMENT...]. It is all sent as bash's input, so no login shell reads a value.
on() {
    {
        declare -p PROGRAM FOLDER PORT NOW BUSY
        declare -f is_running wait_for has_listened has_ended has_shown_itself enter_folder "$2"
        printf 'enter_folder && '
        printf '%q ' "${@:2}"
    } | "${SSH[@]}" -- "$1" bash -s
}

# Prints each host once, as ssh takes it.
read_hosts() {
    [[ -n $HOSTS_FILE ]] || die "set SEULA_SSH_HOSTS to a file that has one host a line"
    [[ -r $HOSTS_FILE && ! -d $HOSTS_FILE ]] || die "cannot read the hosts file '$HOSTS_FILE'"
    local text line number=0 user='([[:alnum:]_][[:alnum:]_.-]*@)?' name='[[:alnum:]_][[:alnum:]_.-]*'
    local -A seen=()
    # It stops short only at a NUL.
    ! IFS= read -r -d '' text <"$HOSTS_FILE" || die "$HOSTS_FILE is not UTF-8 text; save it as UTF-8"
    text=${text//$'\xef\xbb\xbf'/} text=${text//$'\xc2\xa0'/ } text=${text//$'\r\n'/$'\n'}
    while IFS= read -r line; do
        ((++number))
        read -r line <<<"${line%%#*}"
        if [[ $line =~ ^$user($name|\[[[:xdigit:]:]+\]):[0-9]{1,5}$ ]]; then
            line=ssh://$line
        elif [[ -n $line && ! $line =~ ^$user($name|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:]*)$ ]]; then
            die "$HOSTS_FILE:$number: '${line:0:80}' is not a host; write one [USER@]HOST[:PORT] a line"
        fi
        [[ -z $line || -n ${seen[$line]:-} ]] || { seen[$line]=1 && echo "$line"; }
    done <<<"${text//$'\r'/$'\n'}"
    ((${#seen[@]} > 0)) || die "$HOSTS_FILE lists no host"
}

# Prints "running NAME ROLE HOST" or "free FAILED TIME HOST" for each host that answers.
survey() {
    local hosts host found
    hosts=$(read_hosts) || exit
    found=$(
        while read -r host; do
            on "$host" host_describe | sed -n "s|^seula-host \(.*\)|\1 $host|p" &
        done <<<"$hosts"
        wait
    )
    [[ -n $found ]] || die "no host of $HOSTS_FILE answers"
    echo "$found"
}

# start NAME ROLE. Hosts that have not failed come first, and of them the one that has rested longest.
start() {
    local found variable host settings=()
    found=$(survey) || exit
    [[ $'\n'$found != *$'\n'"running $1 "* ]] || return 0
    for variable in "${!SEULA_@}"; do
        [[ $variable == SEULA_SSH_* ]] || settings+=("$variable=${!variable}")
    done
    while read -r _ _ _ host; do
        on "$host" host_start "$1" "$2" "${settings[@]}" >/dev/null && return
        case $? in
        "$BUSY") ;;
        255) die "lost $host while starting $1, which may be running there" ;;
        *) echo "cannot start $1 on $host" >&2 ;;
        esac
    done < <(grep '^free ' <<<"$found" | sort -k 2,2n -k 3,3n -k 4,4V)
    die "no host of $HOSTS_FILE is free for $1"
}

stop() {
    local found state name host
    found=$(survey) || exit
    while read -r state name _ host; do
        if [[ $state == running && $name == "$1" ]]; then
            on "$host" host_stop "$1" || die "cannot stop $1 on $host"
        fi
    done <<<"$found"
}

list() {
    local found state name role
    found=$(survey) || exit
    while read -r state name role _; do
        [[ $state != running || $role != "$1" ]] || echo "$name"
    done <<<"$found"
}

case ${1:-}/$# in
start/[34]) start "$2" "$3" ;;
stop/3) stop "$2" ;;
list/2) list "$2" ;;
hosts/1) read_hosts ;;
*)
    echo "Usage: ${0##*/} start NAME ROLE [TYPE] | stop NAME ROLE | list ROLE | hosts" >&2
    exit 2
    ;;
esac
