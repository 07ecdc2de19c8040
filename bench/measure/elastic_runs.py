"""What the measurements of scaling share: runs of `seula-bench elastic`, and their scores by bench/elasticity.py."""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from bench import elasticity
from bench.demo.programs import DEFAULT_BUILD, Programs, Word
from bench.measure.common import new_parser

Score = dict[str, float]


def parse_trace_arguments(description: str | None) -> argparse.Namespace:
    parser = new_parser(description)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--build", type=Path, default=DEFAULT_BUILD, help="the build folder")
    arguments = parser.parse_args()
    try:
        header = arguments.trace.read_bytes().splitlines()[:1]
    except OSError as error:
        parser.error(str(error))
    if header != [b"minute,requests"]:
        parser.error(f"{arguments.trace} must begin with the line minute,requests")
    return arguments


def compare(programs: Programs, trace: Path, policies: Iterable[str], *flags: Word) -> list[dict[str, Any]]:
    """The figures of each policy, which is a name and its settings."""
    named = [word for policy in policies for word in ("--policy", policy)]
    process = programs.start([programs.bin / "seula-bench", "elastic", "--trace", trace, "--json", *named, *flags])
    return [json.loads(line) for line in process.finish().stdout.splitlines()]


def write_shapes(folder: Path, seeds: Iterable[int], noise: float) -> list[Path]:
    """The eight reference shapes, for each seed."""
    traces = []
    for seed in seeds:
        elasticity.write_traces(folder / f"{noise}-{seed}", seed, noise)
        traces += sorted((folder / f"{noise}-{seed}").glob("*.csv"))
    return traces


def load_of(trace: Path) -> list[int]:
    return [int(row["requests"]) for row in elasticity.rows_of(trace)]


def judge(programs: Programs, trace: Path, policy: str, startup: int, *flags: Word) -> Score:
    """The judge's score for the policy's schedule, which it first checks."""
    path = trace.with_suffix(".schedule")
    compare(programs, trace, [policy], "--startup", startup, "--schedule", path, *flags)
    schedule = [(int(row["serving"]), int(row["running"])) for row in elasticity.rows_of(path)]
    return elasticity.score(load_of(trace), schedule, startup)


def judge_baseline(trace: Path, startup: int) -> Score:
    load = load_of(trace)
    return elasticity.score(load, elasticity.hpa(load, startup), startup)


def mean_of(scores: Iterable[Score], keys: Sequence[str] = ("node_time", "late_percent")) -> Score:
    kept = list(scores)
    return {key: fmean(score[key] for score in kept) for key in keys}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
