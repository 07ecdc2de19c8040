"""seula pub"""

import os
import pty
import signal
import subprocess
import time

import pytest

from support import (EndlessPublisher, acknowledged, ask, json_lines, numbered, received, replay, start_publishing,
                     wait_for_lines, write)


def test_files_and_stdin_are_published_in_the_order_given(server):
    with open(write("piped", '{"n": 2}'), "rb") as piped:
        files = [write("a.csv", "n\n0\n1\n"), "-", write("b.json", '[{"n": 3}]'), write("empty.csv", "")]
        publisher = server.seula("pub", "s", *files, stdin=piped).finish()
    assert (publisher.stdout, publisher.messages) == (b"", "seula: 4 events acknowledged\n")
    assert replay(server, "s") == numbered(0, 4)


def test_a_slip_in_the_last_name_publishes_nothing(server):
    server.seula("pub", "s", write("a.csv", "n\n0\n"), "absent.csv").finish(2)
    assert ask(server, "stream", "list") == {"streams": []}


@pytest.mark.parametrize("start, row, end", [
    (b"", b'{"n": %d, "m": 1}\n', b""), (b"n,m\n", b"%d,1\n", b""), (b"[", b'{"n": %d, "m": 1},\n', b"{}]"),
], ids=["jsonl", "csv", "array"])
def test_a_pipe_is_published_as_it_arrives(server, start, row, end):
    subscriber = server.subscribe("s", "m = 1")
    publisher = server.seula("pub", "s", stdin=subprocess.PIPE)
    with publisher.child.stdin as pipe:
        pipe.write(start)
        for n in range(3):
            pipe.write(row % n)
            wait_for_lines(subscriber, n + 1)
        pipe.write(end)
    publisher.finish()
    assert received(subscriber) == numbered(0, 3, m=1)


BAD_THIRD_ROW = [
    ("rows.jsonl", '{"n": 0}\n{"n": 1}\n{"n": oops}\n{"n": 2}\n', 3),
    ("rows.csv", "n\n0\n1\n5,6,7\n2\n", 4),
]


@pytest.mark.parametrize("name, content, line", BAD_THIRD_ROW, ids=["jsonl", "csv"])
def test_a_bad_row_stops_it_with_the_place_and_the_count(server, name, content, line):
    publisher = server.seula("pub", "s", write(name, content)).finish(2)
    assert f"{name}:{line}: " in publisher.messages and acknowledged(publisher) == 2
    assert replay(server, "s") == numbered(0, 2)


@pytest.mark.parametrize("name, content, line", BAD_THIRD_ROW, ids=["jsonl", "csv"])
def test_skip_bad_goes_on_and_counts(server, name, content, line):
    publisher = server.seula("pub", "s", write(name, content), "--skip-bad").finish()
    assert f"{name}:{line}: " in publisher.messages and "1 bad row skipped" in publisher.messages
    assert replay(server, "s") == numbered(0, 3)


def test_rate_holds_events_back(server):
    started = time.monotonic()
    start_publishing(server, "s", numbered(0, 51), "--rate", 100).finish()
    assert time.monotonic() - started >= 0.5
    assert replay(server, "s") == numbered(0, 51)


@pytest.mark.parametrize("flags", [[], ["--rate", "0.001"]], ids=["flat out", "paced"])
def test_an_interrupt_says_exactly_what_was_stored(server, flags):
    subscriber = server.subscribe("s", "--count", 1)
    publisher = EndlessPublisher(server, "s", *flags)
    subscriber.finish()
    publisher.process.stop(signal.SIGINT)
    assert "interrupted" in publisher.finish(1).messages
    assert replay(server, "s") == numbered(0, acknowledged(publisher.process))


def test_a_lost_server_ends_it_though_the_pipe_stays_open(server):
    subscriber = server.subscribe("s", "--count", 1)
    publisher = server.seula("pub", "s", "--reconnect-timeout", "100ms", stdin=subprocess.PIPE)
    publisher.child.stdin.write(json_lines(numbered(0, 1)))
    subscriber.finish()
    assert server.process.stop() == 0
    publisher.child.stdin.write(json_lines(numbered(1, 2)))
    assert server.address in publisher.finish(1).messages and acknowledged(publisher) == 1


def test_progress_shows_on_a_terminal_and_is_erased(server):
    screen, terminal = pty.openpty()
    publisher = server.seula("pub", "s", stdin=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as reading:
        with publisher.child.stdin as pipe:
            pipe.write(json_lines(numbered(0, 7)))
            while b"7 events, " not in shown:
                shown += reading.read(1000)
        while not shown.endswith(b"\n"):
            shown += reading.read(1000)
    publisher.finish()
    assert shown.endswith(b"\r\x1b[Kseula: 7 events acknowledged\r\n")


def test_a_feed_that_is_polled_twice_is_stored_once(server):
    def poll(first, end):
        return start_publishing(server, "s", numbered(first, end), "--id", "n").finish().messages

    assert poll(0, 100) == "seula: 100 events acknowledged: 100 new, 0 repeats dropped\n"
    assert "60 new, 40 repeats" in poll(60, 160)
    server.restart()
    assert "0 new, 160 repeats" in poll(0, 160)
    assert replay(server, "s") == numbered(0, 160)


def test_ids_are_compared_as_filters_compare_values(server):
    events = [{"a": {"id": value}} for value in (30, "30", 30.0, True, "30")]
    assert "3 new, 2 repeats" in start_publishing(server, "s", events, "--id", "a.id").finish().messages
    assert replay(server, "s") == [events[0], events[1], events[3]]


def test_an_id_is_forgotten_beyond_the_window(programs, data):
    server = programs.serve(data, "--id-window", 10)
    start_publishing(server, "s", numbered(0, 100), "--id", "n").finish()
    assert "1 new, 1 repeat " in start_publishing(server, "s", [{"n": 95}, {"n": 0}], "--id", "n").finish().messages


@pytest.mark.parametrize("name, content, line", [
    ("rows.jsonl", '{"n": 0}\n{"n": 1}\n{"m": 7}\n{"n": 2}\n', 3), ("rows.csv", "n,m\n0,\n1,\n,7\n2,\n", 4),
], ids=["jsonl", "csv"])
def test_an_event_without_its_id_is_a_bad_row(server, name, content, line):
    stopped = server.seula("pub", "s", write(name, content), "--id", "n").finish(2)
    assert f"{name}:{line}: " in stopped.messages and acknowledged(stopped) == 2
    skipping = server.seula("pub", "s", name, "--id", "n", "--skip-bad").finish()
    assert f"{name}:{line}: " in skipping.messages and "1 bad row skipped" in skipping.messages
    assert replay(server, "s") == numbered(0, 3)
