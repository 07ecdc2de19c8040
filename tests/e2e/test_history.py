"""Real processes under signals, judged by the checker that judges the simulator."""

import re

import pytest

from chaos.cluster import Cluster
from chaos.history import History
from chaos.one_machine import OneMachine
from chaos.trial import run_trial
from chaos.workload import SUBSCRIBERS


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "history.txt")


@pytest.fixture
def seed(pytestconfig):
    return pytestconfig.getoption("--trial-seed")


@pytest.fixture
def duration_s(pytestconfig):
    return pytestconfig.getoption("--trial-seconds")


def judge(programs, history):
    programs.start([programs.bin / "history-check", history.path]).finish()
    text = history.path.read_text()
    seats = re.findall(r" (\S+)\.\d+ got ", text)
    assert set(seats) == set(SUBSCRIBERS)
    print(f"\n{text.count(' audit got ')} events, {len(seats)} deliveries")


def test_the_promises_hold_while_the_server_and_its_clients_are_harmed(programs, data, history, seed, duration_s):
    run_trial(programs, OneMachine(programs, data, history), history, seed, duration_s)

    judge(programs, history)


def test_the_promises_hold_while_a_cluster_and_its_network_are_harmed(programs, network, history, seed, duration_s):
    cluster = Cluster(programs, network, history, seed)

    run_trial(programs, cluster, history, seed, duration_s)

    cluster.check_all_run()
    for (harm, victim), count in sorted(cluster.tally.items()):
        print(f"{count:4} {harm}, {victim}")
    print(f"{network.dropped_packets} packets dropped")
    assert network.dropped_packets > 0
    assert cluster.widest["matcher"] > 1 and cluster.widest["sequencer"] > 1
    judge(programs, history)
