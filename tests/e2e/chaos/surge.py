"""Load of a chosen shape for rate-capped nodes, from clients that note a history."""

import contextlib
import re
import secrets
import signal
import time
from pathlib import Path

from chaos.history import SERVER
from chaos.terms import SETTINGS, note_terms
from chaos.workload import Client
from nodes import wait_for_answer

STREAM = "surge"
MAX_RATE = 200
BASE_RATE = 160

# A sequencer's work is the events that match, and only many subscribers can be spread over several.
FILTERS = {"matchers": ["v = 1 AND k = 0", "v = 2 AND k <> 1"],
           "sequencers": [f"v = {v} AND k = {k}" for v in range(10) for k in range(3)]}


class Fleet:
    """The nodes that a driver starts, told from all other processes by their names."""

    def __init__(self):
        self.prefix = f"test{secrets.token_hex(4)}"
        self.flags = [*SETTINGS, "--driver", "process", "--max-rate", MAX_RATE, "--node-prefix", self.prefix]

    def processes(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                found += re.findall(rf"{self.prefix}-\w+-\d+", path.read_text(errors="replace"))[:1]
        return found


class Surge:
    def __init__(self, programs, server, history, layer):
        self.programs = programs
        self.server = server
        self.history = history
        self.layer = layer
        self.publishers = []
        self._count = 0
        note_terms(history)
        history.note(SERVER, "term", "recovery-ms", 30_000)
        self.subscribers = [self._start("subscriber", "where", text) for text in FILTERS[layer]]
        assert all(subscriber.reaches(0) for subscriber in self.subscribers)

    def _start(self, *words, label=None, stream=STREAM):
        self._count += 1
        label = label or f"{words[0]}.{self._count}"
        command = [self.programs.bin / "history-client", self.history.path, label, self.server.address, stream]
        return Client(label, self.programs.start([*command, *words]))

    def rise(self, rate):
        self.history.note_fault(SERVER, "stall")
        self.publishers.append(self._start("publisher", rate))

    def fall(self):
        self.history.note_fault(SERVER, "stall")
        assert self.publishers.pop().process.stop() == 0

    def flow_for(self, seconds):
        base = self.publishers[0]
        assert base.reaches(max(base.progress, 0) + seconds * BASE_RATE)

    def wait_for_width(self, width):
        """Returns how long it took for the stream to be at work on so many nodes."""
        began = time.monotonic()
        wait_for_answer(self.server, ["stream", "info", STREAM],
                        lambda found: len(found.get(self.layer, [])) >= width and not found["moving"])
        return time.monotonic() - began

    def wait_for_delivery(self):
        """Until every subscriber has passed all that is in the stream now."""
        end = wait_for_answer(self.server, ["stream", "info", STREAM], lambda found: "end" in found)["end"]
        assert all(subscriber.reaches(end - 1) for subscriber in self.subscribers)

    def finish(self):
        """Has the history checked, and returns the seconds that each delivery took."""
        while self.publishers:
            self.fall()
        self.wait_for_delivery()
        self.history.note(SERVER, "finish")
        for duty, stream in ("audit", STREAM), ("dead", f"{STREAM}.dead"):
            self._start("subscriber", "from=start", duty, "where", "i >= 0", label=duty, stream=stream).process.finish()
        for subscriber in self.subscribers:
            assert subscriber.process.stop(signal.SIGTERM) == 0
        self.programs.start([self.programs.bin / "history-check", self.history.path]).finish()
        text = self.history.path.read_text()
        published = {event: int(ms) for ms, event in re.findall(r"^(\d+) \S+ publish (\S+)$", text, re.M)}
        return sorted((int(ms) - published[event]) / 1000
                      for ms, event in re.findall(r"^(\d+) subscriber\S+ got .* (\S+)$", text, re.M))
