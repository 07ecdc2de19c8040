"""The scaling loop on real processes. With -s, the trials print how quick it was."""

import contextlib
import signal
import time

import pytest

from chaos.history import SERVER, History
from chaos.surge import BASE_RATE, Fleet, Surge
from nodes import Contacts, at, new_etcd, start_nodes, wait_for_answer
from support import ask, settings_of, wait_for


def decisions_of(server, action):
    return [row for row in ask(server, "scaling", "history")["decisions"] if row["action"] == action]


def wait_for_release(server, fleet):
    """Returns how long it took until the driver had no node, and no process was left of one."""
    began = time.monotonic()
    wait_for_answer(server, ["scaling"], lambda found: found["nodes"] == [])
    wait_for(lambda: fleet.processes() == [])
    return time.monotonic() - began


def tell_of_waits(waits):
    print(f"{len(waits)} deliveries, {sum(wait > 1 for wait in waits) / len(waits):.1%} after over 1 s, "
          f"the slowest after {waits[-1]:.1f} s")


def rise_suddenly(surge):
    surge.rise(3 * BASE_RATE)
    print(f"\n4 {surge.layer} at work {surge.wait_for_width(4):.1f} s after the rise")
    surge.flow_for(5)
    surge.wait_for_delivery()
    surge.fall()


def rise_linearly(surge):
    for _ in range(12):
        surge.flow_for(2)
        surge.rise(BASE_RATE // 4)
    print(f"\n4 {surge.layer} at work {surge.wait_for_width(4):.1f} s after the top")
    for _ in range(12):
        surge.flow_for(2)
        surge.fall()


@pytest.mark.parametrize("layer", ["matchers", "sequencers"])
@pytest.mark.parametrize("shape", [rise_suddenly, rise_linearly])
def test_a_load_of_four_times_gets_its_nodes_and_then_loses_them(programs, data, tmp_path, pytestconfig, shape, layer):
    if (shape, layer) != (rise_suddenly, "sequencers") and not pytestconfig.getoption("--all-shapes"):
        pytest.skip("it takes a minute, so it runs only with --all-shapes")
    fleet = Fleet()
    server = programs.serve(data, *fleet.flags)
    surge = Surge(programs, server, History(tmp_path / "history.txt"), layer)
    surge.rise(BASE_RATE)
    surge.flow_for(4)

    shape(surge)
    assert fleet.processes() != []
    print(f"back at one node {wait_for_release(server, fleet):.0f} s after the fall")

    tell_of_waits(surge.finish())
    assert any(row["layer"] == layer and row["to"] >= 4 and "events/s" in row["reason"]
               for row in decisions_of(server, "scale"))


def test_no_event_or_node_is_lost_when_the_controller_dies_in_mid_action(programs, tmp_path):
    fleet = Fleet()
    history = History(tmp_path / "history.txt")
    brokers = start_nodes(new_etcd(programs).start(), "abc", *fleet.flags)
    cluster = Contacts(brokers)
    surge = Surge(programs, cluster, history, "matchers")

    @contextlib.contextmanager
    def controller_killed_at(action):
        status = wait_for_answer(cluster, ["status"], lambda found: any(n.get("controller") for n in found["nodes"]))
        controller = at(brokers, next(node["address"] for node in status["nodes"] if node.get("controller")))
        said = len(controller.process.messages)
        yield
        controller.process.wait_until(lambda: action in controller.process.messages[said:], action)
        history.note_fault(SERVER, "crash")
        controller.restart(signal.SIGKILL)
        history.note_fault(SERVER, "crash")

    surge.rise(BASE_RATE)
    surge.flow_for(1)
    with controller_killed_at("matchers: start"):
        surge.rise(5 * BASE_RATE)
    surge.wait_for_width(5)
    surge.wait_for_delivery()
    with controller_killed_at("matchers: quarantine"):
        surge.fall()

    wait_for_release(cluster, fleet)
    surge.finish()


def test_the_policy_and_its_settings_change_while_running_and_outlast_a_restart(server):
    assert ask(server, "scaling")["policy"] == "model"

    server.seula("scaling", "set", "policy=hpa", "target=50%", "max-nodes=5").finish()
    server.restart()

    assert settings_of(server).items() >= {"policy": "hpa", "target": "0.5", "max-nodes": "5"}.items()
    assert [row["reason"] for row in decisions_of(server, "tune")] == ["policy=hpa", "target=50%", "max-nodes=5"]
    assert "overrule the flags: policy=hpa target=50% max-nodes=5" in server.process.messages
    assert "target=50%" in server.seula("scaling", "history").finish().stdout.decode()
    server.seula("scaling", "reset").finish()
    assert "model" in server.seula("scaling").finish().stdout.decode().splitlines()[1]


def test_a_drivers_node_is_drained_by_name_and_replaced(programs, data):
    server = programs.serve(data, "--min-nodes", 2, "--max-nodes", 3)

    def ids(found):
        return {node["id"] for node in found["nodes"] if node["roles"] == ["matcher"] and node["state"] == "serving"}

    first = ids(wait_for_answer(server, ["status"], ids))

    server.seula("node", "drain", "seula-matcher-0").finish()

    wait_for_answer(server, ["status"], lambda found: ids(found) - first and not ids(found) & first)


@pytest.mark.parametrize("words, cause", [
    (["scaling", "set", "policy=best"], "'best' is not a policy"),
    (["scaling", "set", "hpa"], "NAME=VALUE"),
    (["scaling", "set", "min-nodes=4", "max-nodes=3"], "max-nodes"),
    (["scaling", "set", "policy=hpa", "goal=1"], "'goal' is not a setting"),
    (["scale", "matchers", "200"], "max-nodes"),
])
def test_a_wrong_setting_is_refused_and_changes_nothing(server, words, cause):
    before = settings_of(server)

    assert cause in server.seula(*words).finish(2).messages

    assert settings_of(server) == before
