"""What a stream keeps, and when it syncs."""

import signal

import pytest

from support import (ask, info, numbered, publish, received, register, replay, resume, segments, suspend,
                     wait_for_lines, wait_for_stream, wake)

PADDING = "x" * 1000
DAY_S = 86_400


def settings(stream):
    return stream["sync"], stream["retain_seconds"], stream["retain_bytes"]


def test_settings_are_changed_one_by_one_and_kept(server):
    assert settings(ask(server, "stream", "create", "s")) == ("always", 7 * DAY_S, 10 << 30)
    for flags, expected in [
        (["--sync", "1s"], ("1s", 7 * DAY_S, 10 << 30)),
        (["--retain", "1d"], ("1s", DAY_S, 10 << 30)),
        (["--retain", "forever"], ("1s", None, None)),
        (["--retain", "2h", "--retain", "1GiB", "--sync", "always"], ("always", 7200, 1 << 30)),
        (["--retain", "forever", "--retain", "5MiB"], ("always", None, 5 << 20)),
    ]:
        assert settings(ask(server, "stream", "set", "s", *flags)) == expected
    server.restart()
    assert settings(info(server, "s")) == ("always", None, 5 << 20)
    server.seula("stream", "create", "s", "--retain", "5MiB").finish()
    assert "exists" in server.seula("stream", "create", "s", "--sync", "1s").finish(1).messages


def test_the_servers_defaults_are_settings(programs, data):
    server = programs.serve(data, "--retain-age", "1h", "--retain-size", "3MiB")
    assert settings(ask(server, "stream", "create", "s")) == ("always", 3600, 3 << 20)


def test_size_drops_the_oldest_and_a_cursor_behind_it_gets_a_gap(server, data):
    limit = 4 << 20
    server.seula("stream", "create", "s", "--retain", f"{limit}B").finish()
    register(server, "s", "late", "n >= 0")
    events = numbered(0, 12_000, padding=PADDING)
    publish(server, "s", events)
    wait_for_stream(server, "s", lambda stream: stream["bytes"] <= limit * 5 / 4)
    server.restart(signal.SIGTERM)
    assert limit <= sum(path.stat().st_size for path in segments(data, "s")) <= limit * 3 / 2

    kept = replay(server, "s")
    assert kept == events[-len(kept):] and len(kept) == info(server, "s")["events"]
    late = server.seula("sub", "s", "--name", "late", "--until-end").finish(1)
    assert "gap" in late.messages and received(late) == kept
    assert resume(server, "s", "late") == []


@pytest.mark.parametrize("kind", [[], ["--group"]], ids=["plain", "group"])
def test_age_empties_an_idle_stream_and_keeps_its_subscribers(server, kind):
    register(server, "s", "late", "n % 2 = 1", *kind)
    register(server, "s", "prompt")
    publish(server, "s", numbered(0, 10))
    assert resume(server, "s", "prompt") == numbered(0, 10)
    server.seula("stream", "set", "s", "--retain", "200ms").finish()
    wait_for_stream(server, "s", lambda stream: stream["events"] == 0)
    server.seula("stream", "set", "s", "--retain", "forever").finish()
    server.restart()
    publish(server, "s", numbered(10, 12))

    late = server.seula("sub", "s", "--name", "late", "--until-end", *kind).finish(1)
    assert "gap" in late.messages and received(late) == [{"n": 11}]
    assert resume(server, "s", "prompt") == numbered(10, 12)


def test_a_suspended_subscriber_delays_nobody_and_is_told_of_its_gap(server):
    server.seula("stream", "create", "s", "--retain", "16MiB").finish()
    events = numbered(0, 1000, padding=PADDING * 80)
    sleeper = server.subscribe("s", "--format", "csv", "--columns", "n")
    other = server.subscribe("s", "--format", "csv", "--columns", "n", "--count", len(events))
    suspend(sleeper)
    for first in range(0, len(events), 100):  # So that retention does not overtake the other.
        publish(server, "s", events[first:first + 100])
        wait_for_lines(other, first + 101)
    assert [int(n) for n in other.finish().stdout.split()[1:]] == list(range(len(events)))

    wake(sleeper).wait_until(lambda: sleeper.stdout.endswith(b"\n999\n"), "the last event")
    assert sleeper.stop() == 1 and "gap" in sleeper.messages
    numbers = [int(n) for n in sleeper.stdout.split()[1:]]
    assert len(numbers) < len(events) and numbers == sorted(set(numbers))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
def test_a_stream_that_syncs_each_second_outlives_its_process(server, how):
    server.seula("stream", "create", "s", "--sync", "1s").finish()
    subscriber = server.subscribe("s", "--count", 1000)
    publish(server, "s", numbered(0, 1000))
    assert received(subscriber.finish()) == numbered(0, 1000)
    server.restart(how)
    assert info(server, "s")["sync"] == "1s" and replay(server, "s") == numbered(0, 1000)


def test_the_start_of_a_stream_that_is_dropping_events_is_no_gap(server):
    server.seula("stream", "create", "s", "--storage", "memory", "--retain", "1MiB").finish()
    publish(server, "s", numbered(0, 3000, padding=PADDING))
    for _ in range(3):
        kept = replay(server, "s")
        assert kept == numbered(3000 - len(kept), 3000, padding=PADDING) and len(kept) > 500
