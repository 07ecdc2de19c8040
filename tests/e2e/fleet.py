"""What the tests of drivers share."""

import contextlib
from pathlib import Path

from bench.demo.cluster import LOOPBACK
from bench.demo.programs import Server
from nodes import Load, bands, scale, settle, wait_for_answer
from support import ROOT, write

DEPLOY = ROOT / "node" / "deploy"
PROMPT = ["--max-nodes", 3, "--quarantine", "off"]


class Reached(Server):
    """A server as it is to clients that run in a place, or that have keys."""

    def __init__(self, server, place=LOOPBACK, flags=()):
        self.programs, self.process, self.address = server.programs, server.process, server.address
        self.place, self.flags = place, flags

    def seula(self, *words, **options):
        command = [*self.place.prefix, self.programs.bin / "seula", "--server", self.address, *self.flags, *words]
        return self.programs.start(command, **options)


def serve_at(programs, place, *flags, **options):
    command = [*place.prefix, programs.bin / "seulad", "--listen", f"{place.host}:7311", "--http", "off", *flags]
    return Reached(Server(programs, programs.start(command, **options)), place)


def executable(name, text):
    Path(write(name, text)).chmod(0o755)
    return Path(name).resolve()


def named(status):
    return {node["name"]: node for node in status["nodes"] if node.get("name") and node["state"] == "serving"}


def wait_for_nodes(server, matchers, sequencers=0):
    """Until so many named nodes serve. Returns them by name."""
    def is_so(status):
        roles = sorted(role for node in named(status).values() for role in node["roles"])
        return roles == ["matcher"] * matchers + ["sequencer"] * sequencers
    return named(wait_for_answer(server, ["status"], is_so))


def pin(server, **sizes):
    for layer, size in sizes.items():
        server.seula("scale", layer, size).finish()


@contextlib.contextmanager
def flowing(server):
    """Events flow on the stream `s` meanwhile, and afterwards each subscriber must have had them all, in order."""
    filters = bands()
    subscribers = [server.subscribe("s", *filters) for _ in range(3)]
    load = Load(server, "s")

    def wait_for_progress():
        for subscriber in subscribers:
            load.wait_for_progress(subscriber)

    wait_for_progress()
    yield wait_for_progress
    wait_for_progress()
    load.finish(*subscribers)


def grow(server, matchers=2, sequencers=1):
    """Adds so many nodes to the server's own, and waits until each new matcher has had events of `s`."""
    sizes = {"matchers": matchers + 1, "sequencers": sequencers + 1}
    pin(server, **sizes)
    wait_for_nodes(server, matchers, sequencers)
    scale(server, "s", **sizes)
    settle(server, "s", lambda found: all(len(found[layer]) == size for layer, size in sizes.items()))
    return named(wait_for_answer(server, ["status"], lambda status: all(
        node["events"] > 0 for node in named(status).values() if "matcher" in node["roles"])))


def shrink(server):
    pin(server, matchers=1, sequencers=1)
    wait_for_nodes(server, 0)


def proc(pid, *path):
    return Path("/proc", str(pid), *path)


def children(server):
    """Zombies included."""
    pid = server.process.child.pid
    return [int(child) for child in proc(pid, "task", str(pid), "children").read_text().split()]


def is_running(pid):
    try:
        return proc(pid, "stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
