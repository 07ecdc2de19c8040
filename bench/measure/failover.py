"""Measure how long delivery pauses when a node is killed, and when work is moved on purpose.

    python3 -m bench.measure.failover [--only TEXT]

`seula-bench steady` publishes throughout. Its subscribers share the filters of the `ranges` workload, and each checks
that it gets every event once and in order. A figure is the longest time between two events at any subscriber, from
just before the disturbance until the stream has settled. A node that was stopped is then started again, and the pause
that its return causes is given too.

SIGSTOP stands for a machine that goes silent. One cluster has three nodes with all roles. The other has
four brokers, three matchers and three sequencers.
"""

import json
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.demo.programs import Programs, Server, Word, scratch_programs
from bench.measure.common import new_parser, parse_sizes
from bench.measure.fleet import ALL_ROLES, Fleet, wait_until

STREAM = "s"
REPLICAS = 3
SCALED_ROLES = ("matchers", "sequencers")
AFTERMATH_S = 1.0
RETURN_S = 3.0  # A node that has just come is given no work at first.


class Trial:
    """A cluster with a steady flow through it."""

    def __init__(self, programs: Programs, folder: Path, roles: list[str], workload: Path, flags: list[Word]) -> None:
        self.fleet = Fleet(programs, folder, roles)
        self.fleet.ask("stream", "create", STREAM)
        self.flow = programs.start(
            [programs.bin / "seula-bench", "steady", workload, self.fleet.contact().address, STREAM, *flags],
            stdin=subprocess.PIPE)
        self.pause_ms()
        self.settle(RETURN_S)

    def pause_ms(self) -> float:
        """The longest since the last call."""
        assert self.flow.child.stdin is not None
        answers = self.flow.stdout.count(b"\n")
        if not self.flow.has_ended:
            self.flow.child.stdin.write(b"\n")
        self.flow.wait_until(lambda: self.flow.stdout.count(b"\n") > answers, "delivery")
        return float(json.loads(self.flow.stdout.splitlines()[-1])["longest_pause_ms"])

    def finish(self) -> None:
        assert self.flow.child.stdin is not None
        self.flow.child.stdin.close()
        self.flow.finish()

    def stream(self) -> Any:
        return self.fleet.ask("stream", "info", STREAM)

    def settle(self, least_s: float, in_sync: int = REPLICAS) -> None:
        def is_settled() -> bool:
            stream = self.stream()
            return stream["state"] == "serving" and not stream["moving"] and stream["in_sync"] >= in_sync

        time.sleep(least_s)
        wait_until(is_settled, "the stream to settle")

    def holder(self, duty: str) -> Server:
        stream = self.stream()
        holders = {"leader": [stream["leader"]],
                   "follower": [copy["node"] for copy in stream["copies"] if copy["state"] == "in-sync"],
                   "matcher": [matcher["node"] for matcher in stream["matchers"]],
                   "sequencer": [sequencer["node"] for sequencer in stream["sequencers"]]}
        return self.fleet.at(holders[duty][0])

    def scale(self, role: str, count: int) -> None:
        self.fleet.ask("scale", role, count, "--stream", STREAM)
        self.settle(AFTERMATH_S)

    def measure_rest(self) -> dict[str, float]:
        self.pause_ms()
        self.settle(RETURN_S)
        return {"pause_ms": self.pause_ms()}

    def measure_scale(self, role: str, before: int, after: int) -> dict[str, float]:
        self.scale(role, before)
        self.pause_ms()
        self.scale(role, after)
        pause_ms = self.pause_ms()
        self.scale(role, 1)
        return {"pause_ms": pause_ms}

    def measure_loss(self, how: str, duty: str) -> dict[str, float]:
        node = self.holder(duty)
        self.pause_ms()
        silent_ms = 0.0
        if how == "drain":
            self.fleet.contact().seula("node", "drain", node.address).finish()
        elif how == "SIGSTOP":
            node.process.child.send_signal(signal.SIGSTOP)
            time.sleep(AFTERMATH_S)
            silent_ms = self.pause_ms()
            node.process.stop(signal.SIGKILL)
        else:
            node.process.stop(signal.Signals[how])
        self.settle(AFTERMATH_S, REPLICAS - 1)
        pause_ms = max(self.pause_ms(), silent_ms)
        node.process.stop()
        node.start_again()
        self.fleet.wait_for_nodes()
        self.settle(RETURN_S)
        return {"pause_ms": pause_ms, "return_ms": self.pause_ms()}

    def measure_triple_loss(self, how: str) -> dict[str, float]:
        """On three nodes that all match and sequence, the leader has a part in everything."""
        for role in SCALED_ROLES:
            self.scale(role, 3)
        figures = self.measure_loss(how, "leader")
        for role in SCALED_ROLES:
            self.scale(role, 1)
        return figures


