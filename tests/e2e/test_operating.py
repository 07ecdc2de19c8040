"""What an operator does to a cluster, and what the cluster mends by itself."""

import re
import shutil
import signal
from pathlib import Path

import pytest

from bench.demo.cluster import wait_for_mesh
from nodes import (Contacts, Load, at, bands, folder_of, holders, new_etcd, node, scale, settle, start_nodes,
                   wait_for_answer)
from support import (ask, numbered, publish, received, register, replay, resume, segments, subscriber_info,
                     wait_for, wait_for_lines)

PADDING = "x" * 200
PATIENT = ["--drain-timeout", "100s"]


@pytest.fixture
def etcd(programs):
    return new_etcd(programs).start()


def listed(server):
    return {found["address"]: found for found in ask(server, "node", "list")["nodes"]}


def create(server, streams):
    for maker in [server.seula("stream", "create", stream) for stream in streams]:
        maker.finish()


def fill(server, stream, first, end):
    publish(server, stream, numbered(first, end, padding=PADDING))


def replay_alone(programs, server, stream):
    """What one node's folder holds, with no other to help it."""
    server.process.stop(signal.SIGKILL)
    (folder_of(server) / "cluster").unlink()
    return replay(programs.serve(folder_of(server)), stream)


def test_one_machine_becomes_the_first_node_of_a_cluster(programs, etcd):
    alone = programs.serve(Path("a"))
    register(alone, "s", "even", "n % 2 = 0")
    register(alone, "s", "shared", "--group", "--key", "n", "n < 3")
    publish(alone, "s", numbered(0, 10))
    assert received(alone.seula("sub", "s", "--name", "even", "--count", 2).finish()) == [{"n": 0}, {"n": 2}]
    incarnation = ask(alone, "stream", "info", "s")["incarnation"]
    assert alone.process.stop() == 0

    first = node(etcd, "a")
    wait_for(lambda: etcd.keys("/seula/streams/"))
    others = start_nodes(etcd, "bc")
    settle(first, "s", in_sync=3, incarnation=incarnation)
    first.process.stop(signal.SIGKILL)

    publish(others[0], "s", numbered(10, 12))
    assert replay(others[1], "s") == numbered(0, 12)
    assert resume(others[0], "s", "even") == numbered(4, 12)[::2]
    assert subscriber_info(others[1], "s", "shared")["key"] == "n"
    assert sorted(event["n"] for event in resume(others[1], "s", "shared", "--group", "--key", "n")) == [0, 1, 2]


def test_a_folders_stream_whose_name_is_taken_is_kept_until_the_name_is_free(programs, etcd):
    alone = programs.serve(Path("a"))
    publish(alone, "s", numbered(0, 2))
    assert alone.process.stop() == 0
    first, = start_nodes(etcd, "b")
    publish(first, "s", numbered(5, 6))

    late = node(etcd, "a")
    late.process.wait_for_message("the cluster has a stream of that name")
    assert replay(late, "s") == numbered(5, 6)
    first.seula("stream", "delete", "s").finish()
    late.restart(signal.SIGTERM)
    wait_for(lambda: etcd.keys("/seula/streams/"))
    assert replay(late, "s") == numbered(0, 2)


def test_a_lost_etcd_is_replaced_as_the_manual_says(programs, etcd):
    nodes = start_nodes(etcd, "abc")
    register(nodes[0], "s", "kept", "n > 0")
    publish(nodes[0], "s", numbered(0, 3))
    leader = settle(nodes[0], "s", in_sync=3)["leader"]
    etcd.processes[0].stop(signal.SIGKILL)
    shutil.rmtree(etcd.folders[0])
    etcd.start()
    for server in nodes:
        server.process.finish(1)
        (folder_of(server) / "cluster").unlink()
        if server.address != leader:
            shutil.rmtree(folder_of(server) / "streams" / "s")
    for server in nodes:
        server.start_again()
    wait_for_answer(nodes[0], ["stream", "list"], lambda answer: answer["streams"])
    settle(nodes[0], "s", in_sync=3)
    assert resume(nodes[0], "s", "kept") == numbered(1, 3)


def test_a_stream_that_a_restored_etcd_lacks_is_set_aside(programs, etcd):
    only, = start_nodes(etcd, "a")
    only.process.wait_for_message("reached etcd")
    etcd.processes[0].stop(signal.SIGKILL)
    shutil.copytree(etcd.folders[0], "backup")
    etcd.start()
    publish(only, "s", numbered(0, 3))
    only.process.stop(signal.SIGKILL)
    etcd.processes[0].stop(signal.SIGKILL)
    shutil.rmtree(etcd.folders[0])
    shutil.copytree("backup", etcd.folders[0])
    etcd.start()

    only.start_again()
    only.process.wait_for_message("setting our copy aside")
    wait_for(Path("a/streams/.aside-s").exists)
    shutil.copytree("a/streams/.aside-s", "rescued/streams/s")
    assert replay(programs.serve(Path("rescued")), "s") == numbered(0, 3)


