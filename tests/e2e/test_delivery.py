"""Order and completeness, with several clients at work at once."""

import os
import signal

from support import (EndlessPublisher, info, numbered, publish, received, replay, start_publishing, wait_for_lines,
                     wait_for_stream)


def test_from_start_flows_into_live_delivery(server):
    watcher = server.subscribe("s", "n % 1000 = 0")
    publisher = EndlessPublisher(server, "s", "--rate", 20_000)
    subscribers = {}
    for step, divisor in enumerate([1, 3, 7], 1):
        wait_for_lines(watcher, 5 * step)
        subscribers[divisor] = server.subscribe("s", "--from", "start", f"n % {divisor} = 0")
    for divisor, subscriber in subscribers.items():
        # Events that are not yet published can only come by the live path.
        wait_for_lines(subscriber, (publisher.count + 2000) // divisor)
    publisher.finish()

    for divisor, subscriber in subscribers.items():
        expected = numbered(0, publisher.count)[::divisor]
        wait_for_lines(subscriber, len(expected))
        assert subscriber.stop() == 0
        assert received(subscriber) == expected


def test_subscribers_share_one_order_that_keeps_each_publishers(server):
    count = 5000
    everything = server.subscribe("s", "--count", 3 * count)
    evens = server.subscribe("s", "n % 2 = 0", "--count", 3 * count // 2)
    publishers = [start_publishing(server, "s", numbered(0, count, by=name), "--rate", 10_000) for name in "abc"]
    for publisher in publishers:
        publisher.finish()

    order = received(everything.finish())
    for name in "abc":
        assert [event for event in order if event["by"] == name] == numbered(0, count, by=name)
    assert received(evens.finish()) == [event for event in order if event["n"] % 2 == 0]
    assert replay(server, "s") == order


def test_streams_do_not_mix(server):
    names = ["a", "A", "a.b", "a-b_1"]
    subscribers = [server.subscribe(name, "n >= 0", "--count", 2000) for name in names]
    for publisher in [start_publishing(server, name, numbered(0, 2000, to=name)) for name in names]:
        publisher.finish()
    for name, subscriber in zip(names, subscribers):
        assert received(subscriber.finish()) == numbered(0, 2000, to=name)


def test_from_now_leaves_out_earlier_events(server):
    publish(server, "s", numbered(0, 5))
    subscriber = server.subscribe("s", "--count", 5)
    publish(server, "s", numbered(5, 10))
    assert received(subscriber.finish()) == numbered(5, 10)


def test_a_position_resumes_where_it_says(server):
    publish(server, "s", numbered(0, 50))
    publish(server, "s", numbered(50, 100))
    lines = replay(server, "s", "--meta")
    for place in (0, 17, 49, 50, 99):
        resumed = server.seula("sub", "s", "--from", lines[place]["position"] + 1, "--until-end")
        assert received(resumed.finish()) == numbered(place + 1, 100)


def test_a_twin_filter_goes_on_when_the_other_leaves(server):
    leaver, stayer = (server.subscribe("s", "n >= 0", "--count", count) for count in (1, 3))
    publish(server, "s", numbered(0, 1))
    leaver.finish()
    wait_for_stream(server, "s", lambda stream: stream["subscriptions"] == 1)
    publish(server, "s", numbered(1, 3))
    assert received(stayer.finish()) == numbered(0, 3)


def test_a_subscriber_that_stalls_delays_nobody_and_gets_everything_late(server):
    events = numbered(0, 5000, padding="x" * 10_000)  # More than the server queues for one subscriber.
    reading, writing = os.pipe()
    subscriber = server.subscribe("s", "--count", len(events), stdout=writing)
    os.close(writing)
    other = server.subscribe("s", "--count", len(events) - 1)
    publish(server, "s", events[:-1])
    assert received(other.finish()) == events[:-1]
    publisher = start_publishing(server, "s", events[-1:])
    with open(reading, "rb") as pipe:
        subscriber.stdout += pipe.read()
    publisher.finish()
    assert received(subscriber.finish()) == events


def test_a_killed_subscriber_holds_nobody_up(programs, data):
    server = programs.serve(data, "--client-timeout", "200ms")
    server.subscribe("s").stop(signal.SIGKILL)
    publish(server, "s", numbered(0, 20_000, padding="x" * 1000))
    assert info(server, "s")["events"] == 20_000
    wait_for_stream(server, "s", lambda stream: stream["subscribers"] == 0)


def test_deleting_a_stream_ends_its_subscribers(server):
    publish(server, "s", numbered(0, 3))
    subscriber = server.subscribe("s")
    server.seula("stream", "delete", "s").finish()
    assert "deleted" in subscriber.finish(1).messages
    assert replay(server, "s") == []