Case = tuple[str, Callable[[Trial], dict[str, float]]]


def losses(ways: list[str], duties: list[str]) -> Iterator[Case]:
    for how in ways:
        for duty in duties:
            yield f"{how} {duty}", partial(Trial.measure_loss, how=how, duty=duty)


def triple_losses(ways: list[str]) -> Iterator[Case]:
    for how in ways:
        yield f"{how} all duties", partial(Trial.measure_triple_loss, how=how)


def scalings() -> Iterator[Case]:
    for role in SCALED_ROLES:
        for before, after in ((1, 3), (3, 2)):
            yield f"scale {role} {before} to {after}", partial(Trial.measure_scale, role=role, before=before,
                                                               after=after)


DUTIES = ["leader", "follower", "matcher", "sequencer"]
SIGNALS = ["SIGKILL", "SIGSTOP", "SIGTERM"]
REST: Case = ("undisturbed", Trial.measure_rest)
CLUSTERS: dict[str, tuple[list[str], list[Case]]] = {
    "three nodes": ([ALL_ROLES] * 3, [REST, *losses(SIGNALS, DUTIES), *triple_losses(SIGNALS)]),
    "separate roles": (["broker"] * 4 + ["matcher"] * 3 + ["sequencer"] * 3,
                       [REST, *losses([*SIGNALS, "drain"], DUTIES), *scalings()]),
}


def show(name: str, runs: list[dict[str, float]], as_json: bool) -> None:
    figures = {key: [run[key] for run in runs] for key in runs[0]}
    load = os.getloadavg()[0]
    if as_json:
        print(json.dumps({"case": name, **figures, "load": round(load, 1)}), flush=True)
        return
    spans = [f"{key.removesuffix('_ms')} {statistics.median(values):5.0f} ms, at worst {max(values):5.0f}"
             for key, values in figures.items()]
    print(f"{name:42}{';  '.join(spans)}  (load {load:.1f})", flush=True)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--only", action="append", metavar="TEXT", help="run the cases whose names contain this")
    parser.add_argument("--json", action="store_true", help="one line for each case")
    parser.add_argument("--verbose", action="store_true", help="show what the nodes say")
    arguments = parse_sizes(parser, filters=100_000, subscribers=10, rate=500, runs=3)
    chosen = {cluster: [(f"{cluster}: {name}", measure) for name, measure in cases
                        if any(text in f"{cluster}: {name}" for text in arguments.only or [""])]
              for cluster, (_, cases) in CLUSTERS.items()}
    if not any(chosen.values()):
        parser.error('--only fits no case; they have names such as "three nodes: SIGKILL leader"')

    for cluster in filter(chosen.get, chosen):
        with scratch_programs(arguments.build) as (programs, folder):
            workload = programs.write_workload("ranges", folder / "ranges", "--filters", arguments.filters)
            trial = Trial(programs, folder, CLUSTERS[cluster][0], workload,
                          ["--rate", arguments.rate, "--subscribers", arguments.subscribers])
            for name, measure in chosen[cluster]:
                show(name, [measure(trial) for _ in range(arguments.runs)], arguments.json)
                if arguments.verbose:
                    trial.fleet.show_news()
            trial.finish()


if __name__ == "__main__":
    main()
