"""Bash completion, in a real bash."""

import re

from fleet import DEPLOY
from support import numbered, publish, write

DRIVER = """
source "$1"
for line in "${@:2}"; do
    IFS='|' read -ra COMP_WORDS <<<"$line|"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _seula
    echo "${COMPREPLY[*]}"
done
"""


def check(programs, expected):
    """Each line is cut into words as bash would cut it, with the cursor at its end."""
    lines = [re.sub(r"([:=])(?=.)", r"|\1|", line).replace(" ", "|") for line in expected]
    bash = programs.start(["bash", "-c", DRIVER, "bash", DEPLOY / "completion.sh", *lines],
                          variables={"PATH": f"{programs.bin}:/usr/bin:/bin", "ASAN_OPTIONS": "detect_leaks=0"})
    bash.finish()
    assert bash.messages == ""
    assert dict(zip(expected, bash.stdout.decode().splitlines())) == expected


def test_commands_options_and_values(programs):
    write("quakes.csv", "")
    check(programs, {
        "seula su": "sub subscriber",
        "seula stream ": "create delete info list set",
        "seula --connect-timeout 1s scaling h": "history",
        "seula sub s --until": "--until-end",
        "seula pub s --until": "",
        "seula sub s --meta --format ": "jsonl csv",
        "seula pub s --format=js": "jsonl json",
        "seula stream create s --storage ": "disk memory",
        "seula scale matchers ": "auto",
        "seula pub s qu": "quakes.csv",
        "seula pub s a.csv b.csv c.csv qu": "quakes.csv",
        "seula pub s 'qu": "quakes.csv",
        "seula sub s qu": "",
        "seulad --che": "--check",
        "seulad --insecure --config qu": "quakes.csv",
        "seulad --listen 127.0.0.1:7311 --log-level ": "info warning error",
        "seulad --driver ": "thread process script none",
        "seulad --role s": "sequencer",
        "seula-bench el": "elastic",
        "seula-bench match --k": "--kernel",
        "seula-bench elastic --trace qu": "quakes.csv",
        "seula-bench elastic --quarantined ": "serve idle",
    })


def test_streams_come_from_the_server_that_is_named(programs, server):
    for stream in "orders", "quakes":
        publish(server, stream, numbered(0, 1))
    check(programs, {f"seula --server {server.address} sub ": "orders quakes",
                     f"seula stream info --server={server.address} q": "quakes"})
