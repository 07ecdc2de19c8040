"""Measure how the time of a restart depends on the size of the log.

    python3 -m bench.measure.restart

The log grows tenfold, twice, with events of 1 kB. At each size the server is killed, and the clock runs from its start
until it has delivered the last event to a named subscriber.
"""

import time

from bench.demo.programs import Server, scratch_server
from bench.measure.common import ask, expect, kill_and_start, lines_of, parse_arguments, start_bench

EVENTS_PER_MEGABYTE = 1000
EVENTS_AT_ONCE = 1_000_000


def grow(server: Server, events: int) -> None:
    for done in range(0, events, EVENTS_AT_ONCE):
        start_bench(server, "flood", "s", "--events", min(EVENTS_AT_ONCE, events - done)).finish()


def main() -> None:
    arguments = parse_arguments(__doc__, megabytes=8000)
    with scratch_server(arguments.build, "--retain-size", "1000GiB") as (server, folder):
        stored = 0
        for part in (100, 10, 1):
            wanted = arguments.megabytes * EVENTS_PER_MEGABYTE // part
            grow(server, wanted - stored)
            stored = wanted + 1
            server.seula("sub", "s", "--name", f"n{part}", "--count", 0).finish()
            (folder / "last.json").write_text(f'{{"part": {part}}}')
            server.seula("pub", "s", folder / "last.json").finish()

            started = kill_and_start(server)
            listening_s = time.monotonic() - started
            subscriber = server.seula("sub", "s", "--name", f"n{part}", "--until-end").finish()
            delivered_s = time.monotonic() - started
            stream = ask(server, "stream", "info", "s")
            expect((lines_of(subscriber), stream["events"]), ([{"part": part}], stored), "the last event and the count")
            print(f"log of {stream['bytes'] / 1e6:,.0f} MB: listening after {listening_s:.3f} s, delivered after "
                  f"{delivered_s:.3f} s", flush=True)


if __name__ == "__main__":
    main()
