"""The driver that runs an operator's program."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from fleet import PROMPT, executable, flowing, grow, is_running, pin, shrink, wait_for_nodes
from nodes import new_etcd, node
from support import wait_for

# Its nodes are daemons that keep the script's stdout and stderr.
DAEMONS = """#!/bin/sh
echo "$*" >>calls
case $1 in
start) [ -e "nodes/$2" ] || {
    setsid "$PROGRAM" --name "$2" --role "$3" --listen 127.0.0.1:0 & echo $! >"nodes/$2"
} ;;
stop) [ ! -e "nodes/$2" ] || { kill "$(cat "nodes/$2")"; rm "nodes/$2"; } ;;
list) ls nodes | sed -n "/-$2-/s/.*-\\(.*\\)/& $ORDER/p" ;;
esac
"""


def started():
    return {path.name: int(path.read_text()) for path in Path("nodes").iterdir()}


def calls(verb):
    return [line for line in Path("calls").read_text().splitlines() if line.startswith(verb)]


def kill_daemons(folder):
    for path in folder.iterdir():
        with contextlib.suppress(ProcessLookupError, ValueError):  # The file is empty if its script was killed.
            os.kill(int(path.read_text()), signal.SIGKILL)


@pytest.fixture
def daemons(programs, monkeypatch):
    """The flags that choose that script. Its nodes are killed last, however the test or its servers end."""
    Path("nodes").mkdir()
    programs.callback(kill_daemons, Path("nodes").resolve())
    monkeypatch.setenv("PROGRAM", str(programs.bin / "seulad"))
    monkeypatch.setenv("ORDER", "")
    return ["--driver-script", executable("my $driver; it's", DAEMONS), *PROMPT]


@pytest.mark.parametrize("has_etcd", [False, True], ids=["alone", "etcd"])
def test_nodes_are_adopted_after_a_crash_and_then_retired(programs, data, daemons, has_etcd):
    flags = [*daemons, "--node-timeout", "3s", "--replicas", 1]
    server = node(new_etcd(programs).start(), data, *flags) if has_etcd else programs.serve(data, *flags)
    with flowing(server) as wait_for_progress:
        grow(server)
        before = started()
        server.restart()
        assert set(wait_for_nodes(server, 2, 1)) == set(before)
        wait_for_progress()
        assert started() == before
        shrink(server)
        wait_for(lambda: not any(map(is_running, before.values())))
    assert {line.split()[1] for line in calls("start")} == set(before)
    assert "stop seula-sequencer-0 sequencer" in calls("stop")


def test_the_highest_order_is_retired_first(programs, data, daemons, monkeypatch):
    monkeypatch.setenv("ORDER", r"\1")
    server = programs.serve(data, *daemons, "--surplus", "first-up", "--node-prefix", "shop")
    for size in 2, 3, 2:
        pin(server, matchers=size)
        serving = wait_for_nodes(server, size - 1)
    assert set(serving) == {"shop-matcher-0"}


def serve_with(programs, data, text, *flags):
    return programs.serve(data, "--driver-script", executable("driver", text), "--min-nodes", 2, *flags)


@pytest.mark.parametrize("text, told", [
    ("#!/bin/sh\n[ $1 = list ] && exit\nseq 100000 >&2; printf 'no\\377 quota\\n\\n' >&2; exit 3\n",
     ["start seula-matcher-0` exited with 3: ", "99999 | 100000 | no? quota"]),
    ("#!/bin/sh\necho 'No instances found.'\n", ['list matcher` printed "No instances found."']),
    ("#!/bin/sh\necho 'seula-matcher-0 -1'\n", ['printed "seula-matcher-0 -1"']),
    ("#!/bin/sh\nyes a | head -c 1000000\n", ["printed over 65536 bytes"]),
    ("#!/bin/sh\nkill -PIPE $$\n", ["was ended by signal 13"]),
    ("#!/bin/sh\r\nexit\r\n", ["Unix line ends"]),
], ids=["failure", "prose", "order", "flood", "signal", "crlf"])
def test_what_is_wrong_with_a_script_is_logged(programs, data, text, told):
    server = serve_with(programs, data, text)
    for words in told:
        server.process.wait_for_message(words)


HANGS = "#!/bin/sh\nsleep 600 &\necho $! >>sleepers\necho 'still booting' >&2\nwait\n"


def first_sleeper():
    wait_for(lambda: Path("sleepers").exists() and Path("sleepers").read_text())
    return int(Path("sleepers").read_text().split()[0])


def test_a_script_that_hangs_is_killed_with_its_children(programs, data):
    server = serve_with(programs, data, HANGS, "--driver-timeout", "500ms")
    server.process.wait_for_message("was killed after driver-timeout (0.5s): still booting")
    sleeper = first_sleeper()
    wait_for(lambda: not is_running(sleeper))


def test_a_script_that_hangs_holds_up_neither_events_nor_a_stop(programs, data):
    server = serve_with(programs, data, HANGS, "--driver-timeout", "1h")
    sleeper = first_sleeper()
    with flowing(server):
        assert is_running(sleeper)
    assert server.process.stop() == 0
    wait_for(lambda: not is_running(sleeper))
