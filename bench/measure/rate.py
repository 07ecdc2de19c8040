"""Measure the end-to-end rate: seula pub, a server that syncs to disk, and one seula sub that holds every filter.

    python3 -m bench.measure.rate [WORKLOAD]

A run publishes --events distinct events --passes times.
The clock runs from the start of pub until every event is acknowledged and every match is written. What sub wrote is
then compared with SQLite's answer. The data goes under $TMPDIR, so point that at the disk that you mean to measure.
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from bench.demo import oracle
from bench.demo.programs import WORKLOADS, ProgramError, Programs, Server, scratch_server
from bench.measure.common import new_parser, parse_sizes


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__)
    parser.add_argument("workload", nargs="?", default="ticker", choices=WORKLOADS)
    return parse_sizes(parser, filters=100_000, events=50_000, passes=40, runs=3)


def write_workload(programs: Programs, folder: Path, arguments: argparse.Namespace) -> list[oracle.Event]:
    """Writes filters.txt and events.jsonl, and returns the events that one pass should deliver."""
    sizes = ["--filters", arguments.filters, "--events", arguments.events]
    programs.write_workload(arguments.workload, folder, *sizes)
    events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    filters = (folder / "filters.txt").read_text().splitlines()
    return [event for event, matched in zip(events, oracle.matches(events, filters)) if matched]


def check_deliveries(path: Path, expected: list[oracle.Event], passes: int) -> None:
    lines = path.read_bytes().splitlines()
    first_pass = lines[:len(expected)]
    if lines != first_pass * passes or [json.loads(line) for line in first_pass] != expected:
        raise ProgramError(f"the {len(lines):,} deliveries are not the {len(expected) * passes:,} that SQLite expects")


def run(server: Server, folder: Path, expected: list[oracle.Event], passes: int) -> float:
    """Returns the seconds taken."""
    with open(folder / "deliveries.jsonl", "wb") as deliveries:
        count = len(expected) * passes
        subscriber = server.subscribe("rate", "--filters", folder / "filters.txt", "--count", count, stdout=deliveries)
    started = time.monotonic()
    server.seula("pub", "rate", *[folder / "events.jsonl"] * passes).finish()
    subscriber.finish()
    seconds = time.monotonic() - started
    check_deliveries(folder / "deliveries.jsonl", expected, passes)
    server.seula("stream", "delete", "rate").finish()
    return seconds


def main() -> None:
    arguments = parse_arguments()
    total = arguments.events * arguments.passes
    with scratch_server(arguments.build) as (server, folder):
        expected = write_workload(server.programs, folder, arguments)
        if not expected:
            raise ProgramError("no event matches; use more filters or more events")
        print(f"{arguments.workload}: {arguments.filters:,} filters, {total:,} events, "
              f"{len(expected) * arguments.passes:,} deliveries", flush=True)
        rates = []
        for number in range(1, arguments.runs + 1):
            seconds = run(server, folder, expected, arguments.passes)
            rates.append(total / seconds)
            print(f"run {number}: {seconds:.2f} s, {rates[-1]:,.0f} events/s, deliveries equal SQLite's", flush=True)
        print(f"median: {statistics.median(rates):,.0f} events/s")


if __name__ == "__main__":
    main()
