"""Measure catch-up: a subscriber with a rare filter reads a stream of ticker events from its start.

    python3 -m bench.measure.catch_up

The clock covers the whole of `seula sub --from start --until-end`, whose output is then checked.
"""

import json
import statistics
import time

from bench.demo import oracle
from bench.demo.programs import ProgramError, scratch_server
from bench.measure.common import ask, expect, lines_of, parse_arguments


def main() -> None:
    arguments = parse_arguments(__doc__, events=50_000, passes=400, runs=3)
    total = arguments.events * arguments.passes
    with scratch_server(arguments.build) as (server, folder):
        server.programs.write_workload("ticker", folder, "--filters", 1, "--events", arguments.events)
        events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
        rare = f"symbol = '{events[0]['symbol']}' AND size = {events[0]['size']}"
        expected = [event for event, matched in zip(events, oracle.matches(events, [rare])) if matched]
        if not expected:
            raise ProgramError(f"no event matches {rare}")
        server.seula("pub", "s", *[folder / "events.jsonl"] * arguments.passes).finish()
        print(f"{total:,} events in {ask(server, 'stream', 'info', 's')['bytes'] / 1e6:,.0f} MB, of which "
              f"{len(expected) * arguments.passes:,} match {rare}", flush=True)
        rates = []
        for number in range(1, arguments.runs + 1):
            started = time.monotonic()
            subscriber = server.seula("sub", "s", rare, "--from", "start", "--until-end").finish()
            rates.append(total / (time.monotonic() - started))
            expect(lines_of(subscriber), expected * arguments.passes, "the deliveries")
            print(f"run {number}: {rates[-1]:,.0f} events/s, deliveries equal SQLite's", flush=True)
        print(f"median: {statistics.median(rates):,.0f} events/s")


if __name__ == "__main__":
    main()
