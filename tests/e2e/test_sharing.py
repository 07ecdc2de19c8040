"""Groups, their dead letters, and lockstep sets.

Members append to one file, and acknowledge only after writing, so the file shows the order of their work."""

import json
import signal
from pathlib import Path

import pytest

from support import (ask, info, numbered, publish, received, register, replay, resume, start_publishing,
                     subscriber_info, suspend, wait_for, wait_for_lines, wake)

POOL = ["--name", "pool", "--group"]


@pytest.fixture
def journal(programs):
    with open("journal.jsonl", "ab") as file:
        yield file


def journal_lines():
    return [json.loads(line) for line in Path("journal.jsonl").read_text().split("\n")[:-1]]


def keyed(first, end):
    return [{"n": n, "k": n * n % 7} for n in range(first, end)]


def by_key(events):
    return sorted(events, key=lambda event: event["k"])


def test_a_group_shares_its_events_among_all_members(server):
    members = [server.subscribe("s", *POOL, "n % 2 = 0") for _ in range(3)]
    publish(server, "s", numbered(0, 6000))
    wait_for(lambda: subscriber_info(server, "s", "pool")["lag_events"] == 0)
    assert [member.stop() for member in members] == [0, 0, 0]
    shares = [[event["n"] for event in received(member)] for member in members]
    assert all(shares) and sorted(sum(shares, [])) == list(range(0, 6000, 2))
    assert resume(server, "s", "pool", "--group") == []


def test_a_key_stays_in_order_while_members_join(server, journal):
    register(server, "s", "pool", "--group", "--key", "k")
    publisher = start_publishing(server, "s", keyed(0, 3000), "--rate", 10_000)
    for _ in range(3):
        server.subscribe("s", *POOL, "--key", "k", stdout=journal)
    publisher.finish()
    wait_for(lambda: len(journal_lines()) >= 3000)
    assert by_key(journal_lines()) == by_key(keyed(0, 3000))


@pytest.mark.parametrize("flags", [[], ["--format", "csv"]], ids=["jsonl", "csv"])
def test_a_member_works_through_a_backlog_of_one_key(server, flags):
    register(server, "s", "pool", "--group", "--key", "k")
    publish(server, "s", numbered(0, 300, k=1))
    member = server.seula("sub", "s", *POOL, "--key", "k", "--until-end", *flags).finish()
    assert len(member.stdout.splitlines()) == 300 + bool(flags)


def test_what_a_member_leaves_goes_to_the_next(server):
    register(server, "s", "pool", "--group")
    publish(server, "s", numbered(0, 100))
    shares = [resume(server, "s", "pool", "--group", "--count", count) for count in (1, 9, 20, 1000)]
    assert sorted(event["n"] for share in shares for event in share) == list(range(100))


@pytest.mark.parametrize("words, cause", [
    ([*POOL, "--key", "k", "n > 1"], "filters"), ([*POOL, "--key", "other", "n > 0"], "key"),
    (["--name", "pool", "n > 0"], "group"),
], ids=["filters", "key", "kind"])
def test_a_member_that_disagrees_is_refused(server, words, cause):
    member = server.subscribe("s", *POOL, "--key", "k", "n > 0", "--count", 1)
    assert cause in server.seula("sub", "s", *words).finish(1).messages
    publish(server, "s", numbered(0, 2, k=0))
    assert received(member.finish()) == [{"n": 1, "k": 0}]


@pytest.mark.parametrize("fate", ["killed", "silent"])
def test_a_lost_members_events_are_redelivered(programs, data, fate):
    server = programs.serve(data, "--ack-timeout", "300ms" if fate == "silent" else "1h")
    lost = server.subscribe("s", *POOL)
    suspend(lost)
    publish(server, "s", numbered(0, 20))
    heir = server.subscribe("s", *POOL, "--count", 20)
    if fate == "killed":
        lost.stop(signal.SIGKILL)
    assert sorted(event["n"] for event in received(heir.finish())) == list(range(20))


def test_a_group_loses_nothing_in_a_restart(server, journal):
    for _ in range(2):
        server.subscribe("s", *POOL, "--key", "k", stdout=journal)
    publisher = start_publishing(server, "s", keyed(0, 2000), "--rate", 4000)
    wait_for(lambda: len(journal_lines()) > 200)
    server.restart()
    publisher.finish()
    wait_for(lambda: subscriber_info(server, "s", "pool")["lag_events"] == 0)
    first_times = list({event["n"]: event for event in journal_lines()}.values())
    assert by_key(first_times) == by_key(keyed(0, 2000))


def test_an_event_that_keeps_failing_becomes_a_dead_letter(programs, data):
    server = programs.serve(data, "--max-tries", 3)
    register(server, "s", "pool", "--group", "--key", "k")
    publish(server, "s", numbered(0, 3, k=1))
    with open("/dev/full", "wb") as full:
        for _ in range(3):
            assert [stream["name"] for stream in ask(server, "stream", "list")["streams"]] == ["s"]
            server.seula("sub", "s", *POOL, "--key", "k", stdout=full).finish(1)
    assert resume(server, "s", "pool", "--group", "--key", "k") == numbered(1, 3, k=1)
    server.restart()
    assert replay(server, "s.dead") == numbered(0, 1, k=1)
    assert resume(server, "s", "pool", "--group", "--key", "k") == []


@pytest.mark.parametrize("is_named", [False, True], ids=["unnamed", "named"])
def test_a_lockstep_set_handles_shared_events_in_step(server, journal, is_named):
    divisors = [1, 2, 3]
    members = [server.subscribe("s", "--lockstep", "set", f"n % {divisor} = 0", "--count", 600 // divisor,
                                *["--name", f"m{divisor}"] * is_named, stdout=journal) for divisor in divisors]
    publish(server, "s", numbered(0, 600))
    for member in members:
        member.finish()
    # Each event conflicts with the one before, since the first member wants both.
    assert journal_lines() == [{"n": n} for n in range(600) for divisor in divisors if n % divisor == 0]


def test_a_silent_member_holds_up_its_set_alone_until_it_expires(programs, data):
    server = programs.serve(data, "--ack-timeout", "500ms")
    silent, other = (server.subscribe("s", "--lockstep", "set", "--count", 3) for _ in range(2))
    suspend(silent)
    publish(server, "s", numbered(0, 3))
    assert received(other.finish()) == numbered(0, 3)
    assert "ack-timeout" in wake(silent).finish(1).messages


def test_events_that_do_not_conflict_pass_a_silent_member(programs, data):
    server = programs.serve(data, "--ack-timeout", "1h")
    silent = server.subscribe("s", "--lockstep", "set", "n = 0 OR n = 3", "--count", 2)
    other = server.subscribe("s", "--lockstep", "set", "n > 0")
    outsider = server.subscribe("s", "--count", 4)
    suspend(silent)
    publish(server, "s", numbered(0, 4))
    wait_for_lines(other, 2)
    outsider.finish()
    assert info(server, "s")["events"] == 4 and received(other) == numbered(1, 3)
    assert received(wake(silent).finish()) == [{"n": 0}, {"n": 3}]
    wait_for_lines(other, 3)


def test_a_misspelt_key_earns_a_warning(server):
    publish(server, "s", keyed(0, 3))
    member = server.seula("sub", "s", *POOL, "--key", "K", "--from", "start", "--until-end").finish()
    assert "did you mean k?" in member.messages
