#!/usr/bin/env python3
"""Time the index and the R-tree baseline on the same workloads, and check that they agree.

Workloads are written under --folder once, and used again. One that no R-tree can express is run on the index alone.
Exits 1 if the match counts differ.
"""

import argparse
import json
import pathlib
import subprocess
import sys

BENCH = pathlib.Path(__file__).resolve().parents[1]
BUILD = BENCH.parent / "build"
LAYOUTS = {"ranges": "boxes", "skewed": "boxes", "ticker": "ticker"}
ROW = "{:<10}{:>12}{:>11}{:>11}{:>9}{:>14}{:>11}"
Figures = dict[str, float]


def output_of(*command: object) -> str:
    """The program says what went wrong, so a failure only passes on its exit code."""
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return done.stdout


def figures_of(program: pathlib.Path, *arguments: object) -> Figures:
    if not program.is_file():
        sys.exit(f"{program} is not built; install g++ and libboost-dev and run ./dev build, or give --bin")
    figures: Figures = json.loads(output_of(program.resolve(), *arguments))
    return figures


def workload_folder(programs: pathlib.Path, parent: pathlib.Path, name: str, filters: int, seed: int) -> pathlib.Path:
    folder = parent / f"{name}-{filters}-{seed}"
    if not folder.is_dir():
        unfinished = folder.with_suffix(".partial")
        output_of(programs.resolve() / "seula-bench", "workload", name, unfinished, "--filters", filters,
                  "--seed", seed)
        unfinished.rename(folder)
    return folder


def compare(programs: pathlib.Path, name: str, folder: pathlib.Path) -> None:
    index = figures_of(programs / "seula-bench", "match", folder, "--json")
    baseline = ["-", "-"]
    if name in LAYOUTS:
        rtree = figures_of(programs / "seula-bench-rtree", LAYOUTS[name], folder)
        if rtree["matches"] != index["matches"]:
            sys.exit(f"{name}: the index found {index['matches']} matches, and the R-tree {rtree['matches']}")
        baseline = [f"{rtree['ns_per_event']:,.0f}", f"{rtree['ns_per_event'] / index['ns_per_event']:.1f}x"]
    matches, time, size, inserts = (
        f"{index[key]:,.0f}" for key in ("matches", "ns_per_event", "bytes_per_filter", "inserts_per_s")
    )
    print(ROW.format(name, matches, time, *baseline, size, inserts), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[*LAYOUTS, "rules"],
                        help="as `seula-bench workload --help` lists them")
    parser.add_argument("--filters", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--bin", type=pathlib.Path, default=BUILD / "bin", help="where the programs are")
    parser.add_argument("--folder", type=pathlib.Path, default=BUILD / "workloads")
    args = parser.parse_args()

    print(ROW.format("workload", "matches", "index ns", "R-tree ns", "ratio", "bytes/filter", "inserts/s"), flush=True)
    for name in args.workloads:
        compare(args.bin, name, workload_folder(args.bin, args.folder, name, args.filters, args.seed))


if __name__ == "__main__":
    main()
