"""Measure the share of a stream's subscribers that moves when it is given one more sequencer.

    python3 -m bench.measure.ring

Status counts each sequencer's units, and does not name them. So the figure is what the new sequencer has gained, and
it is checked that no other has gained any.
"""

import json
import subprocess

from bench.demo.programs import scratch_programs
from bench.measure.common import expect, new_parser, parse_sizes
from bench.measure.fleet import Fleet, wait_until

STREAM = "s"


def scale(fleet: Fleet, count: int, subscribers: int) -> dict[str, int]:
    """Returns the units of each sequencer that the stream then has."""
    units: dict[str, int] = {}

    def is_settled() -> bool:
        stream = fleet.ask("stream", "info", STREAM)
        used = [sequencer["node"] for sequencer in stream["sequencers"]]
        units.clear()
        units.update({node["address"]: node.get("units", 0) for node in fleet.ask("node", "list")["nodes"]
                      if node["address"] in used})
        return not stream["moving"] and len(used) == count and sum(units.values()) == subscribers

    fleet.ask("scale", "sequencers", count, "--stream", STREAM)
    wait_until(is_settled, f"{count} sequencers to have every subscriber")
    return units


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--json", action="store_true", help="one line for each step")
    arguments = parse_sizes(parser, sequencers=5, subscribers=200)
    subscribers = arguments.subscribers
    with scratch_programs(arguments.build) as (programs, folder):
        fleet = Fleet(programs, folder, ["broker,matcher"] + ["sequencer"] * arguments.sequencers)
        fleet.ask("stream", "create", STREAM)
        workload = programs.write_workload("ranges", folder / "ranges", "--filters", subscribers, "--events", 100)
        flow = programs.start([programs.bin / "seula-bench", "steady", workload, fleet.contact().address, STREAM,
                               "--rate", 2, "--subscribers", subscribers], stdin=subprocess.PIPE)
        before = scale(fleet, 1, subscribers)
        for count in range(2, arguments.sequencers + 1):
            after = scale(fleet, count, subscribers)
            expect([node for node in before if after.get(node, subscribers + 1) > before[node]], [],
                   "the old sequencers that gained units or left")
            moved = sum(units for node, units in after.items() if node not in before)
            print(json.dumps({"sequencers": count, "units": subscribers, "moved": moved}) if arguments.json else
                  f"{count - 1} to {count}: {moved / subscribers:5.1%} moved; an even share is {1 / count:5.1%}",
                  flush=True)
            before = after
        assert flow.child.stdin is not None
        flow.child.stdin.close()
        flow.finish()


if __name__ == "__main__":
    main()
