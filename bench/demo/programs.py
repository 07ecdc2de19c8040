"""Runs seulad and seula as child processes, for the demo, the rate benchmark and the end-to-end tests."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

DEFAULT_BUILD = Path(__file__).resolve().parents[2] / "build"
PATIENCE_S = 120.0
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

Word = str | int | Path
WORKLOADS = ("ranges", "skewed", "ticker", "rules", "longtail", "sparse")


class ProgramError(Exception):
    """A program failed, or did not do what was waited for."""


class Process:
    """A child whose output is collected as it comes, so that it never blocks and can be waited for."""

    def __init__(self, command: Sequence[Word], variables: Mapping[str, str] | None = None, **options: Any) -> None:
        """`options` are Popen's. The caller's own SEULA_* variables are not passed on."""
        self.command = [str(word) for word in command]
        self.stdout = bytearray()
        self.stderr = bytearray()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SEULA_")}
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        self.child = subprocess.Popen(self.command, env=environment | dict(variables or {}), bufsize=0, **options)
        self._changed = threading.Condition()
        pipes = [(self.child.stdout, self.stdout), (self.child.stderr, self.stderr)]
        self._open_pipes = sum(pipe is not None for pipe, _ in pipes)
        for pipe, collected in pipes:
            if pipe is not None:
                threading.Thread(target=self._collect, args=(pipe, collected), daemon=True).start()

    def _collect(self, pipe: IO[bytes], collected: bytearray) -> None:
        with pipe:
            while chunk := pipe.read(1 << 16):
                with self._changed:
                    collected += chunk
                    self._changed.notify_all()
        with self._changed:
            self._open_pipes -= 1
            self._changed.notify_all()

    @property
    def messages(self) -> str:
        return self.stderr.decode(errors="replace")

    @property
    def has_ended(self) -> bool:
        """Whether its output has."""
        return self._open_pipes == 0

    def failure(self, problem: str) -> ProgramError:
        return ProgramError(f"{' '.join(self.command)[:300]}: {problem}\n{self.messages}")

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Waits for a condition on the output. Fails at once if the output ends without it."""
        with self._changed:
            self._changed.wait_for(lambda: condition() or self.has_ended, PATIENCE_S)
            if not condition():
                raise self.failure(f"waited in vain for {what}")

    def wait_for_message(self, text: str) -> None:
        self.wait_until(lambda: text in self.messages, repr(text))

    def wait(self) -> int:
        """Waits for the exit and for all of the output."""
        self.wait_until(lambda: self.has_ended, "its exit")
        return self.child.wait(PATIENCE_S)

    def finish(self, expected: int = 0) -> "Process":
        if (code := self.wait()) != expected:
            raise self.failure(f"exit code {code}, not {expected}")
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.child.send_signal(how)
        return self.wait()

    def close(self) -> None:
        self.child.kill()
        self.child.wait()
        if self.child.stdin is not None:
            self.child.stdin.close()


class Programs(contextlib.ExitStack):
    """Starts the programs of one build folder, and ends those that still run when it closes."""

    def __init__(self, build: Path) -> None:
        super().__init__()
        self.bin = build.resolve() / "bin"
        self.started: list[Process] = []

    def start(self, command: Sequence[Word], **options: Any) -> Process:
        process = Process(command, **options)
        self.started.append(process)
        self.callback(process.close)
        return process

    def seula(self, *words: Word, **options: Any) -> Process:
        return self.start([self.bin / "seula", *words], **options)

    def seulad(self, *words: Word, **options: Any) -> Process:
        return self.start([self.bin / "seulad", *words], **options)

    def write_workload(self, name: str, folder: Path, *flags: Word) -> Path:
        self.start([self.bin / "seula-bench", "workload", name, folder, *flags]).finish()
        return folder

    def serve(self, data: Path, *flags: Word, **options: Any) -> "Server":
        """Starts a server on a free loopback port."""
        return Server(self, self.seulad("--listen", "127.0.0.1:0", "--http", "off", "--data", data, *flags, **options))


class Server:
    """A seulad that is ready, and the way to run commands against it."""

    def __init__(self, programs: Programs, process: Process) -> None:
        self.programs = programs
        self.process = process
        ready = re.compile(r"listening on (\S+:\d+)\D")
        process.wait_until(lambda: ready.search(process.messages), "it to listen")
        self.address: str = ready.findall(process.messages)[0]

    def start_again(self) -> None:
        """Puts a new process, with the same settings and address, in the place of one that has ended."""
        command = self.process.command
        if command[-2:] != ["--listen", self.address]:
            command = [*command, "--listen", self.address]
        self.process = Server(self.programs, self.programs.start(command)).process

    def restart(self, how: signal.Signals = signal.SIGKILL) -> None:
        if (code := self.process.stop(how)) != (-how if how == signal.SIGKILL else 0):
            raise self.process.failure(f"exit code {code}")
        self.start_again()

    def seula(self, *words: Word, **options: Any) -> Process:
        return self.programs.seula("--server", self.address, *words, **options)

    def subscribe(self, stream: str, *words: Word, **options: Any) -> Process:
        """Returns once the filters are live."""
        process = self.seula("sub", stream, *words, **options)
        process.wait_for_message("subscribed")
        return process


def leave(number: int, _: object) -> None:
    """Unwinds the script. A second Ctrl-C must not cut the cleaning up short."""
    for ending in ENDING_SIGNALS:
        signal.signal(ending, signal.SIG_IGN)
    sys.exit(128 + number)


@contextlib.contextmanager
def scratch_programs(build: Path) -> Iterator[tuple[Programs, Path]]:
    """For a script: programs and a scratch folder, which are gone afterwards, also after Ctrl-C or a failure."""
    for ending in ENDING_SIGNALS:
        signal.signal(ending, leave)
    try:
        with tempfile.TemporaryDirectory(prefix="seula-") as folder, Programs(build) as programs:
            yield programs, Path(folder)
    except (ProgramError, OSError) as error:
        sys.exit(str(error))


@contextlib.contextmanager
def scratch_server(build: Path, *flags: Word) -> Iterator[tuple[Server, Path]]:
    """The same, with one server."""
    with scratch_programs(build) as (programs, folder):
        yield programs.serve(folder / "data", *flags), folder
