"""seula-bench reads its files as sub and pub do, and the measurements of a cluster run. Nothing here is timed."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import write

FILTERS = "n = 1\nn > 0\n"
EVENTS = '{"n": 0}\n{"n": 1}\n{"n": 2}\n'


def match(programs, filters, events, *flags):
    write("filters.txt", filters)
    write("events.jsonl", events)
    return programs.start([programs.bin / "seula-bench", "match", ".", "--json", *flags])


def test_a_bulk_load_finds_what_one_by_one_does(programs):
    filters = "".join(f"n >= {n} AND n < {n + 2}\n" for n in range(3000))
    for flags in [], ["--bulk"]:
        assert json.loads(match(programs, filters, EVENTS, *flags).finish().stdout)["matches"] == 5


def test_the_index_is_held_to_each_target(programs, build):
    command = [sys.executable, "-m", "bench.measure.index", "rules", "--sorted", "rules", "--build", build,
               "--folder", ".", "--filters", 300, "--rounds", 1]
    table = programs.start(command, variables={"PYTHONPATH": str(Path(__file__).parents[2])}).finish().stdout
    assert re.findall(r"at \w+ ([\d.]+): (?:met|MISSED)", table.decode()) == ["1.5", "4", "400", "10"]


@pytest.mark.parametrize("filters, events", [
    (FILTERS, EVENTS),
    (FILTERS.replace("\n", "\r"), EVENTS.replace("\n", "\r")),
    ("\ufeff" + FILTERS.replace("\n", "\r\n\u00a0\r\n"), "\ufeff" + EVENTS.replace("\n", "\r\n\r\n")),
    ("# Mine\n" + FILTERS, "// Exported\n" + EVENTS),
    (FILTERS.rstrip(), json.dumps([{"n": n} for n in range(3)], indent=2)),
])
def test_files_as_people_save_them(programs, filters, events):
    figures = json.loads(match(programs, filters, events).finish().stdout)
    assert figures.items() >= {"filters": 2, "events": 3, "matches": 3}.items()


@pytest.mark.parametrize("filters, events, cause", [
    ("n = 1\r\rn == 2\r", EVENTS, "filters.txt:3: "),
    (FILTERS.encode("utf-16"), EVENTS, "UTF-16"),
    ("", EVENTS, "filters.txt has no filters"),
    (FILTERS, EVENTS + "{n}", "events.jsonl:4: "),
    (FILTERS, "", "events.jsonl has no events"),
])
def test_a_bad_file_is_refused(programs, filters, events, cause):
    assert cause in match(programs, filters, events).finish(2).messages


def measure(programs, build, name, *words):
    command = [sys.executable, "-m", f"bench.measure.{name}", "--build", build, "--json", *words]
    process = programs.start(command, variables={"PYTHONPATH": str(Path(__file__).parents[2])})
    try:
        return [json.loads(line) for line in process.finish().stdout.splitlines()]
    finally:
        process.stop()  # SIGKILL would leave its cluster running.


def test_failover_outlives_the_leader(programs, build):
    [figures] = measure(programs, build, "failover", "--only", "three nodes: SIGKILL leader", "--runs", 1,
                        "--filters", 300, "--subscribers", 2, "--rate", 50)
    assert figures["pause_ms"][0] > 0


def test_adding_a_sequencer_moves_units_only_to_it(programs, build):
    [figures] = measure(programs, build, "ring", "--sequencers", 2, "--subscribers", 40)
    assert 0 < figures["moved"] < 40


@pytest.mark.parametrize("words, cause", [
    ([], "it needs a cluster with 16 matchers, and found 0"),
    (["--matchers", 65], "use 1 to 64 --matchers"),
    (["--events", 0], "1 or more --events"),
])
def test_cluster_says_what_it_needs(programs, server, words, cause):
    write("filters.txt", FILTERS)
    write("events.jsonl", EVENTS)
    bench = programs.start([programs.bin / "seula-bench", "cluster", ".", "--server", server.address, *words])
    assert cause in bench.finish(2).messages


def test_steady_notices_an_event_that_is_repeated(programs, server):
    write("filters.txt", FILTERS)
    write("events.jsonl", EVENTS)
    bench = programs.start([programs.bin / "seula-bench", "steady", ".", server.address, "s", "--subscribers", 1],
                           stdin=subprocess.PIPE)
    server.subscribe("s", "--count", 1).finish()
    server.seula("pub", "s", write("again.jsonl", '{"seula_bench_n": 0}')).finish()
    assert "event 0 came in place of" in bench.finish(1).messages
