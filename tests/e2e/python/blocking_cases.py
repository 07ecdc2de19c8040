"""The package's blocking calls against a real server. test_python.py runs these, with the library loaded."""

import collections
import concurrent.futures
import copy
import datetime
import enum
import itertools
import math
import os
import random
import re
import select
import types
from pathlib import Path

import pytest

import seula
from support import ROOT, ask, numbered, publish, replay, suspend, wait_for, wake, write


@pytest.fixture
def client(server):
    with seula.connect(server.address) as client:
        yield client


def send(client, stream, events):
    with client.publisher(stream) as publisher:
        publisher.publish_many(events)


def stored(client, stream, filters=None, **options):
    with client.subscribe(stream, filters, **{"start": "start", "until_end": True, **options}) as subscriber:
        return list(subscriber)


def random_value(chance, depth):
    text = "".join(chance.choices('a."\\\0\né€😀', k=chance.randrange(4)))
    if depth > 0 and chance.random() < 0.4:
        items = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
        return chance.choice([items, {f"{text}{place}": item for place, item in enumerate(items)}])
    return chance.choice([None, True, False, text, -2**63, 2**63 - 1, 2**53 + 1, chance.randrange(-9, 9), 1.0, -0.0,
                          5e-324, 1e22, math.ldexp(chance.random(), chance.randrange(-1000, 1000))])


def test_events_come_back_the_same_and_the_command_line_agrees(client, server):
    chance = random.Random(1)
    events = [{}, *({key: random_value(chance, 3) for key in ("a", "b.c", "")} for _ in range(300))]
    send(client, "s", events)
    publish(server, "t", events)
    assert repr(stored(client, "s")) == repr(stored(client, "t")) == repr(replay(server, "s")) == repr(events)


def test_other_containers_and_payloads(client):
    level = enum.IntEnum("Level", "LOW HIGH")
    with client.publisher("s") as publisher:
        publisher.publish(types.MappingProxyType({"a": (1, level.HIGH), "b": collections.Counter("xx")}), b"\0\xff")
        publisher.publish({}, bytearray(b"b"))
        publisher.publish({})
    send(client, "copy", stored(client, "s"))
    assert [(event, event.payload) for event in copy.deepcopy(stored(client, "copy"))] == [
        ({"a": [1, 2], "b": {"x": 2}}, b"\0\xff"), ({}, b"b"), ({}, b"")]


def test_bad_values_are_refused_by_name_and_the_publisher_goes_on(client):
    itself = {}
    itself["a"] = itself
    with client.publisher("s") as publisher:
        for event, kind, message in [
            ({"a": [math.nan]}, seula.InvalidError, "event['a'][0] is nan"),
            ({"a": -math.inf}, seula.InvalidError, "event['a'] is -inf"),
            ({"a": 2**63}, seula.InvalidError, "event['a'] does not fit"),
            ({"a": {"b": -10**5000}}, seula.InvalidError, "event['a']['b'] does not fit"),
            ({"a": [{1: 2}]}, seula.InvalidError, "event['a'][0] has the key 1"),
            ({None: 2}, seula.InvalidError, "event has the key None"),
            ({"a": datetime.date.min}, seula.InvalidError, "event['a'] has the type date"),
            ({"a": b""}, seula.InvalidError, "has the type bytes"),
            ({"a": "\ud83d\ude00"}, seula.InvalidError, "event['a'] has a surrogate"),
            (itself, seula.LimitError, "holds itself"),
            ({"a": "x" * 2**21}, seula.LimitError, "max-event-size"),
            ([1], TypeError, "must be a dict, not list"),
        ]:
            with pytest.raises(kind, match=re.escape(message)):
                publisher.publish(event)
        with pytest.raises(seula.InvalidError, match="event 1: ") as caught:
            publisher.publish_many([{"n": 0}, {"n": math.nan}, {"n": 2}])
        assert caught.value.index == 1
    assert stored(client, "s") == [{"n": 0}]


