"""What the tests of clusters share."""

import contextlib
import subprocess
import threading
import time
from pathlib import Path

from bench.demo.cluster import Etcd, start_node, wait_for_mesh
from bench.demo.programs import PATIENCE_S, Server
from support import ask, json_lines, received, wait_for_lines, write

QUICK_ELECTIONS = ["--heartbeat-interval", 30, "--election-timeout", 300]


def new_etcd(programs, *flags, **options):
    return Etcd(programs, Path("etcd"), flags=[*QUICK_ELECTIONS, *flags], **options)


def node(etcd, data, *flags):
    """A test's nodes all stop at its end, and the last have nobody to hand their work to."""
    return start_node(etcd, Path(data), "--drain-timeout", "100ms", *flags)


def start_nodes(etcd, names, *flags):
    """Each has the data folder of its name. Returns once they all know each other."""
    nodes = [node(etcd, name, *flags) for name in names]
    wait_for_mesh(nodes)
    return nodes


def folder_of(server):
    command = server.process.command
    return Path(command[command.index("--data") + 1])


class Contacts(Server):
    """Several nodes, as they are to a client that is given them all."""

    def __init__(self, nodes):
        self.programs = nodes[0].programs
        self.address = ",".join(server.address for server in nodes)


def wait_for_answer(server, words, condition):
    """Asks until the condition holds, and returns that answer."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition(answer := ask(server, *words)):
        assert time.monotonic() < deadline, answer
        time.sleep(0.05)
    return answer


def settle(server, stream, condition=lambda _: True, **wanted):
    """Waits until a stream serves, nothing moves, every copy is in sync, and these keys of its info are as wanted."""
    def is_settled(found):
        return (found["state"] == "serving" and not found["moving"]
                and all(copy["state"] in ("leader", "in-sync") for copy in found.get("copies", []))
                and all(found[key] == value for key, value in wanted.items()) and condition(found))
    return wait_for_answer(server, ["stream", "info", stream], is_settled)


def holders(found, role):
    """The addresses of a stream's copies, matchers or sequencers."""
    return {entry["node"] for entry in found[role]}


def at(nodes, address):
    return next(server for server in nodes if server.address == address)


def scale(server, stream, **widths):
    for role, width in widths.items():
        server.seula("scale", role, width, "--stream", stream).finish()


class Load:
    """A publisher of {"n": 0}, {"n": 1}... at a steady rate, with an `x` that is spread evenly over 0 to 999."""

    def __init__(self, server, stream):
        self.process = server.seula("pub", stream, stdin=subprocess.PIPE)
        self.events = []
        self._enough = threading.Event()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def _feed(self):
        with contextlib.suppress(BrokenPipeError, ValueError):
            while not self._enough.wait(0.01):
                batch = scattered(len(self.events), len(self.events) + 20)
                self.events += batch
                self.process.child.stdin.write(json_lines(batch))

    def wait_for_progress(self, subscriber):
        """Until the subscriber, which matches every event, has one that is published after this call."""
        wait_for_lines(subscriber, len(self.events) + 1)

    def finish(self, *subscribers, wants=lambda _: True):
        """Checks that each subscriber has had every event that it wants once, in order. It may be called again."""
        self._enough.set()
        self._feeder.join()
        self.process.child.stdin.close()
        self.process.finish()
        expected = list(filter(wants, self.events))
        for subscriber in subscribers:
            wait_for_lines(subscriber, len(expected))
            assert subscriber.stop() == 0, subscriber.messages
            assert received(subscriber) == expected


def scattered(first, end):
    return [{"n": n, "x": n * 617 % 1000} for n in range(first, end)]


def bands():
    """Options for `sub`: 100 filters that together match all of `scattered`, and that a cut can part."""
    return "--filters", write("bands", "".join(f"x >= {x} AND x < {x + 10}\n" for x in range(0, 1000, 10)))
