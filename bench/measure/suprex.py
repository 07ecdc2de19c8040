"""Repeat the experiment of "Auto-scaling Web Applications in Clouds: A Cost-Aware Approach" (Suprex).

    python3 -m bench.measure.suprex TRACE

TRACE is minute,requests for 6 July 1995, from the NASA-HTTP log in the Internet Traffic Archive. The paper gives no
service rate, so this assumes that the day's busiest minute just fills all twelve nodes, and then tries other rates.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from bench.demo.programs import Programs, scratch_programs
from bench.measure.elastic_runs import compare, load_of, parse_trace_arguments, print_table

NODES = 12
PRICE = 0.08  # The largest that divides all three of the paper's costs.
SET_UP = ["--reserved", "2", "--initial", "2", "--max-nodes", str(NODES), "--billing", "1h", "--price", str(PRICE),
          "--startup", "8m", "--startup-by-hour", "0=7m,7=8m,13=9m,19=8m", "--interval", "10m"]
EXECUTORS = {
    "Default, first up": "suprex quarantine=off surplus=first-up",
    "Default, last up": "suprex quarantine=off surplus=last-up",
    "Professional": "suprex quarantine=off surplus=cost-aware",
    "Suprex": "suprex quarantined=idle surplus=cost-aware",
    "Suprex, serving in quarantine": "suprex quarantined=serve surplus=cost-aware",
    "`model`": "model",
}
COLUMNS = {"Cost, $": "{cost:.2f}", "Response, s (sd)": "{response_s:.1f} ({response_sd_s:.1f})",
           "Violation, h": "{violation_hours:.0f}",
           "Used, % (sd)": "{utilisation_percent:.0f} ({utilisation_sd_percent:.0f})",
           "Starts + stops": "{starts} + {stops}", "Adapt, s": "{adaptation_s:.0f}",
           "Node minutes": "{node_minutes:.0f}", "Contrary": "{contradictions}"}
MULTIPLES = [0.6, 0.8, 1, 1.25, 1.5, 2, 2.5, 3]
LOW_THRESHOLDS = ["20%", "60%"]  # The paper's, and one under which the layer often shrinks.


def run(programs: Programs, trace: Path, rate: float, policies: Iterable[str], *flags: str) -> list[dict[str, Any]]:
    return compare(programs, trace, policies, "--node-rate", f"{rate:.6f}", *SET_UP, *flags)


def sweep(programs: Programs, trace: Path, rate: float, low: str) -> Iterator[Sequence[object]]:
    changes = []
    policies = [EXECUTORS[name] for name in ("Default, first up", "Professional", "Suprex")]
    for multiple in MULTIPLES:
        default, professional, suprex = run(programs, trace, multiple * rate, policies,
                                            "--policy-settings", f"utilisation-low={low}")
        actions = [row["starts"] + row["stops"] for row in (default, suprex)]
        changes.append([professional["cost"] / default["cost"] - 1, suprex["cost"] / default["cost"] - 1,
                        actions[1] / max(actions[0], 1) - 1])
        yield (f"{multiple * rate:.2f}", f"{default['response_s']:.1f}",
               *(f"{row['cost']:.2f}" for row in (default, professional, suprex)), f"{actions[0]} to {actions[1]}")
    yield "Mean change", "", "", *(f"{fmean(column):+.1%}" for column in zip(*changes))


def main() -> None:
    arguments = parse_trace_arguments(__doc__)
    with scratch_programs(arguments.build) as (programs, _):
        rate = max(load_of(arguments.trace)) / 60 / NODES
        print(f"At {rate:.2f} requests a second for each node:\n")
        rows = zip(EXECUTORS, run(programs, arguments.trace, rate, EXECUTORS.values()))
        print_table(["Executor", *COLUMNS],
                    ([name, *(form.format(**row) for form in COLUMNS.values())] for name, row in rows))
        for low in LOW_THRESHOLDS:
            print(f"Shrinking below {low} utilisation:\n")
            print_table(["Service rate", "Default's response, s", "Default, $", "Professional, $", "Suprex, $",
                         "Actions, Default to Suprex"], sweep(programs, arguments.trace, rate, low))


if __name__ == "__main__":
    main()
