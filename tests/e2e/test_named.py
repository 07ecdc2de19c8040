"""Named subscribers, starting from a time, and seula subscriber."""

import datetime
import os
import re
import select
import signal
import time

import pytest

from support import (ask, info, numbered, publish, received, register, replay, resume, subscriber_info, wait_for,
                     wait_for_lines, write)


def test_it_misses_nothing_while_it_is_away(server):
    publish(server, "s", numbered(0, 10))
    register(server, "s", "odd", "n % 2 = 1")
    publish(server, "s", numbered(10, 1000))
    assert resume(server, "s", "odd", "--count", 300) == numbered(10, 610)[1::2]
    assert resume(server, "s", "odd", "n % 2 = 1") == numbered(610, 1000)[1::2]
    assert resume(server, "s", "odd") == []


def test_a_new_name_with_no_filter_gets_everything(server):
    publish(server, "s", numbered(0, 3))
    assert resume(server, "s", "all", "--from", "start") == numbered(0, 3)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
def test_filters_and_cursor_outlive_the_server(server, how):
    register(server, "s", "w", "n < 5", "n >= 95")
    publish(server, "s", numbered(0, 100))
    assert resume(server, "s", "w", "--count", 3) == numbered(0, 3)
    server.restart(how)
    publish(server, "s", [{"n": 50}, {"n": -1}])
    assert resume(server, "s", "w") == numbered(3, 5) + numbered(95, 100) + [{"n": -1}]


@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_wider_filters_keep_the_backlog(server, restarts):
    register(server, "s", "w", "n % 10 = 0")
    publish(server, "s", numbered(0, 30))
    register(server, "s", "w", "n < 0", "n % 5 = 0")
    publish(server, "s", numbered(30, 40))
    if restarts:
        server.restart()
    lines = resume(server, "s", "w", "--meta")
    assert [(line["event"]["n"], line["matched"]) for line in lines] == [
        (0, [0]), (10, [0]), (20, [0]), (30, [1]), (35, [1])]


def test_a_refused_filter_leaves_the_stored_ones(programs, data):
    server = programs.serve(data, "--max-subscriptions", 2)
    register(server, "s", "w", "n = 1")
    assert "max-subscriptions" in server.seula("sub", "s", "--name", "w", "n = 2", "n = 3", "n = 4").finish(1).messages
    publish(server, "s", numbered(0, 5))
    assert resume(server, "s", "w") == [{"n": 1}]


def test_only_a_position_moves_one_that_exists(server):
    publish(server, "s", numbered(0, 10))
    lines = resume(server, "s", "w", "--from", "start", "--meta")
    for start in ("start", "1h"):
        assert resume(server, "s", "w", "--from", start) == []
    assert resume(server, "s", "w", "--from", lines[4]["position"], "--count", 2) == numbered(4, 6)
    assert resume(server, "s", "w", "--from", "now") == numbered(6, 10)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stores_the_cursor(server, how):
    subscriber = server.subscribe("s", "--name", "w")
    publish(server, "s", numbered(0, 5))
    wait_for_lines(subscriber, 5)
    assert subscriber.stop(how) == 0
    server.restart()
    assert resume(server, "s", "w") == []


def test_a_killed_one_goes_on_from_its_stored_cursor(server):
    subscriber = server.subscribe("s", "--name", "w")
    publish(server, "s", numbered(0, 5))
    wait_for(lambda: subscriber_info(server, "s", "w")["lag_events"] == 0)
    subscriber.stop(signal.SIGKILL)
    publish(server, "s", numbered(5, 8))
    assert resume(server, "s", "w") == numbered(5, 8)


@pytest.mark.parametrize("flags", [[], ["--format", "csv"], ["--format", "csv", "--until-end"], ["--count", 2]],
                         ids=str)
@pytest.mark.parametrize("count", [3, 20_000])
def test_what_could_not_be_written_is_not_acknowledged(server, flags, count):
    register(server, "s", "w")
    publish(server, "s", numbered(0, count))
    with open("/dev/full", "wb") as full:
        server.seula("sub", "s", "--name", "w", *flags, stdout=full).finish(1)
    assert resume(server, "s", "w") == numbered(0, count)


def test_a_closed_pipe_acknowledges_no_more_than_went_into_it(server):
    events = numbered(0, 2000, padding="x" * 1000)
    register(server, "s", "w")
    publish(server, "s", events)
    reading, writing = os.pipe()
    subscriber = server.subscribe("s", "--name", "w", stdout=writing)
    os.close(writing)
    select.select([reading], [], [])
    os.close(reading)
    subscriber.finish()
    rest = resume(server, "s", "w")
    assert len(rest) >= len(events) - 64 and rest == events[-len(rest):]  # A pipe holds 64 KiB.


