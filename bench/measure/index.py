"""The index against its targets: the R-tree, a sparse schema, sorted filters, and loading in bulk.

Each round takes every figure once, and each ratio is of two figures from one round. It prints their medians and ranges.
With --growth it loads and matches a tenth of --filters, --filters, and ten times as many, in place of that.
Workloads are written under --folder once, and used again.
"""

import argparse
import re
import shutil
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bench.measure.common import new_parser, parse_sizes
from bench.peers.compare import LAYOUTS, Figures, figures_of, workload_folder

WORKLOADS = ["ranges", "skewed", "ticker", "rules", "longtail", "sparse"]
RTREE_TARGETS = {"ranges": 30, "skewed": 13, "ticker": 1.8}
NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
ORDERS: dict[str, Callable[[str], str | float]] = {
    "text": str,
    "first-number": lambda line: float((NUMBER.findall(line) or [0])[0]),
    "last-number": lambda line: float((NUMBER.findall(line) or [0])[-1]),
}


class Row(NamedTuple):
    name: str
    least: float | None = None
    most: float | None = None


def folder_of(arguments: argparse.Namespace, name: str, filters: int) -> Path:
    parent = arguments.folder or arguments.build / "workloads"
    return workload_folder(arguments.build / "bin", parent, name, filters, arguments.seed)


def sorted_folder(folder: Path, order: str) -> Path:
    result = folder.with_name(f"{folder.name}-by-{order}")
    if not result.is_dir():
        unfinished = shutil.copytree(folder, result.with_suffix(".partial"), dirs_exist_ok=True)
        lines = (folder / "filters.txt").read_text().splitlines(keepends=True)
        (unfinished / "filters.txt").write_text("".join(sorted(lines, key=ORDERS[order])))
        unfinished.rename(result)
    return result


def match(arguments: argparse.Namespace, folder: Path, *flags: str) -> Figures:
    return figures_of(arguments.build / "bin" / "seula-bench", "match", folder, "--json", *flags)


def times_as_long(one: Figures, other: Figures) -> float:
    if one["matches"] != other["matches"]:
        sys.exit(f"the same filters gave {one['matches']} matches one way, and {other['matches']} another")
    return one["ns_per_event"] / other["ns_per_event"]


def measure_workload(arguments: argparse.Namespace, name: str, order: str) -> Iterator[tuple[Row, float]]:
    folder = folder_of(arguments, name, arguments.filters)
    single = match(arguments, folder)
    bulk = match(arguments, folder, "--bulk")
    yield Row(f"{name}: us an event"), bulk["ns_per_event"] / 1000
    if name in LAYOUTS:
        rtree = figures_of(arguments.build / "bin" / "seula-bench-rtree", LAYOUTS[name], folder)
        yield Row(f"{name}: R-tree's us an event"), rtree["ns_per_event"] / 1000
        yield Row(f"{name}: R-tree's time over ours", least=RTREE_TARGETS[name]), times_as_long(rtree, bulk)
    if name in arguments.sorted:
        in_order = match(arguments, sorted_folder(folder, order))
        yield Row(f"{name}: time sorted over shuffled", most=1.5), times_as_long(in_order, single)
    yield Row(f"{name}: time after bulk over one by one"), times_as_long(bulk, single)
    yield Row(f"{name}: thousands loaded a second"), bulk["inserts_per_s"] / 1000
    yield Row(f"{name}: that over one by one", least=4), bulk["inserts_per_s"] / single["inserts_per_s"]
    yield Row(f"{name}: bytes a filter", most=400), bulk["bytes_per_filter"]


def measure_targets(arguments: argparse.Namespace, round_number: int) -> Iterator[tuple[Row, float]]:
    """Rounds take turns through the ways to sort."""
    for name in arguments.workloads:
        yield from measure_workload(arguments, name, list(ORDERS)[round_number % len(ORDERS)])
    filters = max(arguments.filters // 10, 1)
    sparse, ranges = (match(arguments, folder_of(arguments, name, filters), "--bulk") for name in ("sparse", "ranges"))
    yield Row(f"sparse's time over ranges', {filters:,}", most=10), sparse["ns_per_event"] / ranges["ns_per_event"]


def measure_growth(arguments: argparse.Namespace, _: int) -> Iterator[tuple[Row, float]]:
    for name in arguments.workloads:
        for filters in (max(arguments.filters // 10, 1), arguments.filters, 10 * arguments.filters):
            bulk = match(arguments, folder_of(arguments, name, filters), "--bulk")
            for label, value in {
                "matches an event": bulk["matches"] / bulk["events"],
                "us an event": bulk["ns_per_event"] / 1000,
                "us to load a filter": 1e6 / bulk["inserts_per_s"],
                "bytes a filter": bulk["bytes_per_filter"],
                "ms, longest step": bulk["longest_step_ms"],
                "ms to free": bulk["free_ms"],
            }.items():
                yield Row(f"{name}, {filters:,}: {label}"), value


def verdict(row: Row, median: float) -> str:
    if row.least is not None:
        return f"at least {row.least}: {'met' if median >= row.least else 'MISSED'}"
    return "" if row.most is None else f"at most {row.most}: {'met' if median <= row.most else 'MISSED'}"


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help="default: all six")
    parser.add_argument("--sorted", nargs="*", default=list(LAYOUTS), help="those to sort too; default: %(default)s")
    parser.add_argument("--folder", type=Path, help="default: workloads, in the build folder")
    parser.add_argument("--growth", action="store_true")
    arguments = parse_sizes(parser, filters=1_000_000, rounds=5, seed=1)
    results: dict[Row, list[float]] = defaultdict(list)
    for number in range(arguments.rounds):
        print(f"round {number + 1} of {arguments.rounds}", file=sys.stderr)
        for row, value in (measure_growth if arguments.growth else measure_targets)(arguments, number):
            results[row].append(value)
    print(f"{'':44}{'median':>9}{'least':>9}{'most':>9}")
    for row, values in results.items():
        median = statistics.median(values)
        print(f"{row.name:44}{median:9.2f}{min(values):9.2f}{max(values):9.2f}  {verdict(row, median)}".rstrip())


if __name__ == "__main__":
    main()
