"""Rank the four policies of the PerfEnforce demonstration paper by cost and quality of service, as in its figure 3.

    python3 -m bench.measure.perfenforce TRACE

The tiers are the paper's, 4 to 12 nodes, and so is a size that is there by the next query. A query is one minute of
TRACE (minute,requests), and is promised in 48 s. Nodes are so fast that the busiest minute just fills all twelve.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from bench.demo.programs import Programs, scratch_programs
from bench.elasticity import rows_of
from bench.measure.elastic_runs import compare, load_of, parse_trace_arguments, print_table

NODES = 12
QUERY_S, PROMISE_S = 60, 48
SET_UP = ["--min-nodes", "4", "--max-nodes", str(NODES), "--startup", "0", "--quarantine", "off", "--interval", "1m",
          "--policy-settings", f"tiers=4,6,8,10,12 interval={QUERY_S} promise={PROMISE_S}"]
POLICIES = [
    *(f"pi window={window} {gains}" for window in (1, 3) for gains in ("kp=0.5 ki=0.1", "kp=0.1 ki=0.5")),
    "rl alpha=0.1", "rl alpha=0.9",
    "perceptron learning-rate=0.01", "perceptron learning-rate=0.09",
    "perceptron-buffer kp=0.5", "perceptron-buffer kp=2",
]
MULTIPLES = [0.6, 1, 1.5]


def measure(programs: Programs, trace: Path, schedule: Path, policy: str, rate: float) -> str:
    """A query keeps its promise if the nodes of its minute, with all of it at hand, would finish in time."""
    figures, = compare(programs, trace, [policy], "--node-rate", f"{rate:.6f}", "--schedule", schedule, *SET_UP)
    serving = [int(row["serving"]) for row in rows_of(schedule)]
    kept = fmean(count / rate / fmean(serving[QUERY_S * minute:QUERY_S * (minute + 1)]) <= PROMISE_S
                 for minute, count in enumerate(load_of(trace)))
    return f"{figures['saved_percent']:.1f}, {100 * kept:.1f} ({figures['qos_percent']:.1f})"


def rank(programs: Programs, trace: Path, schedule: Path, rates: Sequence[float]) -> Iterator[Sequence[object]]:
    for policy in POLICIES:
        yield f"`{policy}`", *(measure(programs, trace, schedule, policy, rate) for rate in rates)


def main() -> None:
    arguments = parse_trace_arguments(__doc__)
    with scratch_programs(arguments.build) as (programs, folder):
        rates = [multiple * max(load_of(arguments.trace)) / QUERY_S / NODES for multiple in MULTIPLES]
        print("% of cost saved, % of queries in time (% of minutes whose events wait under 1 s):\n")
        print_table(["Policy", *(f"{rate:.2f} a second" for rate in rates)],
                    rank(programs, arguments.trace, folder / "schedule.csv", rates))


if __name__ == "__main__":
    main()
