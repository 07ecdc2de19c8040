"""The drivers whose nodes are the server's own, threads and child processes, and the settings of scaling."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from bench.demo.programs import Server
from fleet import PROMPT, Reached, children, flowing, grow, is_running, pin, proc, shrink, wait_for_nodes
from nodes import new_etcd, node, wait_for_answer
from support import ask, wait_for, write

LOOPBACK = ["--listen", "127.0.0.1:0", "--http", "off"]
PROCESS = ["--driver", "process", *PROMPT]


def read_all(paths, read):
    """Of those that are still there."""
    found = []
    for path in paths:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found.append(read(path))
    return found


def node_threads(server):
    names = read_all(proc(server.process.child.pid, "task").glob("*/comm"), Path.read_text)
    return [name for name in names if name.startswith("thread-")]


def descriptors(pid):
    return read_all(proc(pid, "fd").iterdir(), os.readlink)


def ports(pid):
    rows = [line.split() for line in proc(pid, "net", "tcp").read_text().splitlines()[1:]]
    sockets = descriptors(pid)
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


def loops(server):
    return descriptors(server.process.child.pid).count("anon_inode:[eventpoll]")


@pytest.mark.parametrize("driver, count_nodes", [("thread", node_threads), ("process", children)])
@pytest.mark.parametrize("has_keys", [False, True], ids=["open", "keys"])
def test_growing_and_shrinking_loses_no_event_and_leaves_nothing(programs, data, driver, count_nodes, has_keys):
    programs.seula("keygen", "node").finish()
    server = Reached(programs.serve(data, "--driver", driver, *PROMPT, *["--node-key", "node.key"] * has_keys),
                     flags=["--client-key", "node.key", "--server-key", "node.pub"] * has_keys)
    usual_loops = loops(server)
    with flowing(server) as wait_for_progress:
        assert set(grow(server)) == {"seula-matcher-0", "seula-matcher-1", "seula-sequencer-0"}
        assert len(count_nodes(server)) == 3 and len(ports(server.process.child.pid)) == 1
        wait_for_progress()
        shrink(server)
        wait_for(lambda: not count_nodes(server) and loops(server) == usual_loops)


@pytest.mark.parametrize("driver", ["thread", "process"])
def test_a_pinned_size_comes_back_after_a_crash(programs, data, driver):
    server = programs.serve(data, "--driver", driver, *PROMPT)
    with flowing(server):
        grow(server)
        old = children(server)
        for pid in old[:1]:
            os.kill(pid, signal.SIGSTOP)  # So that it cannot leave by itself.
        server.restart()
        wait_for(lambda: not any(map(is_running, old)))
        wait_for_nodes(server, 2, 1)
    new = children(server)
    assert server.process.stop() == 0
    assert "drain-timeout" not in server.process.messages
    assert not any(proc(pid).exists() for pid in new)


def test_a_child_that_is_killed_is_replaced(programs, data):
    server = programs.serve(data, *PROCESS)
    with flowing(server):
        grow(server)
        wait_for_answer(server, ["scaling"], lambda found: all(one["state"] == "serving" for one in found["nodes"]))
        victim = children(server)[0]
        os.kill(victim, signal.SIGKILL)
        server.process.wait_for_message("was ended by signal 9")
        wait_for(lambda: len(children(server)) == 3 and victim not in children(server))
        wait_for_nodes(server, 2, 1)


def test_a_child_inherits_limits_and_nothing_that_is_the_parents_own(programs):
    config = write("seulad.conf", "max-rate = 12345\ndriver = process\nmin-nodes = 2\nlisten = 127.0.0.1:0\n")
    with open("stray", "w") as stray:
        server = Server(programs, programs.seulad("--node-timeout", "2s", pass_fds=[stray.fileno()], variables={
            "SEULA_CONFIG": config, "SEULA_NAME": "head", "SEULA_HTTP": "off", "SEULA_MAX_EVENT_SIZE": "2MiB"}))
    server.process.wait_for_message("seulad[seula-matcher-0]: version")
    server.process.wait_for_message("seulad[seula-sequencer-0]: version")
    assert "seulad[head]: version" in server.process.messages
    assert len(children(server)) == 2
    for pid in children(server):
        variables = dict(pair.split("=", 1) for pair in proc(pid, "environ").read_text().split("\0") if pair)
        assert variables.items() >= {"SEULA_MAX_RATE": "12345", "SEULA_NODE_TIMEOUT": "2000ms",
                                     "SEULA_MAX_EVENT_SIZE": str(2 << 20), "SEULA_JOIN": server.address}.items()
        assert not variables.keys() & {"SEULA_CONFIG", "SEULA_NAME", "SEULA_DRIVER", "SEULA_MIN_NODES"}
        assert not [path for path in descriptors(pid) if path.startswith(os.getcwd())]
        assert proc(pid, "comm").read_text() == "seulad\n"


def test_ctrl_c_reaches_children_after_the_parent_and_a_stuck_one_is_killed(programs, data):
    server = programs.serve(data, *PROCESS, "--min-nodes", 2, "--drain-timeout", "100ms", start_new_session=True)
    wait_for_nodes(server, 1, 1)
    stuck, _ = children(server)
    os.kill(stuck, signal.SIGSTOP)
    os.killpg(server.process.child.pid, signal.SIGINT)
    before, after = server.process.finish().messages.split("seulad: stopped")
    assert "]: stopping" not in before and "]: stopped" in after and "was ended by signal 9" in after


def test_children_join_through_etcd(programs):
    server = node(new_etcd(programs).start(), "a", *PROCESS, "--replicas", 1)
    with flowing(server):
        grow(server)
        assert not (Path("a") / "scaling").exists()
        shrink(server)
        wait_for(lambda: not children(server))


def test_a_node_that_joined_by_hand_ends_with_its_parent(programs, data):
    server = programs.serve(data, "--driver", "none")
    helper = programs.seulad(*LOOPBACK, "--join", server.address, "--role", "matcher", "--name", "spare",
                             "--node-timeout", "100ms")
    assert set(wait_for_nodes(server, 1)) == {"spare"}
    server.process.stop(signal.SIGKILL)
    assert f"{server.address} is gone" in helper.finish(1).messages


def test_a_node_with_threads_cannot_be_joined(programs, server):
    helper = programs.seulad(*LOOPBACK, "--join", server.address, "--role", "matcher", "--node-timeout", "100ms")
    assert "a --driver other than thread" in helper.finish(1).messages
    assert len(ask(server, "status")["nodes"]) == 1


def driver_and_limit(server):
    found = ask(server, "scaling")
    return found["driver"], next(row["value"] for row in found["settings"] if row["name"] == "max-nodes")


def test_threads_are_the_default_and_go_up_to_the_usable_cores(programs, data):
    core = min(os.sched_getaffinity(0))
    server = Server(programs, programs.start(["taskset", "-c", core, programs.bin / "seulad", *LOOPBACK]))
    assert driver_and_limit(server) == ("thread", "1")
    assert driver_and_limit(programs.serve(data, "--driver", "process")) == ("process", "32")


@pytest.mark.parametrize("harm", [lambda old: old[:-1], lambda old: old[:13] + b"\xff" + old[14:], lambda _: b""])
def test_a_damaged_record_is_named(programs, data, harm):
    server = programs.serve(data, *PROMPT)
    pin(server, matchers=2)
    wait_for_nodes(server, 1)
    assert server.process.stop() == 0
    record = data / "scaling"
    record.write_bytes(harm(record.read_bytes()))
    assert f"'scaling' is damaged. Removing {record}" in programs.start(server.process.command).finish(1).messages
    record.unlink()
    server.start_again()


@pytest.mark.parametrize("flags, named", [
    (["--driver", "ssh"], "--driver-script"),
    (["--driver", "script"], "needs --driver-script"),
    (["--driver-script", "absent.sh"], "absent.sh"),
    (["--driver-script", "plain.txt"], "chmod +x"),
    (["--driver-script", "."], "not an executable file"),
    (["--driver", "process", "--driver-script", "/bin/true"], "runs no script"),
    (["--driver", "thread", "--etcd", "127.0.0.1:1"], "use --driver process"),
    (["--driver-script", "/bin/true", "--advertise", "0.0.0.0:7311"], "give --advertise"),
    (["--join", "127.0.0.1:1"], "give --role matcher"),
    (["--join", "127.0.0.1:1", "--role", "matcher", "--etcd", "127.0.0.1:1"], "has no etcd"),
    (["--name", "a b"], "--name"),
    (["--max-rate", "fast"], "--max-rate"),
    (["--min-nodes", 5, "--max-nodes", 2], "min-nodes"),
    (["--policy", "guess"], "guess"),
    (["--config", "plain.txt"], "plain.txt:1: surplus: 'any' is not one of"),
])
def test_a_wrong_setting_of_scaling_is_named(programs, flags, named):
    write("plain.txt", "surplus = any\n")
    assert named in programs.seulad(*LOOPBACK, *flags).finish(2).messages
