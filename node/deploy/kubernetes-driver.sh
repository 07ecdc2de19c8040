#!/usr/bin/env bash
# A program for seulad's --driver-script that sizes the StatefulSets PREFIX-matcher and
# PREFIX-sequencer, from a pod of their namespace. A node's name is its pod's: PREFIX-ROLE-N.
# docs/drivers.md is its manual.
set -euo pipefail

ACCOUNT=${SEULA_KUBERNETES_ACCOUNT:-/var/run/secrets/kubernetes.io/serviceaccount}
PREFIX=${SEULA_NODE_PREFIX:-seula}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

find_server() {
    local host=${KUBERNETES_SERVICE_HOST:-}
    [[ -n $host && -r $ACCOUNT/token ]] ||
        die "this must run in a pod that has a service account's token, in $ACCOUNT"
    [[ $host != *:* ]] || host="[$host]"
    SERVER=https://$host:${KUBERNETES_SERVICE_PORT:-443}
    NAMESPACE=$(<"$ACCOUNT/namespace")
}

# call METHOD PATH TOLERATED [PATCH]. Sets `reply`, and fails if the HTTP status is TOLERATED.
call() {
    # The token is not among the arguments, where other users could read it.
    reply=$(curl --silent --show-error --globoff --max-time 20 --noproxy '*' \
        --cacert "$ACCOUNT/ca.crt" --write-out '%{http_code}' --request "$1" --header @- \
        ${4:+--header 'Content-Type: application/merge-patch+json' --data-raw "$4"} \
        "$SERVER$2" <<<"Authorization: Bearer $(<"$ACCOUNT/token")") || die "cannot reach $SERVER"
    local status=${reply: -3}
    reply=${reply%???}
    [[ $status != "$3" ]] || return 1
    [[ $status == 2* ]] || die "$1 $2: $status $(jq --raw-output .message <<<"$reply" 2>/dev/null)"
}

# read_scale ROLE. Sets `scale`, `replicas` and `version`.
read_scale() {
    scale=/apis/apps/v1/namespaces/$NAMESPACE/statefulsets/$PREFIX-$1/scale
    call GET "$scale" none
    replicas=$(jq '.spec.replicas // 0' <<<"$reply")
    version=$(jq .metadata.resourceVersion <<<"$reply")
}

# Fails if the StatefulSet has changed since read_scale, so that no call undoes another.
write_scale() {
    call PATCH "$scale" 409 "{\"metadata\": {\"resourceVersion\": $version}, \"spec\": {\"replicas\": $1}}"
}

# index_of NAME ROLE
index_of() {
    [[ $1 =~ ^"$PREFIX-$2-"(0|[1-9][0-9]{0,8})$ ]] || die "'$1' is not a pod of the StatefulSet $PREFIX-$2"
    echo "${BASH_REMATCH[1]}"
}

start() {
    local index
    index=$(index_of "$1" "$2")
    until read_scale "$2" && { ((replicas > index)) || write_scale $((index + 1)); }; do :; done
}

# Only the last pod can be taken away. Another is deleted, and the StatefulSet makes it anew.
stop() {
    local index old='' pod=/api/v1/namespaces/$NAMESPACE/pods/$1
    index=$(index_of "$1" "$2")
    if call GET "$pod" 404; then
        old=$(jq .metadata.uid <<<"$reply")
    fi
    until read_scale "$2" && { ((replicas != index + 1)) || write_scale "$index"; }; do :; done
    [[ -n $old ]] || return 0
    # The StatefulSet would leave even the last one alone while a lower one is not ready.
    call DELETE "$pod" 404 || return 0
    while call GET "$pod" 404 && [[ $(jq .metadata.uid <<<"$reply") == "$old" ]]; do
        sleep 0.5
    done
}

list() {
    local index
    read_scale "$1"
    for ((index = 0; index < replicas; index++)); do
        echo "$PREFIX-$1-$index $index"
    done
}

case ${1:-}/$# in
start/[34] | stop/3 | list/2)
    command -v curl >/dev/null || die "curl is missing"
    command -v jq >/dev/null || die "jq is missing"
    find_server
    "$@"
    ;;
*)
    echo "Usage: ${0##*/} start NAME ROLE [TYPE] | stop NAME ROLE | list ROLE" >&2
    exit 2
    ;;
esac
