"""The demo and the measurements, at a small size."""

import os
import re
import signal
import sys

import pytest

from support import ROOT


@pytest.fixture
def script(programs, build, tmp_path):
    """Starts a script in a process group of its own, as a shell would, with tmp_path for its scratch folders."""
    def start(name, *words, **variables):
        return programs.start([sys.executable, "-m", f"bench.{name}", "--build", build, *words], cwd=ROOT,
                              variables=variables | {"TMPDIR": str(tmp_path)}, start_new_session=True)
    return start


def assert_nothing_is_left(process, tmp_path):
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.killpg(process.child.pid, 0)


def test_the_demo_shows_alerts_and_a_rate(script, tmp_path):
    demo = script("demo.quakes", "--filters", 2000, "--events", 20_000).finish()
    shown = demo.stdout.decode()
    assert re.search(r"M\d\.\d (Alaska|California|Chile|Oaxaca) .*-> +americas", shown)
    assert re.search(r"sites +[1-9][\d,]* alerts", shown)
    assert re.search(r"[1-9][\d,]* events a second", shown)
    assert_nothing_is_left(demo, tmp_path)


@pytest.mark.parametrize("send, how", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)], ids=["ctrl-c", "term"])
def test_the_demo_cleans_up_when_interrupted(script, tmp_path, send, how):
    # The leak check forks as a program exits, and would leave an orphan if the program were killed just then.
    demo = script("demo.quakes", "--filters", 100, ASAN_OPTIONS="detect_leaks=0")
    demo.wait_until(lambda: b"->" in demo.stdout, "an alert")
    send(demo.child.pid, how)
    assert demo.finish(128 + how).messages == ""
    assert_nothing_is_left(demo, tmp_path)


def test_the_rate_benchmark_checks_its_deliveries(script, tmp_path):
    benchmark = script("measure.rate", "--filters", 5000, "--events", 2000, "--passes", 3, "--runs", 2).finish()
    assert benchmark.stdout.count(b"deliveries equal SQLite's") == 2
    assert_nothing_is_left(benchmark, tmp_path)


@pytest.mark.parametrize("name, sizes, last_line", [
    ("stall", ["--megabytes", 100], "told of its gap"),
    ("catch_up", ["--events", 2000, "--passes", 3, "--runs", 1], "median: "),
    ("share", ["--events-each", 10, "--runs", 1], "lockstep set of 32: "),
    ("stored", ["--subscribers", 3, "--filters-each", 500], "every subscriber got its own event"),
    ("crowd", ["--subscribers", 110, "--events-each", 3], "330 events delivered"),
    ("restart", ["--megabytes", 10], "log of 1"),
], ids=lambda value: value if isinstance(value, str) and " " not in value else "")
def test_a_measurement_runs(script, tmp_path, name, sizes, last_line):
    measurement = script(f"measure.{name}", *sizes).finish()
    assert last_line in measurement.stdout.decode().splitlines()[-1]
    assert_nothing_is_left(measurement, tmp_path)
