"""What the end-to-end tests share. Each test runs in a folder of its own, so files go by plain names."""

import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from bench.demo.programs import PATIENCE_S

ROOT = Path(__file__).resolve().parents[2]


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def json_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def numbered(first, end, **more):
    return [{"n": n, **more} for n in range(first, end)]


def received(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def wait_for_lines(process, count):
    process.wait_until(lambda: process.stdout.count(b"\n") >= count, f"{count} lines")


def start_publishing(server, stream, events, *flags):
    with tempfile.TemporaryFile() as file:
        file.write(json_lines(events))
        file.seek(0)
        return server.seula("pub", stream, *flags, stdin=file)


def publish(server, stream, events):
    start_publishing(server, stream, events).finish()


def replay(server, stream, *words):
    """Everything in the stream that the filters among `words` match."""
    return received(server.seula("sub", stream, "--from", "start", "--until-end", *words).finish())


def ask(server, *words):
    return json.loads(server.seula(*words, "--json").finish().stdout)


def info(server, stream):
    return ask(server, "stream", "info", stream)


def settings_of(server):
    return {row["name"]: row["value"] for row in ask(server, "scaling")["settings"]}


def wait_for_stream(server, stream, condition):
    """Asks until the condition holds. Each round starts a process, which paces it."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition(answer := info(server, stream)):
        assert time.monotonic() < deadline, answer


def acknowledged(publisher):
    """The count that pub reports as it ends."""
    return int(re.findall(r"(\d+) events? (?:was |were )?acknowledged", publisher.messages)[-1])


class EndlessPublisher:
    """A pub that is fed {"n": 0}, {"n": 1}... as fast as it takes them, until it ends or is told to finish."""

    def __init__(self, server, stream, *flags, **more):
        self.process = server.seula("pub", stream, *flags, stdin=subprocess.PIPE)
        self.count = 0
        self._enough = threading.Event()
        self._feeder = threading.Thread(target=self._feed, args=(more,), daemon=True)
        self._feeder.start()

    def _feed(self, more):
        with contextlib.suppress(BrokenPipeError), open(self.process.child.stdin.fileno(), "wb", closefd=False) as pipe:
            for first in itertools.takewhile(lambda _: not self._enough.is_set(), itertools.count(0, 100)):
                pipe.write(json_lines(numbered(first, first + 100, **more)))
                self.count = first + 100

    def finish(self, expected=0):
        self._enough.set()
        self._feeder.join()
        self.process.child.stdin.close()
        return self.process.finish(expected)


def wait_for(condition):
    """For what gives no sign when it happens, so that it has to be looked at again and again."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def subscriber_info(server, stream, name):
    return ask(server, "subscriber", "info", stream, name)


def register(server, stream, name, *words):
    """Makes a named subscriber, or changes its filters, and reads nothing."""
    server.seula("sub", stream, "--name", name, "--count", 0, *words).finish()


def resume(server, stream, name, *words):
    """The backlog of a named subscriber."""
    return received(server.seula("sub", stream, "--name", name, "--until-end", *words).finish())


def suspend(process):
    process.child.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.child.pid, os.WSTOPPED)


def wake(process):
    process.child.send_signal(signal.SIGCONT)
    return process


def segments(data, stream):
    return sorted((data / "streams" / stream).glob("*.log"))