def test_a_clone_of_a_broker_is_named_as_one(etcd):
    first, = start_nodes(etcd, "a")
    publish(first, "s", numbered(0, 3))
    shutil.copytree("a", "clone")
    clone = node(etcd, "clone")
    clone.process.wait_for_message(f"the node at {first.address} has a copy of our data folder")
    publish(first, "s", numbered(3, 5))
    assert replay(first, "s") == numbered(0, 5)
    assert "leading in epoch" not in clone.process.messages


def test_streams_spread_over_the_brokers(etcd):
    nodes = start_nodes(etcd, "abc")
    streams = [f"s{n}" for n in range(40)]  # One broker leads none in one run of 3 million.
    create(nodes[0], streams)
    wait_for_answer(nodes[1], ["node", "list"], lambda answer: all(
        found["leads"] > 0 and found["copies"] == len(streams) for found in answer["nodes"]))
    found = ask(nodes[2], "stream", "list")["streams"]
    assert sorted(stream["name"] for stream in found) == sorted(streams)
    assert {stream["leader"] for stream in found} == {server.address for server in nodes}


@pytest.mark.parametrize("is_wiped", [False, True], ids=["returning", "wiped"])
def test_a_replica_catches_up(programs, etcd, is_wiped):
    nodes = start_nodes(etcd, "abc", "--segment-size", "64KiB")
    register(nodes[0], "s", "late", "n >= 1990")
    fill(nodes[0], "s", 0, 1000)
    absent = at(nodes, settle(nodes[0], "s", in_sync=3)["leader"])
    absent.process.stop(signal.SIGKILL)
    if is_wiped:
        shutil.rmtree(folder_of(absent))
    fill(Contacts(nodes), "s", 1000, 2000)
    absent.start_again()
    settle(absent, "s", in_sync=3)
    assert replay_alone(programs, absent, "s") == numbered(0, 2000, padding=PADDING)
    assert len(resume(Contacts(nodes), "s", "late")) == 10


def find_padding(server, index):
    """The segment of s, and the place in it, of the padding of the event with this index."""
    return [(segment, found.start()) for segment in segments(folder_of(server), "s")
            for found in re.finditer(PADDING.encode(), segment.read_bytes())][index]


def test_a_damaged_segment_is_mended_from_another_replica(etcd):
    nodes = start_nodes(etcd, "abc", "--segment-size", "64KiB")
    fill(nodes[0], "s", 0, 2000)
    settle(nodes[0], "s", in_sync=3)
    # Only a leader reads its copy, and another may yet take the lead, so each has damage of its own.
    sound = {}
    for server, n in zip(nodes, (100, 900, 1700)):
        segment, place = find_padding(server, n)
        sound[server.address] = segment, place
        with segment.open("r+b") as file:
            file.seek(place)
            file.write(b"y")

    assert replay(nodes[0], "s") == numbered(0, 2000, padding=PADDING)
    menders = [server for server in nodes if "mending from another replica" in server.process.messages]
    assert menders
    for server in menders:
        segment, place = sound[server.address]
        assert segment.name in server.process.messages
        wait_for(lambda segment=segment, place=place: segment.read_bytes()[place] == ord("x"))
    settle(nodes[0], "s", in_sync=3)


def test_copies_move_to_a_new_broker_and_off_a_drained_one(programs, etcd):
    nodes = start_nodes(etcd, "abc")
    streams = [f"s{n}" for n in range(12)]  # A fourth broker is given none in one run of 16 million.
    for stream in streams:
        fill(nodes[0], stream, 0, 100)
    subscriber = Contacts(nodes).subscribe("busy")
    load = Load(Contacts(nodes), "busy")
    new = node(etcd, "d")
    wait_for_mesh([*nodes, new])
    wait_for_answer(new, ["node", "list"], lambda answer: all(
        found["copies"] > 0 for found in answer["nodes"] if found["address"] == new.address))

    old = nodes[0]
    assert "can be stopped" in nodes[1].seula("node", "drain", old.address).finish().messages
    drained = listed(new)[old.address]
    assert [drained[key] for key in ("state", "leads", "copies", "filters", "units")] == ["drained", 0, 0, 0, 0]
    wait_for(lambda: not any((folder_of(old) / "streams").iterdir()))
    assert old.process.stop() == 0
    for stream in [*streams, "busy"]:
        assert holders(settle(new, stream, in_sync=3), "copies") == {server.address for server in [*nodes[1:], new]}
    load.finish(subscriber)
    assert replay_alone(programs, new, streams[0]) == numbered(0, 100, padding=PADDING)


def test_a_drain_that_would_cost_a_copy_is_refused(etcd):
    nodes = start_nodes(etcd, "abc")
    fill(nodes[0], "s", 0, 1)
    settle(nodes[0], "s", in_sync=3)
    refusal = nodes[0].seula("node", "drain", nodes[1].address).finish(1).messages
    assert "stream 's' has 3 replicas, and only 2 other brokers serve" in refusal
    assert "no node" in nodes[0].seula("node", "drain", "nobody").finish(1).messages
    assert [found["state"] for found in listed(nodes[0]).values()] == ["serving"] * 3

    nodes[0].seula("stream", "set", "s", "--replicas", 2).finish()
    nodes[0].seula("node", "drain", listed(nodes[0])[nodes[1].address]["id"]).finish()
    assert holders(settle(nodes[0], "s", in_sync=2), "copies") == {nodes[0].address, nodes[2].address}


