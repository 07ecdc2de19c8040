"""Score the default policy against Kubernetes' HPA rule, on the eight shapes of bench/elasticity.py.

    python3 -m bench.measure.baseline [--tuned]

The policy's constants were chosen on seeds 1 to 3, so these runs use others. With --tuned, it is compared with an HPA
that also watches the backlog, and whose settings are chosen for each shape on seed 1.
"""

import collections
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bench.demo.programs import Programs, scratch_programs
from bench.elasticity import MAX_NODES, NODE_RATE, Schedule, score
from bench.measure.common import new_parser, parse_sizes
from bench.measure.elastic_runs import Score, judge, judge_baseline, load_of, mean_of, print_table, write_shapes

FIRST_SEED = 101
STARTUP = 10
NOISES = (0.03, 0.15)
CASES = [(2, 0.03), (10, 0.03), (10, 0.15), (60, 0.03)]
LATE_SLACK = 0.1  # In points of a percent.


class Hpa(NamedTuple):
    interval: int
    target: float
    window: int
    backlog_each: int


def tuned_hpa(load: list[int], hpa: Hpa) -> Schedule:
    """The larger of the sizes that utilisation and backlog advise, with no tolerance and no limit on growth."""
    ready_at = [0] * math.ceil(load[0] / hpa.target / NODE_RATE)
    advice = collections.deque([len(ready_at)], maxlen=hpa.window // hpa.interval + 1)
    schedule, backlog, work = [], 0, 0
    for second, arrivals in enumerate(load, start=1):
        schedule.append((sum(at < second for at in ready_at), len(ready_at)))
        served = min(backlog + arrivals, schedule[-1][0] * NODE_RATE)
        backlog, work = backlog + arrivals - served, work + served
        if second % hpa.interval == 0:
            advice.append(math.ceil(max(work / hpa.interval / hpa.target / NODE_RATE, backlog / hpa.backlog_each, 1)))
            wanted, work = min(max(advice), MAX_NODES), 0
            ready_at = ready_at[:wanted] + [second + STARTUP] * (wanted - len(ready_at))
    return schedule


def tune(load: list[int], interval: int, late_percent: float) -> Hpa:
    """The cheapest of those that are about as seldom late as `late_percent`, or as the best of them can be."""
    grid = itertools.product([interval], [0.6, 0.7, 0.8, 0.85, 0.9, 0.95], [0, 15, 60, 300], [500, 2000, 5000])
    scores = {hpa: score(load, tuned_hpa(load, hpa), STARTUP) for hpa in itertools.starmap(Hpa, grid)}
    allowed = max(late_percent, min(each["late_percent"] for each in scores.values())) + LATE_SLACK
    return min(scores, key=lambda hpa: (scores[hpa]["late_percent"] > allowed, scores[hpa]["node_time"]))


def cell(mean: Score) -> str:
    return f"{mean['node_time']:.3f}, {mean['late_percent']:.2f}%"


def against_default(programs: Programs, folder: Path, seeds: range) -> Iterator[Sequence[object]]:
    for startup, noise in CASES:
        traces = write_shapes(folder, seeds, noise)
        model = [judge(programs, trace, "model", startup) for trace in traces]
        baseline = [judge_baseline(trace, startup) for trace in traces]
        ours = mean_of(judge(programs, trace, "hpa quarantine=off", startup) for trace in traces)
        each = len(traces) // len(seeds)

        def ratio(key: str, first: int = 0, count: int = len(traces)) -> float:
            return mean_of(model[first:first + count])[key] / mean_of(baseline[first:first + count])[key]

        ratios = [f"{ratio(key):.3f} ({max(ratio(key, first, each) for first in range(0, len(traces), each)):.3f})"
                  for key in ("node_time", "late_percent")]
        yield f"{startup} s", noise, cell(mean_of(model)), cell(mean_of(baseline)), *ratios, cell(ours)


def against_tuned(programs: Programs, folder: Path, seeds: range) -> Iterator[Sequence[object]]:
    for noise in NOISES:
        practice = {trace.name: trace for trace in write_shapes(folder, [1], noise)}
        goals = {name: judge(programs, trace, "model", STARTUP)["late_percent"] for name, trace in practice.items()}
        traces = write_shapes(folder, seeds, noise)
        cells = [cell(mean_of(judge(programs, trace, "model", STARTUP) for trace in traces))]
        for interval in (15, 1):
            best = {name: tune(load_of(trace), interval, goals[name]) for name, trace in practice.items()}
            loads = ((load_of(trace), best[trace.name]) for trace in traces)
            cells.append(cell(mean_of(score(load, tuned_hpa(load, hpa), STARTUP) for load, hpa in loads)))
        yield noise, *cells


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--tuned", action="store_true")
    arguments = parse_sizes(parser, seeds=10)
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    with scratch_programs(arguments.build) as (programs, folder):
        if arguments.tuned:
            print_table(["Noise", "`model`", "Tuned, every 15 s", "Tuned, every 1 s"],
                        against_tuned(programs, folder, seeds))
        else:
            print_table(["Start-up", "Noise", "`model`", "HPA", "Node time ratio", "Late ratio", "Our `hpa`"],
                        against_default(programs, folder, seeds))


if __name__ == "__main__":
    main()
