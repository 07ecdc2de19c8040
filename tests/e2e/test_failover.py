"""Order and delivery in a cluster, while clients come and go and nodes join and die."""

import itertools
import signal

import pytest

from nodes import Contacts, Load, at, bands, holders, new_etcd, node, scale, scattered, settle, start_nodes
from support import (acknowledged, numbered, publish, received, replay, start_publishing, suspend,
                     wait_for_lines, wake)


@pytest.fixture
def etcd(programs):
    return new_etcd(programs).start()


@pytest.fixture
def nodes(etcd):
    """Three, each with a copy of the stream s."""
    nodes = start_nodes(etcd, "abc")
    nodes[0].seula("stream", "create", "s").finish()
    settle(nodes[0], "s", in_sync=3)
    return nodes


def test_what_is_published_after_subscribing_through_another_broker_is_delivered(nodes):
    for n, (one, other) in enumerate(itertools.permutations(nodes, 2)):
        for stream in ("s", f"new-{n}"):
            subscriber = one.subscribe(stream, f"n = {n}", "--count", 1)
            publish(other, stream, [{"n": n}])
            assert received(subscriber.finish()) == [{"n": n}]


def test_what_a_node_acknowledges_as_soon_as_it_has_restarted_is_delivered(nodes):
    subscriber = Contacts(nodes).subscribe("s")
    for n in range(2):
        restarted = at(nodes, settle(Contacts(nodes), "s", in_sync=3)["leader"])
        restarted.process.stop(signal.SIGKILL)
        publisher = start_publishing(restarted, "s", [{"n": n}], "--connect-timeout", "60s")
        restarted.start_again()
        assert acknowledged(publisher.finish()) == 1
    wait_for_lines(subscriber, 2)
    assert received(subscriber) == replay(Contacts(nodes), "s") == numbered(0, 2)


def test_a_newcomer_receives_though_another_leaves_with_the_same_filter(programs, build, nodes):
    scale(nodes[0], "s", matchers=2, sequencers=3)
    turnover = programs.start([build / "bin" / "turnover", 1000, *(server.address for server in nodes)])
    for rounds in range(100, 1001, 100):  # A busy machine needs more patience than one wait has.
        wait_for_lines(turnover, rounds)
    turnover.finish()


def test_a_counter_over_several_matchers_only_rises_while_a_node_joins(etcd, nodes):
    subscriber = nodes[0].subscribe("s", *bands())
    load = Load(nodes[1], "s")
    wait_for_lines(subscriber, 1000)
    scale(nodes[0], "s", matchers=4, sequencers=4)

    def all_match(count):
        return lambda found: sum(matcher["events"] > 0 for matcher in found["matchers"]) == count
    settle(nodes[0], "s", all_match(3))
    node(etcd, "d")
    settle(nodes[0], "s", all_match(4))
    load.finish(subscriber)


@pytest.mark.parametrize("victim", ["leader", "follower", "matchers", "sequencers"])
def test_after_a_node_is_killed_the_application_sees_only_what_follows(etcd, victim):
    nodes = start_nodes(etcd, "abc", "--role", "broker")
    workers = [node(etcd, role, "--role", role) for role in ("matcher", "sequencer") * 2]
    for broker, worker in itertools.product(nodes, workers):
        broker.process.wait_for_message(f"the node at {worker.address} answers")
    subscriber = Contacts(nodes).subscribe("s", "--count", 200)
    publish(nodes[0], "s", numbered(1, 101))
    wait_for_lines(subscriber, 100)

    found = settle(nodes[0], "s", in_sync=3)
    candidates = {"leader": {found["leader"]}, "follower": holders(found, "copies") - {found["leader"]}}
    at(nodes + workers, min(candidates.get(victim) or holders(found, victim))).process.stop(signal.SIGKILL)
    publish(Contacts(nodes), "s", numbered(101, 201))
    assert received(subscriber.finish()) == numbered(1, 201)


def test_a_scale_out_does_not_wait_for_subscribers_that_stall(nodes):
    stalled = [nodes[0].subscribe("s", *words) for words in
               (bands(), ["--name", "named"], ["--name", "shared", "--group"], ["x < 20", "--lockstep", "set"])]
    lively = nodes[0].subscribe("s", *bands())
    for subscriber in stalled:
        suspend(subscriber)
    load = Load(nodes[1], "s")
    wait_for_lines(lively, 1000)
    scale(nodes[0], "s", matchers=3, sequencers=3)
    settle(nodes[0], "s", lambda found: len(found["matchers"]) == len(found["sequencers"]) == 3)
    load.finish(lively)

    plain, named, worker, member = map(wake, stalled)
    load.finish(plain, named)
    load.finish(member, wants=lambda event: event["x"] < 20)
    worker.wait_until(lambda: len(set(bytes(worker.stdout).split(b"\n")[:-1])) == len(load.events),
                      "every event, at least once")


def test_a_feed_that_is_published_twice_is_stored_once_also_by_the_next_leader(nodes):
    def poll(end):
        return start_publishing(Contacts(nodes), "s", scattered(0, end), "--id", "n").finish().messages

    poll(100)
    assert "50 new, 100 repeats" in poll(150)
    at(nodes, settle(nodes[0], "s", in_sync=3)["leader"]).process.stop(signal.SIGKILL)
    assert "50 new, 150 repeats" in poll(200)
    assert replay(Contacts(nodes), "s") == scattered(0, 200)