def test_a_stream_that_has_too_few_copies_says_so_until_it_is_let_go_on_with_one(etcd):
    nodes = start_nodes(etcd, "abc")
    fill(nodes[0], "s", 0, 1)
    found = settle(nodes[0], "s", in_sync=3)
    leader = at(nodes, found["leader"])
    for server in nodes:
        if server is not leader:
            server.process.stop(signal.SIGKILL)
    found = wait_for_answer(leader, ["stream", "info", "s"], lambda found: found["state"] == "stalled")
    assert "needs 2 copies in sync, and has 1" in found["problem"]
    leader.seula("stream", "set", "s", "--replicas", 1).finish()
    fill(leader, "s", 1, 2)
    assert replay(leader, "s") == numbered(0, 2, padding=PADDING)
    leader.process.wait_for_message(f"stream 's': leading in epoch {found['epoch']}, with 1 copy in sync")


def test_settings_are_refused_while_etcd_is_away(etcd):
    server, = start_nodes(etcd, "a")
    fill(server, "s", 0, 1)
    etcd.processes[0].stop(signal.SIGKILL)
    assert "cannot reach" in server.seula("scale", "matchers", 2, "--stream", "s").finish(1).messages
    fill(server, "s", 1, 2)


def test_a_stream_is_scaled_out_and_in_by_hand(etcd):
    nodes = start_nodes(etcd, "abc")
    subscribers = [nodes[0].subscribe("s", *bands()) for _ in range(3)]
    load = Load(nodes[1], "s")
    wait_for_lines(subscribers[0], 1000)
    found = settle(nodes[2], "s")
    assert [len(found[key]) for key in ("matchers", "sequencers", "cubes")] == [1, 1, 1]

    assert ask(nodes[0], "scale", "matchers", 2, "--stream", "s")["moving"]
    assert "too few matchers (3)" in nodes[0].seula("scale", "matchers", 5, "--stream", "s").finish().messages
    scale(nodes[0], "s", matchers=3, sequencers=2)
    found = settle(nodes[2], "s", lambda found: len(found["matchers"]) == 3 and len(found["sequencers"]) == 2
                   and all(cube["events"] > 0 for cube in found["cubes"]), scale_matchers=3, scale_sequencers=2)
    assert {owner for cube in found["cubes"] for owner in cube["owners"]} == {server.address for server in nodes}
    assert all("x" in cube["bounds"] for cube in found["cubes"])
    text = nodes[2].seula("stream", "info", "s").finish().stdout.decode()
    assert all(server.address in text for server in nodes) and "%" in text
    wait_for_answer(nodes[0], ["node", "list"], lambda answer: all(
        0 < found["filters"] < 300 and found["events"] > 0 for found in answer["nodes"]))
    assert sum(found["units"] for found in listed(nodes[0]).values()) == 3

    scale(nodes[0], "s", matchers=1, sequencers=1)
    settle(nodes[2], "s", lambda found: len(found["matchers"]) == len(found["sequencers"]) == 1)
    load.finish(*subscribers)


def test_sigterm_hands_over_before_the_node_exits(etcd):
    # No silence is long enough to cause an election, so only a handover can give the stream a new leader.
    nodes = start_nodes(etcd, "abc", "--node-timeout", "60s", *PATIENT)
    subscriber = Contacts(nodes).subscribe("s")
    load = Load(Contacts(nodes), "s")
    idle = [f"idle-{n}" for n in range(20)]  # Nothing but the signal wakes these.
    create(nodes[0], idle)
    wait_for_answer(nodes[0], ["stream", "list"], lambda answer: all(
        found.get("in_sync") == 3 and not found["moving"] for found in answer["streams"]))
    leader = at(nodes, settle(nodes[0], "s")["leader"])
    assert leader.process.stop() == 0
    assert "drain-timeout" not in leader.process.messages
    found = ask(Contacts(nodes), "stream", "info", "s")
    assert found["state"] == "serving"
    assert leader.address not in {found["leader"], *holders(found, "matchers"), *holders(found, "sequencers")}
    load.wait_for_progress(subscriber)
    load.finish(subscriber)


def test_a_rolling_restart_under_load_loses_nothing(etcd):
    nodes = start_nodes(etcd, "abc", *PATIENT)
    everyone = Contacts(nodes)
    subscribers = [everyone.subscribe("s", *words) for words in
                   (bands(), ["--name", "named"])]
    members = [everyone.subscribe("s", "x < 20", "--lockstep", "set") for _ in range(2)]
    scale(everyone, "s", matchers=2, sequencers=3)
    load = Load(everyone, "s")
    for server in nodes:
        settle(everyone, "s", in_sync=3)
        server.restart(signal.SIGTERM)
        load.wait_for_progress(subscribers[0])
    load.finish(*subscribers)
    load.finish(*members, wants=lambda event: event["x"] < 20)
    assert replay(everyone, "s") == load.events
