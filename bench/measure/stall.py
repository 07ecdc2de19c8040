"""Measure what a suspended subscriber costs the others: the longest pause of one, and the server's memory.

    python3 -m bench.measure.stall

Events of 1 kB are published at full speed to a subscriber that reads them all, in ten rounds. A second subscriber
wants them all too, and is under SIGSTOP throughout. Afterwards it must be told of its gap and get the newest events.
Rounds without it come first, for comparison.
"""

import json
import signal

from bench.demo.programs import Process, Server, scratch_server
from bench.measure.common import expect, lines_of, memory_mib, parse_arguments, start_bench

ROUNDS = 10
PAYLOAD_BYTES = 1000


def flood(server: Server, events: int, title: str) -> None:
    print(title, flush=True)
    pauses = []
    for number in range(1, ROUNDS + 1):
        bench = start_bench(server, "flood", "s", "--events", events, "--payload", PAYLOAD_BYTES)
        figures = json.loads(bench.finish().stdout)
        pauses.append(figures["longest_pause_ms"])
        print(f"  {number * events * PAYLOAD_BYTES / 1e9:6.2f} GB: {events / figures['seconds']:9,.0f} events/s, "
              f"longest pause {pauses[-1]:5.1f} ms, server {memory_mib(server):4.0f} MiB", flush=True)
    print(f"  longest pause {max(pauses):.1f} ms, server's peak {memory_mib(server, 'VmHWM'):.0f} MiB")


def check_waking(server: Server, sleeper: Process, events: int) -> None:
    sleeper.child.send_signal(signal.SIGCONT)
    sleeper.wait_for_message("can no longer be had")
    last = b'{"n":%d}\n' % (events - 1)
    sleeper.wait_until(lambda: sleeper.stdout.endswith(last), "the last event")
    sleeper.stop()
    sleeper.finish(1)
    numbers = [event["n"] for event in lines_of(sleeper)]
    expect(sum(later != (earlier + 1) % events for earlier, later in zip(numbers, numbers[1:])) <= 1, True,
           "the sleeper's events are in order but for the gap")
    print(f"the suspended subscriber was told of its gap, and got {len(numbers):,} events")


def main() -> None:
    arguments = parse_arguments(__doc__, offers_memory=True, megabytes=10_000)
    events = arguments.megabytes * 1_000_000 // PAYLOAD_BYTES // ROUNDS
    with scratch_server(arguments.build, "--storage", arguments.storage) as (server, _):
        server.seula("stream", "create", "s", "--retain", f"{events * PAYLOAD_BYTES}B").finish()
        flood(server, events, "alone")
        sleeper = server.subscribe("s", "--name", "sleeper", "--reconnect-timeout", "forever")
        sleeper.child.send_signal(signal.SIGSTOP)
        flood(server, events, "beside a suspended subscriber")
        check_waking(server, sleeper, events)


if __name__ == "__main__":
    main()