def test_bad_arguments_are_refused(client):
    subscriber = client.subscribe("s")
    for attempt, message in [
        (lambda: client.publisher("s\0t"), "the stream's name has a NUL"),
        (lambda: client.subscribe("s", ["a > 1", "a > 1\0 AND b"]), "filter 1 has a NUL"),
        (lambda: client.subscribe("s", name="a\0b"), "name has a NUL"),
        (lambda: client.delete_stream("s\0t"), "has a NUL"),
        (lambda: client.subscribe("s", "a == 1"), r"\^"),
        (lambda: client.subscribe("s", start="soon"), "'soon' is not now"),
        (lambda: client.create_stream("t", retian="1d"), "no option 'retian'"),
        (lambda: client.set_scaling(policy="hpa max-nodes=3"), "no spaces"),
        (lambda: subscriber.remove(2**64), "not a filter's id"),
        (lambda: subscriber.ack(-1), "not a position"),
        (lambda: subscriber.next(math.nan), "NaN"),
    ]:
        with pytest.raises(seula.InvalidError, match=message):
            attempt()
    with pytest.raises(TypeError, match="start must be .* not float"):
        client.subscribe("s", start=1.7e9)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(subscriber)


def test_every_status_of_the_header_has_its_exception():
    header = (ROOT / "client" / "include" / "seula.h").read_text()
    statuses = re.findall(r"^    SEULA_(\w+) = ([1-9]\d*)", header, re.MULTILINE)
    assert len(statuses) >= 18
    for name, number in statuses:
        kind = getattr(seula, name.title().replace("_", "") + "Error")
        assert type(seula._library.Scratch().failure(int(number))) is kind


def test_filters_change_and_the_ids_follow(client):
    with client.publisher("s") as publisher, client.subscribe("s", ["n >= 0", "n >= 1"]) as subscriber:
        def matched(n):
            publisher.publish({"n": n})
            assert select.select([subscriber], [], [])[0]
            return subscriber.next().matched

        assert matched(1) == [0, 1]
        assert subscriber.add(f"n >= {n}" for n in (2, 3)) == range(2, 4)
        subscriber.remove(1)
        assert matched(2) == [0, 2]
        swapped = subscriber.swap("n = 5")
        assert matched(5) == list(swapped) == [subscriber.first_id] == [2**32]
        for timeout in (0, 0.01):
            with pytest.raises(TimeoutError):
                subscriber.next(timeout)


def test_where_to_start(client):
    send(client, "s", numbered(0, 3))
    with client.subscribe("s", start="start", until_end=True) as subscriber:
        first = subscriber.next()
    assert subscriber.position == first.position + 1
    hour = datetime.timedelta(hours=1)
    for start, begin in [(subscriber.bookmark, 1), (subscriber.position, 1), (hour, 0), ("now", 3),
                         (datetime.date(2020, 1, 1), 0),
                         (datetime.datetime.now(datetime.timezone(-5 * hour)) - hour, 0)]:
        assert stored(client, "s", start=start) == numbered(begin, 3)
    assert stored(client, "s", []) == []
    client.delete_stream("s")
    with pytest.raises(seula.ResetError):
        stored(client, "s", start=subscriber.bookmark)


def test_a_named_subscriber_keeps_its_filters_and_cursor(client):
    send(client, "s", numbered(0, 6))
    first = client.subscribe("s", "n % 2 = 0", name="even", start="start")
    first.ack(first.next())
    first.next()
    first.commit()
    assert stored(client, "s", name="even") == [{"n": 2}, {"n": 4}]
    with pytest.raises(seula.SupersededError):
        list(first)


def test_a_loop_goes_on_after_a_gap(client):
    client.create_stream("s", storage="memory", retain="1MiB")
    client.subscribe("s", name="late").close()
    send(client, "s", numbered(0, 100, text="x" * 100_000))
    subscriber = client.subscribe("s", name="late", until_end=True)
    with pytest.raises(seula.GapError):
        list(subscriber)
    rest = [event["n"] for event in subscriber]
    assert 0 < len(rest) < 100 and rest == list(range(100 - len(rest), 100))


def test_a_group_shares_and_a_lockstep_set_waits(client):
    members = [client.subscribe("s", name="g", group=True, key="k") for _ in range(2)]
    steps = [client.subscribe("s", "n < 2", lockstep="set") for _ in range(2)]
    send(client, "s", [{"n": n, "k": n % 5} for n in range(40)])
    handled = []
    while len(handled) < 40:
        for member in select.select(members, [], [])[0]:
            try:
                handled.append(member.next(0))
                member.ack(handled[-1])
            except seula.TimeoutError:
                pass
    assert [event["n"] for event in sorted(handled, key=lambda event: event["k"])] == sorted(range(40),
                                                                                             key=lambda n: n % 5)
    steps[0].ack(steps[0].next())
    with pytest.raises(seula.TimeoutError):
        steps[0].next(0.05)
    steps[1].ack(steps[1].next().position)
    assert steps[0].next()["n"] == 1


