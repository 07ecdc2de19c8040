"""seula-bench peers, against the real servers. Nothing here is timed."""

import json
import os
import signal
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import wait_for

BRIEF = ("--runs", 1, "--duration", "50ms", "--window", 1000)
TOPICS = {"seula", "nats", "mosquitto", "redis"}
STREAMS = {"seula", "jetstream", "redis-streams"}


@pytest.fixture
def scratch(tmp_path):
    """Where the servers run. They must all be gone by the end, with their folders."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    yield folder
    assert not servers_in(folder) and not list(folder.iterdir())


def servers_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(process / "cwd").startswith(str(folder)):
                found.append(process)
        except OSError:
            pass
    return found


def listening_hosts(process):
    sockets = {os.path.realpath(file).rpartition("[")[2].rstrip("]") for file in (process / "fd").iterdir()}
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and row[9] in sockets}


def peers(programs, scratch, *words, **variables):
    return programs.start([programs.bin / "seula-bench", "peers", *words],
                          variables={"TMPDIR": str(scratch), **variables})


def systems_by_row(report):
    return {row["name"]: set(row["measures"][0]["systems"]) for row in report["rows"]}


def test_every_light_peer_does_its_work(programs, scratch):
    rows = {"one-to-ten": TOPICS, "replicated": STREAMS, "ticker": TOPICS, "latency-stored": STREAMS, "idle": STREAMS,
            "curve": {"seula", "seula-curve"}}
    table = peers(programs, scratch, *BRIEF, "--rows", ",".join(rows), "--filters", 3000, "--streams", 5,
                  "--systems", ",".join(set().union(*rows.values())), "--out", "out").finish().stdout.decode()
    report = json.loads(Path("out/report.json").read_text())
    assert systems_by_row(report) == rows
    assert all(system["version"][0].isdigit() for system in report["systems"].values())
    for row in report["rows"]:
        assert not row["failures"] and f"\n{row['name']}: {row['title']}\n" in table
        assert all(system["median"] > 0 for system in row["measures"][1]["systems"].values())
        assert rows[row["name"]] <= set(ElementTree.parse(f"out/{row['name']}.svg").getroot().itertext())


def test_leads_are_taken_within_rounds_and_a_missing_peer_is_named(programs, scratch):
    """Debian puts redis-server in /usr/bin, and nats-server in /usr/sbin, which is always searched."""
    process = peers(programs, scratch, "--runs", 3, "--duration", "50ms", "--rows", "one-to-one", "--json",
                    "--systems", "seula,nats,redis", PATH=str(scratch)).finish()
    report = json.loads(process.stdout)
    assert "redis-server" in report["skipped"]["redis"]
    assert systems_by_row(report) == {"one-to-one": {"seula", "nats"}}
    for measure in report["rows"][0]["measures"]:
        ours, theirs = measure["systems"]["seula"], measure["systems"]["nats"]
        leads = [a / b if measure["more_is_better"] else b / a for a, b in zip(ours["runs"], theirs["runs"])]
        assert len(leads) == 3 and theirs["lead"]["runs"] == pytest.approx(leads)
        assert theirs["lead"]["median"] == pytest.approx(statistics.median(leads))
        assert [ours["low"], ours["median"], ours["high"]] == sorted(ours["runs"])


def test_libnats_does_its_work_or_is_named_as_missing(programs, scratch, build):
    rows = {"one-to-ten": {"nats-libnats"}, "replicated": {"jetstream-libnats"}, "ticker": {"nats-libnats"},
            "latency-stored": {"jetstream-libnats"}}
    is_built = "SEULA_LIBNATS:BOOL=ON" in (build / "CMakeCache.txt").read_text()
    process = peers(programs, scratch, *BRIEF, "--rows", ",".join(rows), "--filters", 3000, "--json",
                    "--systems", "nats-libnats,jetstream-libnats").finish(0 if is_built else 1)
    report = json.loads(process.stdout)
    assert systems_by_row(report) == (rows if is_built else {})
    named = {name for name, cause in report["skipped"].items() if "SEULA_LIBNATS" in cause}
    assert named == (set() if is_built else {"nats-libnats", "jetstream-libnats"})


def start_long_run(programs, scratch, systems):
    process = peers(programs, scratch, "--systems", ",".join(systems), "--rows", "latency", "--duration", "1h")
    wait_for(lambda: len(servers := servers_in(scratch)) == len(systems) and all(map(listening_hosts, servers)))
    return process


def test_servers_listen_on_loopback_and_end_with_ctrl_c(programs, scratch):
    process = start_long_run(programs, scratch, TOPICS)
    assert set().union(*map(listening_hosts, servers_in(scratch))) == {"0100007F"}
    assert process.stop(signal.SIGINT) == 1


def test_a_server_that_dies_gets_no_figure(programs, scratch):
    process = start_long_run(programs, scratch, ["redis"])
    for server in servers_in(scratch):
        os.kill(int(server.name), signal.SIGKILL)
    table = process.finish(1).stdout.decode()
    assert "FAILED redis: " in table and "Latency p50" not in table


def test_activemq_delivers_what_its_selectors_match(programs, scratch, pytestconfig):
    if not pytestconfig.getoption("--activemq"):
        pytest.skip("it is slow and needs ActiveMQ, so it runs only with --activemq")
    process = peers(programs, scratch, "--runs", 1, "--duration", "1s", "--window", 100, "--java-warm-up", 0,
                    "--rows", "ranges", "--systems", "activemq", "--filters", 1000, "--json").finish()
    assert systems_by_row(json.loads(process.stdout)) == {"ranges": {"activemq"}}


@pytest.mark.parametrize("words, cause", [
    (["--rows", "one-to-two"], "one-to-ten"),
    (["--systems", "kafka"], "mosquitto"),
    (["--runs", "0"], "--runs"),
    (["--rows", "ranges", "--systems", "nats"], "none of those systems"),
])
def test_a_wrong_call_is_refused(programs, scratch, words, cause):
    assert cause in peers(programs, scratch, *words).finish(2).messages
