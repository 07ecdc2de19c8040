"""Measure how groups and lockstep sets spread work, with a 1 ms sleep as the work for each event.

    python3 -m bench.measure.share

The members are threads of seula-bench, each with its own connection. They check that each key's events are handled
once and in order.
"""

import json
import statistics

from bench.demo.programs import Server, Word, scratch_server
from bench.measure.common import parse_arguments, start_bench


def rate(server: Server, runs: int, command: str, *flags: Word) -> float:
    rates = []
    for _ in range(runs):
        rates.append(float(json.loads(start_bench(server, command, "s", *flags).finish().stdout)["events_per_s"]))
        server.seula("stream", "delete", "s").finish()
    return statistics.median(rates)


def main() -> None:
    arguments = parse_arguments(__doc__, offers_memory=True, events_each=1500, runs=3)
    each, runs = arguments.events_each, arguments.runs
    with scratch_server(arguments.build, "--storage", arguments.storage) as (server, _):
        one, eight = (rate(server, runs, "group", "--members", size, "--events", size * each) for size in (1, 8))
        print(f"group of 1: {one:,.0f} events/s\ngroup of 8: {eight:,.0f} events/s, {eight / one:.1f}x", flush=True)
        serial = rate(server, runs, "lockstep", "--members", 32, "--events", each, "--ahead", 1)
        parallel = rate(server, runs, "lockstep", "--members", 32, "--events", 32 * each)
        print(f"one event at a time: {serial:,.0f} events/s\n"
              f"lockstep set of 32: {parallel:,.0f} events/s, {parallel / serial:.1f}x")


if __name__ == "__main__":
    main()
