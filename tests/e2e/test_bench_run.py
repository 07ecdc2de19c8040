"""seula-bench run and papers on real servers. tests/unit/bench plants the faults. Nothing here is timed."""

import json
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.demo import oracle
from bench.demo.programs import WORKLOADS
from support import ask, publish, suspend, wait_for, wake, write

NO_FAULTS = {"lost": 0, "repeated": 0, "reordered": 0, "wrong": 0}


def bench(programs, *words):
    Path("scratch").mkdir(exist_ok=True)
    return programs.start([programs.bin / "seula-bench", *words], variables={"TMPDIR": "scratch"})


def run(server, *words):
    return bench(server.programs, "run", "--server", server.address, "--warm-up", 0, "--json", *words)


def figures_of(process, expected=0):
    return json.loads(process.finish(expected).stdout)


def streams(server):
    return ask(server, "stream", "list")["streams"]


def texts_in(path):
    return [text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_it_starts_a_server_of_its_own_and_leaves_nothing(programs):
    figures = figures_of(bench(programs, "run", "--rate", 2000, "--duration", "300ms", "--warm-up", "50ms",
                               "--publishers", 2, "--subscribers", 3, "--connections", 2, "--json", "--plot", "a.svg"))
    assert figures["published"] + figures["unsent"] == 600
    assert figures["delivered"] == 3 * figures["published"] == figures["latency_us"]["delivery"]["samples"]
    assert figures["faults"] == NO_FAULTS
    for latency in figures["latency_us"].values():
        assert 0 < latency["p50"] <= latency["p99"] <= latency["max"]
    for side in "server", "generator":
        assert figures[side]["cpu_ns_per_event"] > 0 and figures[side]["resident_bytes"] > 1 << 20
    assert "Delivered" in texts_in("a.svg")
    assert not list(Path("scratch").iterdir())


def test_each_workload_delivers_what_sqlite_expects_of_its_folder(programs, server):
    sizes = ["--filters", 2000, "--events", 600, "--seed", 3]
    for name in WORKLOADS:
        folder = programs.write_workload(name, Path("new") / name, *sizes)
        events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
        wanted = sum(map(bool, oracle.matches(events, (folder / "filters.txt").read_text().splitlines())))
        figures = figures_of(run(server, name, *sizes, "--count", 1200))
        assert figures["delivered"] == 2 * wanted > 0
    assert figures_of(run(server, folder, "--count", 600))["delivered"] == wanted
    assert streams(server) == []


def test_a_users_own_files(server):
    write("towns.csv", "\ufeffTowns\r\nname;mag\r\nÅre;4,5\r\nAmes;NA\r\nOulu;2,0\r\n")
    write("mine.txt", "# Mine\r\nmag > 4\r\n")
    words = ["--event-file", "towns.csv", "--null", "NA", "--count", 30]
    assert figures_of(run(server, *words, "--filter-file", "mine.txt", "--subscribers", 2))["delivered"] == 20
    assert figures_of(run(server, *words, "--filter", "mag IS NULL", "--filter", "name < 'Z'"))["delivered"] == 20
    assert "no event matched" in run(server, *words, "--filter", "Mag > 4").finish().messages


def test_it_says_when_the_rate_is_not_reached(programs):
    process = bench(programs, "run", "--server-flag=--max-rate=500", "--server-flag=--max-nodes=1", "--rate", 10000,
                    "--count", 500, "--warm-up", 0).finish()
    assert "the rate was not reached" in process.messages
    assert "Lost 0, repeated 0, out of order 0, wrong 0" in process.stdout.decode()


def start_slowly(server, *words):
    process = run(server, "--stream", "s", "--rate", 100, *words)
    wait_for(lambda: any(stream["published"] > 0 for stream in streams(server)))
    return process


def test_an_interrupt_deletes_the_stream(server):
    process = start_slowly(server, "--duration", "1h")
    assert process.stop(signal.SIGINT) == 1
    assert "interrupted" in process.messages
    assert streams(server) == []


def test_an_event_that_it_never_sent_fails_the_run(server):
    process = start_slowly(server, "--count", 200)
    suspend(process)
    publish(server, "s", [{"n": 1}])
    wake(process)
    assert figures_of(process, 1)["faults"] == NO_FAULTS | {"wrong": 1}
    assert "failed their checks" in process.messages


def test_a_stream_that_exists_is_left_alone(server):
    publish(server, "s", [{"n": 1}])
    assert "the stream s exists" in run(server, "--stream", "s").finish(2).messages
    assert len(streams(server)) == 1


def test_it_will_not_measure_fewer_replicas_than_were_asked_for(server):
    assert "only 1 of 3 replicas" in run(server, "--replicas", 3).finish(1).messages
    assert streams(server) == []


@pytest.mark.parametrize("words, cause", [
    (["run", "tikker"], "the workload must be"),
    (["run", "--size", 15], "--size: use 16 to"),
    (["run", "--rate"], "--rate needs a value"),
    (["run", "--filters", 10], "--filters counts"),
    (["run", "--filter", "a > 1"], "filters need events"),
    (["run", "ticker", "--filter", "a == 1"], "^"),
    (["run", "--count", 1, "--duration", 1], "not both"),
    (["run", "--event-file", "absent.csv"], "cannot open absent.csv"),
    (["workload", "tikker", "."], "there is no workload"),
    (["papers", "skw"], "there is no experiment"),
    (["papers", "--workload", "absent"], "neither a built-in workload nor a folder"),
])
def test_a_wrong_call_is_refused(programs, words, cause):
    assert cause in bench(programs, *words).finish(2).messages


def test_the_papers_experiments(programs):
    write("filters.txt", "".join(f"n >= {n} AND n < {n + 2}\n" for n in range(300)))
    write("events.jsonl", "".join(f'{{"n": {n * 7 % 300}}}\n' for n in range(1500)))
    words = ["--json", "--out", "out", "--matchers", 2, "--filters", 300, "--events", 1500, "--step", "100ms",
             "--workload", "."]
    names = ["matchers", "skew", "linear", "sudden", "failures"]
    started = {name: bench(programs, "papers", name, *words) for name in names}
    found = {name: figures_of(process) for name, process in started.items()}
    for name, sheet in found.items():
        assert sheet == json.loads(Path(f"out/{name}.json").read_text())
        assert sheet["title"] in texts_in(f"out/{name}.svg")
    assert not list(Path("scratch").iterdir())

    one, two = found["matchers"]["rows"]
    assert (one["matchers"], two["matchers"]) == (1, 2)
    assert two["matches_per_event"] == pytest.approx(2995 / 1500, rel=1e-5)
    assert two["cluster"]["most_filters_share"] < 0.7 and two["hpartition"]["most_filters_share"] < 0.7
    assert two["copy"]["most_filters_share"] == one["cluster"]["most_filters_share"] == 1

    matches = [row["matches_per_event"] for row in found["skew"]["rows"]]
    assert len(matches) == 4 and matches == sorted(set(matches))

    assert [row["part"] for row in found["linear"]["rows"]] == ["Low", "Rising", "High", "Falling", "Low again"]
    assert all(found[name]["curves"]["response_ms"]["p50"] for name in ["linear", "sudden"])

    calm, killed = found["failures"]["rows"]
    assert (calm["killed"], killed["killed"]) == (0, 1)
    assert killed.items() >= NO_FAULTS.items() and killed["delivered"] > 0
