"""Run each load trigger of the `rules` policy alone, on the seven load shapes in section 5.1 of Sams Ul Arefin's
"Event-based Automated Management of Cloud Applications".

    python3 -m bench.measure.triggers

The shapes are those of bench/elasticity.py. Each cell is node time and the share of events that were late.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.demo.programs import Programs, scratch_programs
from bench.measure.common import new_parser, parse_sizes
from bench.measure.elastic_runs import compare, mean_of, print_table, write_shapes

SHAPES = {"Static load": "static", "Static increase": "ramp_up", "Sudden increase": "step_up", "Peak increase": "peak",
          "Static decrease": "ramp_down", "Sudden decrease": "step_down", "Peak drop": "dip"}

# Each trigger's levels, which 0 turns off.
LEVELS = {"Queue length": ["tolerance", "threshold", "firing-point"],
          "Rate of change": ["rate-rise", "rate-fall", "utilisation-rise"],
          "Performance": ["response-low", "response-high", "utilisation-high"],
          "Storage": ["storage"]}

# The defaults' spans and storage suit days of load, and a shape lasts half an hour.
SHORT_SPANS = "past=6m rate-recent=2m utilisation-recent=3m storage=1MiB"


def alone(trigger: str | None) -> str:
    off = [f"{level}=0" for name, levels in LEVELS.items() if name != trigger for level in levels]
    return " ".join(["rules", SHORT_SPANS, *off])


POLICIES = {"None": alone(None), **{name: alone(name) for name in LEVELS}, "All four": f"rules {SHORT_SPANS}"}


def measure(programs: Programs, traces: Sequence[Path]) -> Iterator[Sequence[object]]:
    for name, stem in SHAPES.items():
        runs = [compare(programs, trace, POLICIES.values()) for trace in traces if trace.stem == stem]
        yield name, *("{node_time:.2f}, {late_percent:.1f}%".format(**mean_of(scores)) for scores in zip(*runs))


def main() -> None:
    arguments = parse_sizes(new_parser(__doc__), seeds=5)
    with scratch_programs(arguments.build) as (programs, folder):
        print_table(["Shape", *POLICIES], measure(programs, write_shapes(folder, range(1, arguments.seeds + 1), 0.03)))


if __name__ == "__main__":
    main()
