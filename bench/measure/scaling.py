"""Measure what more matchers add: start etcd and a cluster on loopback, and run `seula-bench cluster` on it.

    python3 -m bench.measure.scaling [WORKLOAD...]

A workload is a name from bench/workload.py, or a folder with filters.txt and events.jsonl. The cluster has three
brokers, a sequencer and the matchers, each a process of its own.
"""

import json
import os
from pathlib import Path

from bench.demo.programs import scratch_programs
from bench.measure.common import new_parser, parse_sizes
from bench.measure.fleet import Fleet, write_workload
from bench.workload import WORKLOADS


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("workloads", nargs="*", default=["ranges", "skewed", "ticker"], metavar="WORKLOAD",
                        help="default: ranges skewed ticker")
    parser.add_argument("--json", action="store_true", help="one line for each workload")
    arguments = parse_sizes(parser, matchers=16, filters=100_000, events=500_000)
    for name in arguments.workloads:
        if name not in WORKLOADS and not Path(name).is_dir():
            parser.error(f"{name} is not a folder, nor one of {', '.join(WORKLOADS)}")

    # Matchers with machines of their own would not interrupt each other in mid-window, and lose their caches.
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    with scratch_programs(arguments.build) as (programs, folder):
        # So many nodes loading filters on a few cores can keep each other silent for longer than the usual timeout.
        fleet = Fleet(programs, folder, ["broker"] * 3 + ["sequencer"] + ["matcher"] * arguments.matchers,
                      "--node-timeout", "20s")
        for name in arguments.workloads:
            workload = Path(name)
            if name in WORKLOADS:
                workload = write_workload(programs, name, folder / name, "--filters", arguments.filters,
                                          "--events", arguments.events)
            bench = programs.start([programs.bin / "seula-bench", "cluster", workload, "--server",
                                    fleet.contact().address, "--matchers", arguments.matchers,
                                    "--events", arguments.events, *["--json"] * arguments.json])
            bench.child.wait()  # A large workload may take longer than a process is usually given.
            output = bench.finish().stdout.decode()
            print(json.dumps({"workload": name} | json.loads(output)) if arguments.json else f"{name}: {output}",
                  flush=True)


if __name__ == "__main__":
    main()
