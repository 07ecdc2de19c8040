"""What the measurements share. Each starts a server of its own, with its data under $TMPDIR."""

import argparse
import json
import re
import signal
import time
from pathlib import Path
from typing import Any

from bench.demo.programs import DEFAULT_BUILD, Process, ProgramError, Server, Word


def new_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def parse_arguments(description: str | None, offers_memory: bool = False, **sizes: int) -> argparse.Namespace:
    parser = new_parser(description)
    if offers_memory:
        parser.add_argument("--storage", choices=["disk", "memory"], default="disk", help="default: %(default)s")
    return parse_sizes(parser, **sizes)


def parse_sizes(parser: argparse.ArgumentParser, **sizes: int) -> argparse.Namespace:
    """Each of `sizes` becomes a flag that takes a positive number."""
    for name, default in sizes.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default, help="default: %(default)s")
    parser.add_argument("--build", type=Path, default=DEFAULT_BUILD, help="the build folder")
    arguments = parser.parse_args()
    if min(getattr(arguments, name) for name in sizes) < 1:
        parser.error("every number must be 1 or more")
    return arguments


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise ProgramError(f"{what}: {str(found)[:200]}, not {str(wanted)[:200]}")


def ask(server: Server, *words: Word) -> Any:
    return json.loads(server.seula(*words, "--json").finish().stdout)


def lines_of(process: Process) -> list[Any]:
    return [json.loads(line) for line in process.stdout.splitlines()]


def start_bench(server: Server, command: str, stream: str, *flags: Word, **options: Any) -> Process:
    return server.programs.start([server.programs.bin / "seula-bench", command, server.address, stream, *flags],
                                 **options)


def memory_mib(server: Server, field: str = "VmRSS") -> float:
    """The server's resident memory, or with VmHWM the most that it has been."""
    status = Path(f"/proc/{server.process.child.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


def kill_and_start(server: Server) -> float:
    """Returns once the new process listens, with the time.monotonic() at which it was started."""
    server.process.stop(signal.SIGKILL)
    started = time.monotonic()
    server.start_again()
    return started