def test_admin_calls(client, server):
    client.create_stream("s", storage="memory")
    client.set_stream("s", retain="5MiB")
    client.subscribe("s", name="a").close()
    assert client.stream_info("s")["retain_bytes"] == ask(server, "stream", "info", "s")["retain_bytes"] == 5 << 20
    assert "'s'" in str(client.streams()) and "'a'" in str(client.subscribers("s"))
    assert client.subscriber_info("s", "a")["name"] == "a"
    client.delete_subscriber("s", "a")
    with pytest.raises(seula.NotFoundError):
        client.subscriber_info("s", "a")
    with pytest.raises(seula.ConflictError):
        client.create_stream("s", storage="disk")
    assert client.status()["nodes"][0]["state"] == "serving"
    client.set_scaling(policy="hpa", max_nodes=3, quarantine=False, startup=datetime.timedelta(seconds=30))
    settings = {row["name"]: row["value"] for row in client.scaling()["settings"]}
    assert (settings["quarantine"], settings["startup"]) == ("off", "30s")
    client.scale(matchers=1)
    assert "hpa" in str(client.scaling()) and "hpa" in str(client.scaling_history())
    client.reset_scaling()
    assert "hpa" not in str(client.scaling()["policy"])


def test_keys(programs, data):
    for name in ("node", "shop"):
        public = programs.seula("keygen", name).finish().stdout.decode().strip()
    server = programs.serve(data, "--node-key", "node.key", "--access", write("access", f"{public} publish orders\n"))
    with seula.connect([server.address], client_key=Path("shop.key"), server_key="node.pub") as client:
        send(client, "orders", [{}])
        with pytest.raises(seula.DeniedError):
            client.subscribe("orders")


def test_a_close_that_cannot_flush_says_so(server):
    with pytest.raises((seula.UnconfirmedError, seula.UnavailableError), match="only its first 1 events"):
        with seula.connect(server.address, reconnect_timeout=0.05) as client:
            publisher = client.publisher("s")
            publisher.publish({"n": 0})
            publisher.flush()
            suspend(server.process)
            publisher.publish({"n": 1})
            server.process.close()
    assert publisher.closed and publisher.acknowledged == 1
    with pytest.raises(ConnectionError):
        seula.connect(server.address, connect_timeout=0.05)


def test_timeouts_while_the_server_is_away(server, caplog):
    client = seula.connect(server.address, request_timeout=0.01)
    publisher, dropped = client.publisher("s"), client.publisher("gone")
    suspend(server.process)
    dropped.publish({})
    del dropped
    for attempt in (lambda: publisher.publish_many(itertools.repeat({"text": "x" * 500_000}), timeout=0.01),
                    lambda: publisher.flush(0.01), client.status, lambda: client.close(0.01)):
        with pytest.raises(seula.TimeoutError):
            attempt()
    wake(server.process)
    assert "the publisher of 'gone' closed with only its first 0" in caplog.text


def test_use_after_close(client):
    publisher, subscriber = client.publisher("s"), client.subscribe("s")
    client.close()
    for attempt in (lambda: publisher.publish({}), publisher.flush, subscriber.next, subscriber.commit, client.status,
                    lambda: subscriber.ack(0), lambda: subscriber.add(""), lambda: list(subscriber), subscriber.fileno,
                    lambda: client.publisher("s"), lambda: client.subscribe("s")):
        with pytest.raises(seula.ClosedError):
            attempt()
    for thing in (publisher, subscriber, client):
        thing.close()


def test_closing_under_busy_threads_loses_nothing_and_leaves_no_descriptor(server):
    def feed(publisher, thread):
        with pytest.raises(seula.ClosedError) as caught:
            publisher.publish_many({"thread": thread, "n": n} for n in itertools.count())
        return caught.value.index

    def descriptors():
        return len(os.listdir("/proc/self/fd"))

    before = descriptors()
    with seula.connect(server.address) as client, concurrent.futures.ThreadPoolExecutor(4) as pool:
        publisher = client.publisher("s")
        readers = [pool.submit(list, client.subscribe("s", text)) for text in ("", "n < 0")]
        feeders = [pool.submit(feed, publisher, thread) for thread in range(2)]
        wait_for(lambda: publisher.acknowledged > 1000 and all(job.running() for job in readers + feeders))
        client.close()
    events = replay(server, "s")
    for thread, feeder in enumerate(feeders):
        assert [event["n"] for event in events if event["thread"] == thread] == list(range(feeder.result()))
    assert readers[0].result() == events[:len(readers[0].result())] and readers[1].result() == []
    wait_for(lambda: descriptors() <= before)
