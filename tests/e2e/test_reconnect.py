"""Commands that outlive their server."""

import signal
import subprocess

import pytest

from support import (EndlessPublisher, acknowledged, json_lines, numbered, publish, received, replay, resume,
                     start_publishing, suspend, wait_for_lines, wait_for_stream, wake)

EITHER_ENDING = pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])


@EITHER_ENDING
def test_restarts_under_load_leave_no_duplicate_and_no_hole(programs, data, how):
    server = programs.serve(data, "--segment-size", "256KiB")
    subscribers = {1: server.subscribe("s"), 3: server.subscribe("s", "--name", "w", "n % 3 = 0")}
    publisher = EndlessPublisher(server, "s", "--rate", 100_000)
    for _ in range(3):
        wait_for_lines(subscribers[1], publisher.count + 2000)
        server.restart(how)
    assert acknowledged(publisher.finish()) == publisher.count

    events = numbered(0, publisher.count)
    for divisor, subscriber in subscribers.items():
        wait_for_lines(subscriber, len(events[::divisor]))
        assert subscriber.stop() == 0
        assert received(subscriber) == events[::divisor]
    assert replay(server, "s") == events


@pytest.mark.parametrize("flags", [[], ["--name", "w"], ["--lockstep", "set"]], ids=["unnamed", "named", "lockstep"])
def test_after_a_kill_only_new_events_come(server, flags):
    subscriber = server.subscribe("s", "--count", 200, *flags)
    publish(server, "s", numbered(1, 101))
    wait_for_lines(subscriber, 100)
    server.restart()
    publish(server, "s", numbered(101, 201))
    assert received(subscriber.finish()) == numbered(1, 201)


def test_a_publisher_that_waits_for_the_server_loses_nothing(server):
    publish(server, "s", numbered(0, 10))
    server.process.stop(signal.SIGKILL)
    publisher = start_publishing(server, "s", numbered(10, 20), "--connect-timeout", "2m")
    server.start_again()
    publisher.finish()
    server.restart()
    assert replay(server, "s") == numbered(0, 20)


def test_a_server_that_stays_away_is_given_up(server):
    subscriber = server.subscribe("s", "--reconnect-timeout", "200ms")
    publish(server, "s", numbered(0, 3))
    wait_for_lines(subscriber, 3)
    server.process.stop(signal.SIGKILL)
    assert server.address in subscriber.finish(1).messages


@pytest.mark.parametrize("absence", ["killed", "suspended"])
def test_ctrl_c_and_timeout_work_while_the_server_is_away(server, absence):
    patient = ["--reconnect-timeout", "forever", "--connect-timeout", "1h"]
    plain, named = (server.subscribe("s", *patient, *flags) for flags in ([], ["--name", "w"]))
    publisher = EndlessPublisher(server, "s", "--rate", 100, *patient)
    wait_for_lines(named, 1)
    timed = [server.subscribe("s", "--timeout", "1s", *patient, *flags) for flags in (["m = 1"], ["--name", "t"])]
    suspend(server.process) if absence == "suspended" else server.process.stop(signal.SIGKILL)

    for process in (plain, named, publisher.process):
        process.child.send_signal(signal.SIGINT)
    plain.finish()
    assert "may be delivered again" in named.finish(1).messages
    assert "interrupted" in publisher.process.finish(1).messages
    for subscriber in timed:
        assert "--timeout 1s passed" in subscriber.finish(3).messages
    wake(server.process)


def test_a_memory_stream_is_reset_by_a_restart(programs, data):
    server = programs.serve(data, "--storage", "memory")
    subscriber = server.subscribe("s")
    publish(server, "s", numbered(0, 3))
    wait_for_lines(subscriber, 3)
    server.restart(signal.SIGTERM)
    publish(server, "s", numbered(3, 30))
    assert "reset" in subscriber.finish(1).messages
    assert received(subscriber) == numbered(0, 3)


def test_only_unnamed_subscribers_expire(programs, data):
    server = programs.serve(data, "--client-timeout", "200ms")
    unnamed, named = (server.subscribe("s", "--count", 1, *flags) for flags in ([], ["--name", "w"]))
    publisher = server.seula("pub", "s", stdin=subprocess.PIPE)
    wait_for_stream(server, "s", lambda stream: stream["publishers"] == 1)
    for process in (unnamed, named, publisher):
        suspend(process)
    server.restart()
    wait_for_stream(server, "s", lambda stream: (stream["subscriptions"], stream["publishers"]) == (1, 0))

    assert "client-timeout" in wake(unnamed).finish(1).messages
    with wake(publisher).child.stdin as pipe:  # It had nothing in flight, so it can begin again.
        wait_for_stream(server, "s", lambda stream: stream["publishers"] == 1)
        pipe.write(json_lines(numbered(0, 1)))
    publisher.finish()
    assert received(wake(named).finish()) == numbered(0, 1)
    assert resume(server, "s", "w") == []
