"""Measure reading and writing: the CPU time of `seula pub` on a file, and of `seula sub` as JSON Lines and as CSV.

    python3 -m bench.measure.formats [FILE...]

With no FILE, it makes up files of several shapes. The times are the whole command's, and leave out the server.
"""

import json
import random
import re
import resource
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.demo.programs import Server, Word, scratch_server
from bench.measure.common import new_parser, parse_sizes

WORDS = "the river rose by two metres overnight, and roads near Jyväskylä were closed until noon".split()


def reading(draw: random.Random) -> dict[str, Any]:
    return {"time": f"2024-05-{draw.randint(10, 28)}T{draw.randint(10, 23)}:{draw.randint(10, 59)}:00Z",
            "station": f"st{draw.randrange(5000)}", "latitude": round(draw.uniform(-90, 90), 5),
            "longitude": round(draw.uniform(-180, 180), 5), "level": round(draw.uniform(0, 30), 2),
            "samples": draw.randrange(1000), "status": draw.choice(["automatic", "reviewed"]),
            "place": f"{draw.randrange(99)} km north of the bridge"}


def feature(draw: random.Random) -> dict[str, Any]:
    properties = reading(draw)
    point = {"type": "Point", "coordinates": [properties.pop("longitude"), properties.pop("latitude")]}
    return {"type": "Feature", "properties": properties, "geometry": point}


# Each is a file's start, a maker of rows, what goes between them, and its end.
SHAPES: dict[str, tuple[str, Callable[[random.Random], str], str, str]] = {
    "narrow.csv": ("sensor,count\n", lambda draw: f"{draw.randrange(10**6)},{draw.randrange(500)}", "\n", "\n"),
    "mixed.csv": (",".join(reading(random.Random())) + "\n",
                  lambda draw: ",".join(map(str, reading(draw).values())), "\n", "\n"),
    "doubles.tsv": ("\t".join(f"x{n}" for n in range(40)) + "\n",
                    lambda draw: "\t".join(repr(draw.gauss(0, 100)) for _ in range(40)), "\n", "\n"),
    "text.csv": ("id,body\n", lambda draw: f'{draw.randrange(10**6)},"{" ".join(draw.choices(WORDS, k=150))}"',
                 "\n", "\n"),
    "mixed.jsonl": ("", lambda draw: json.dumps(reading(draw)), "\n", "\n"),
    "indented.json": ("[\n", lambda draw: json.dumps(feature(draw), indent=2), ",\n", "\n]\n"),
    "points.geojson": ('{"type": "FeatureCollection", "features": [', lambda draw: json.dumps(feature(draw)),
                       ",\n", "]}\n"),
}


def write_shape(path: Path, megabytes: int) -> Path:
    start, make_row, between, end = SHAPES[path.name]
    draw = random.Random(1)
    rows = between.join(make_row(draw) for _ in range(1000))
    path.write_text(start + between.join([rows] * (1 + megabytes * 10**6 // len(rows))) + end, encoding="utf-8")
    return path


def run_timed(server: Server, *words: Word) -> tuple[float, str]:
    """The command's CPU seconds, and its messages."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = server.seula(*words, stdout=subprocess.DEVNULL).finish()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, process.messages


def measure(server: Server, path: Path) -> tuple[int, list[float]]:
    """The file's events, and the seconds to publish them and to write them in each format."""
    pub_s, messages = run_timed(server, "pub", "file", path)
    subs_s = [run_timed(server, "sub", "file", "--from", "start", "--until-end", "--format", name)[0]
              for name in ("jsonl", "csv")]
    server.seula("stream", "delete", "file").finish()
    return int(re.findall(r"(\d+) events? acknowledged", messages)[0]), [pub_s, *subs_s]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    arguments = parse_sizes(parser, megabytes=50, runs=5)
    with scratch_server(arguments.build) as (server, folder):
        print("| File | Bytes an event | `pub`, MB a second | `pub`, ns an event | `sub` | `sub --format csv` |")
        print("|---|---|---|---|---|---|")
        for path in arguments.files or (write_shape(folder / name, arguments.megabytes) for name in SHAPES):
            counts, runs = zip(*(measure(server, path) for _ in range(arguments.runs)))
            medians_s = [statistics.median(times_s) for times_s in zip(*runs)]
            size, events = path.stat().st_size, max(counts[0], 1)
            figures = [size / events, size / 1e6 / medians_s[0], *(1e9 * time_s / events for time_s in medians_s)]
            print(f"| `{path.name}` |", *(f"{figure:,.0f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