def test_a_second_process_supersedes_the_first(server):
    first = server.subscribe("s", "--name", "w", "n > 0")
    second = server.subscribe("s", "--name", "w", "--count", 2)
    assert "another process" in first.finish(1).messages
    publish(server, "s", numbered(0, 3))
    assert (received(first), received(second.finish())) == ([], numbered(1, 3))


def test_from_a_time(server):
    publish(server, "s", numbered(0, 3))
    moment = time.time() + 0.002
    wait_for(lambda: time.time() > moment + 0.002)
    publish(server, "s", numbered(3, 6))

    def since(start, **options):
        return received(server.seula("sub", "s", "--until-end", "--from", start, **options).finish())

    def written(hours):
        zone = datetime.timezone(datetime.timedelta(hours=hours))
        return datetime.datetime.fromtimestamp(moment, zone).isoformat(timespec="milliseconds")

    assert since(written(0).replace("+00:00", "Z")) == since(written(5.5)) == numbered(3, 6)
    assert since(written(-8).removesuffix("-08:00"), variables={"TZ": "XYZ8"}) == numbered(3, 6)
    assert since("15m") == since("2001-02-03") == numbered(0, 6)
    assert since("0s") == []
    server.restart()
    assert since(written(0)) == numbered(3, 6)


def test_a_bookmark_knows_its_stream(server):
    publish(server, "s", numbered(0, 5))
    bookmark = f"{replay(server, 's', '--meta')[3]['position']}@{info(server, 's')['incarnation']}"
    assert received(server.seula("sub", "s", "--from", bookmark, "--until-end").finish()) == numbered(3, 5)
    server.seula("stream", "delete", "s").finish()
    publish(server, "s", numbered(0, 50))
    refused = server.seula("sub", "s", "--from", bookmark, "--until-end").finish(1)
    assert "reset" in refused.messages and refused.stdout == b""


def test_list_and_info_show_the_lag(server):
    server.subscribe("s")
    server.subscribe("t", "--name", "pool", "--group", "--key", "k")
    register(server, "s", "b", "--filters", write("many.txt", "".join(f"n = {n}\n" for n in range(150))))
    register(server, "s", "a", "n = 1")
    register(server, "s", "a", "n = 2", "n = 3")
    before = time.time()
    publish(server, "s", numbered(0, 10))
    resume(server, "s", "b", "--count", 4)

    listed = ask(server, "subscriber", "list")["subscribers"]
    assert [(s["stream"], s["name"], s["kind"], s["key"], s["connected"], s["filters"], s["lag_events"])
            for s in listed] == [("s", "a", "plain", None, 0, 2, 10), ("s", "b", "plain", None, 0, 150, 6),
                                 ("t", "pool", "group", "k", 1, 1, 0)]
    assert [s["name"] for s in ask(server, "subscriber", "list", "t")["subscribers"]] == ["pool"]
    wait_for(lambda: subscriber_info(server, "s", "a")["lag_seconds"] > 0)
    assert subscriber_info(server, "s", "a")["lag_seconds"] <= time.time() - before + 0.1

    def shown(*words):
        return server.seula("subscriber", *words).finish().stdout.decode()

    assert re.search(r"^s +b +plain +0 +150 +\d+ +6 +[\d.]+$", shown("list"), re.MULTILINE)
    assert re.search(r"^0 +n = 2\n1 +n = 3\n\Z", shown("info", "s", "a"), re.MULTILINE)
    assert shown("info", "s", "b").endswith("n = 99\nand 50 more\n")


def test_deleting_one_ends_its_process_and_forgets_it(server):
    subscriber = server.subscribe("s", "--name", "w", "n = 1")
    server.seula("subscriber", "delete", "s", "w").finish()
    assert "deleted" in subscriber.finish(1).messages
    publish(server, "s", numbered(0, 3))
    server.restart()
    for verb in ("info", "delete"):
        assert "'w'" in server.seula("subscriber", verb, "s", "w").finish(1).messages
    assert "nowhere" in server.seula("subscriber", "list", "nowhere").finish(1).messages
    assert info(server, "s")["subscriptions"] == 0
    assert resume(server, "s", "w", "--from", "start") == numbered(0, 3)
