"""Measure a restart with many stored subscriptions, held by named subscribers that are away.

    python3 -m bench.measure.stored

Each filter is `user_id = N AND amount > M`. After kill -9, the clock runs until the server listens, and until a new
event has reached the subscriber that wants it. Then an event for each of the other subscribers is checked too.
"""

import json
import time
from pathlib import Path

from bench.demo.programs import Server, scratch_server
from bench.measure.common import ask, expect, kill_and_start, lines_of, memory_mib, parse_arguments


def store(server: Server, folder: Path, subscribers: int, each: int) -> None:
    for number in range(subscribers):
        users = range(number * each, (number + 1) * each)
        (folder / "filters.txt").write_text("".join(f"user_id = {user} AND amount > {user % 997}\n" for user in users))
        server.seula("sub", "s", "--name", f"n{number}", "--filters", folder / "filters.txt", "--count", 0).finish()


def check_matching(server: Server, folder: Path, numbers: range, each: int) -> None:
    """Each subscriber gets an event for one of its filters, and not the near miss before it."""
    users = {number: number * each + number * 31 % each for number in numbers}
    events = [{"user_id": user, "amount": user % 997 + more} for user in users.values() for more in (0, 1)]
    (folder / "events.json").write_text(json.dumps(events))
    subscriber = server.subscribe("s", "--name", f"n{numbers[0]}", "--meta", "--count", 1)
    server.seula("pub", "s", folder / "events.json").finish()
    for number, event in zip(numbers, events[1::2]):
        if number != numbers[0]:
            subscriber = server.seula("sub", "s", "--name", f"n{number}", "--meta", "--until-end")
        expect([(line["matched"], line["event"]) for line in lines_of(subscriber.finish())],
               [([users[number] % each], event)], f"what n{number} got")


def main() -> None:
    arguments = parse_arguments(__doc__, subscribers=1000, filters_each=1000)
    subscribers, each = arguments.subscribers, arguments.filters_each
    with scratch_server(arguments.build) as (server, folder):
        started = time.monotonic()
        store(server, folder, subscribers, each)
        print(f"{subscribers * each:,} subscriptions of {subscribers:,} subscribers stored in "
              f"{time.monotonic() - started:.1f} s, server {memory_mib(server):.0f} MiB", flush=True)

        started = kill_and_start(server)
        print(f"listening after {time.monotonic() - started:.2f} s", flush=True)
        check_matching(server, folder, range(subscribers - 1, subscribers), each)
        print(f"a new event delivered after {time.monotonic() - started:.2f} s, "
              f"server {memory_mib(server):.0f} MiB, peak {memory_mib(server, 'VmHWM'):.0f} MiB", flush=True)
        expect(ask(server, "stream", "info", "s")["subscriptions"], subscribers * each, "subscriptions")
        if subscribers > 1:
            check_matching(server, folder, range(subscribers - 1), each)
        print("every subscriber got its own event")


if __name__ == "__main__":
    main()
