"""Measure many subscribers that are connected at once, each with its own connection and filter.

    python3 -m bench.measure.crowd

They are spread over processes of seula-bench, which check that each gets its own events, in order.
"""

import subprocess
import time

from bench.demo.programs import scratch_server
from bench.measure.common import ask, expect, memory_mib, parse_arguments, start_bench

USERS_PER_PROCESS = 100  # Each client takes several descriptors, and a process may have as few as 1,024.


def main() -> None:
    arguments = parse_arguments(__doc__, subscribers=5000, events_each=100)
    users, each = arguments.subscribers, arguments.events_each
    with scratch_server(arguments.build) as (server, folder):
        rows = "".join(f"{user},{n}\n" for n in range(each) for user in range(users))
        (folder / "events.csv").write_text("user_id,n\n" + rows)
        started = time.monotonic()
        crowds = [start_bench(server, "crowd", "s", "--first", first, "--users", min(USERS_PER_PROCESS, users - first),
                              "--events", each, stdin=subprocess.PIPE) for first in range(0, users, USERS_PER_PROCESS)]
        for crowd in crowds:
            crowd.wait_for_message("subscribed")
        print(f"{users:,} subscribers connected in {time.monotonic() - started:.2f} s, "
              f"server {memory_mib(server):.0f} MiB", flush=True)

        started = time.monotonic()
        server.seula("pub", "s", folder / "events.csv").finish()
        for crowd in crowds:
            crowd.wait_for_message("served")
        print(f"{users * each:,} events delivered in {time.monotonic() - started:.2f} s, "
              f"server {memory_mib(server):.0f} MiB, peak {memory_mib(server, 'VmHWM'):.0f} MiB", flush=True)
        expect(ask(server, "stream", "info", "s")["subscribers"], users, "subscribers at the end")
        for crowd in crowds:
            assert crowd.child.stdin is not None
            crowd.child.stdin.close()
        for crowd in crowds:
            crowd.finish()


if __name__ == "__main__":
    main()
