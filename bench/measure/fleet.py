"""A cluster on loopback, with its own etcd, for the measurements that need one."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bench.demo.cluster import Etcd, start_node, wait_for_mesh
from bench.demo.programs import PATIENCE_S, Process, ProgramError, Programs, Server, Word
from bench.measure.common import ask

ALL_ROLES = "broker,matcher,sequencer"
LOOK_EVERY_S = 0.1


def wait_until(condition: Callable[[], object], what: str) -> None:
    give_up = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > give_up:
            raise ProgramError(f"waited in vain for {what}")
        time.sleep(LOOK_EVERY_S)


class Fleet:
    """One node for each of `roles`. The first must be a broker."""

    def __init__(self, programs: Programs, folder: Path, roles: Sequence[str], *flags: Word) -> None:
        etcd = Etcd(programs, folder).start()
        self.nodes = [start_node(etcd, folder / f"node-{number}", "--role", role, *flags)
                      for number, role in enumerate(roles)]
        self.brokers = [node for node, role in zip(self.nodes, roles) if "broker" in role]
        self._programs = programs
        self._shown: dict[Process, int] = {}
        wait_for_mesh(self.brokers)
        self.wait_for_nodes()

    def at(self, address: str) -> Server:
        return next(node for node in self.nodes if node.address == address)

    def contact(self) -> Server:
        return next(broker for broker in self.brokers if not broker.process.has_ended)

    def ask(self, *words: Word) -> Any:
        return ask(self.contact(), *words)

    def wait_for_nodes(self) -> None:
        def serving() -> int:
            return sum(node["state"] == "serving" for node in self.ask("node", "list")["nodes"])

        wait_until(lambda: serving() == len(self.nodes), "every node to serve")

    def show_news(self) -> None:
        """Prints what each node has said since the last call, to stderr."""
        for process in self._programs.started:
            if "--listen" in process.command:
                address = process.command[process.command.index("--listen") + 1]
                lines = process.messages.splitlines()
                for line in lines[self._shown.get(process, 0):]:
                    print(f"  {address}  {line}", file=sys.stderr)
                self._shown[process] = len(lines)
