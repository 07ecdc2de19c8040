"""What the data folder keeps through crashes, damage and full disks."""

import re
import resource
import shutil
import signal
import subprocess

import pytest

from support import (EndlessPublisher, acknowledged, ask, info, numbered, publish, received, replay, segments,
                     start_publishing, wait_for_lines)

PADDING = "x" * 200


@pytest.mark.parametrize("how, code", [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 0)], ids=["kill", "term"])
def test_acknowledged_events_outlive_the_server(programs, data, how, code):
    kept = []
    server = programs.serve(data, "--segment-size", "64KiB")
    for life in range(2):
        watcher = server.subscribe("s", "--reconnect-timeout", "100ms")
        publisher = EndlessPublisher(server, "s", "--reconnect-timeout", "100ms", life=life)
        wait_for_lines(watcher, 20_000)
        assert server.process.stop(how) == code
        publisher.process.wait()
        promised = acknowledged(publisher.finish(1))
        assert server.address in watcher.finish(1).messages

        server = programs.serve(data, "--segment-size", "64KiB")
        stored = replay(server, "s")
        added = len(stored) - len(kept)
        assert stored == kept + numbered(0, added, life=life)
        assert added >= promised > 0
        assert received(watcher) == stored[len(kept):][:len(received(watcher))]
        kept = stored
    assert len(segments(data, "s")) > 1


def test_a_restart_keeps_streams_positions_and_storage(programs, server, data):
    server.seula("stream", "create", "fleeting", "--storage", "memory").finish()
    server.seula("stream", "create", "gone").finish()
    server.seula("stream", "delete", "gone").finish()
    for stream in ("fleeting", "lasting"):
        publish(server, stream, numbered(0, 10))
    before = replay(server, "lasting", "--meta")
    assert server.process.stop() == 0

    server = programs.serve(data)
    streams = ask(server, "stream", "list")["streams"]
    assert sorted((s["name"], s["storage"], s["events"]) for s in streams) == [
        ("fleeting", "memory", 0), ("lasting", "disk", 10)]
    assert replay(server, "lasting", "--meta") == before


@pytest.fixture
def stopped_log(server, data):
    """The one segment of a stream that took 100 events in ten batches, from a server that was then killed."""
    for first in range(0, 100, 10):
        publish(server, "s", numbered(first, first + 10, padding=PADDING))
    publish(server, "other", numbered(0, 3))
    server.process.stop(signal.SIGKILL)
    [segment] = segments(data, "s")
    return segment


def test_a_cut_log_opens_with_the_events_before_the_cut(programs, stopped_log, data, tmp_path):
    whole = stopped_log.read_bytes()
    ends = [found.end() for found in re.finditer(PADDING.encode(), whole)]
    for size in (0, 5, ends[4], ends[54] - 1, ends[-1] - 1, len(whole) - 1):
        copy = shutil.copytree(data, tmp_path / f"cut-{size}")
        (copy / stopped_log.relative_to(data)).write_bytes(whole[:size])
        server = programs.serve(copy)
        publish(server, "s", [{"after": True}])
        *survivors, last = replay(server, "s")
        before_the_cut = sum(end <= size for end in ends)
        assert before_the_cut // 10 * 10 <= len(survivors) <= before_the_cut
        assert (survivors, last) == (numbered(0, len(survivors), padding=PADDING), {"after": True})


def test_damage_stops_that_stream_alone_and_says_where(programs, stopped_log, data):
    damaged = bytearray(stopped_log.read_bytes())
    damaged[damaged.index(PADDING.encode(), len(damaged) // 2)] ^= 1
    stopped_log.write_bytes(damaged)

    server = programs.serve(data)
    subscriber = server.seula("sub", "s", "--from", "start", "--until-end").finish(1)
    publisher = start_publishing(server, "s", numbered(0, 1)).finish(1)
    stream = info(server, "s")
    assert stream["state"] == "stopped"
    for message in (stream["problem"], subscriber.messages, publisher.messages, server.process.messages):
        assert stopped_log.name in message and re.search(r"byte \d+", message)
    assert stream["problem"] in server.seula("status").finish().stdout.decode()
    assert all(event["padding"] == PADDING for event in received(subscriber))
    assert stopped_log.read_bytes() == damaged
    assert replay(server, "other") == numbered(0, 3)


def fill(server):
    """Publishes until the disk refuses, checks that nothing was harmed, and returns what is stored."""
    stored = numbered(0, 100, padding=PADDING)
    publish(server, "s", stored)
    publisher = EndlessPublisher(server, "s", padding=PADDING)
    publisher.process.wait()
    assert "full" in publisher.finish(1).messages
    stored += numbered(0, acknowledged(publisher.process), padding=PADDING)
    assert replay(server, "s") == stored
    return stored


def test_a_file_size_limit_refuses_publishes_and_harms_nothing(programs, server, data):
    resource.prlimit(server.process.child.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
    stored = fill(server)
    assert server.process.stop() == 0

    server = programs.serve(data)
    publish(server, "s", [{"after": True}])
    assert replay(server, "s") == stored + [{"after": True}]


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder], capture_output=True, text=True)
    if mount.returncode != 0:
        pytest.skip(f"cannot mount a tmpfs: {mount.stderr.strip()}")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_refuses_publishes_until_there_is_room(small_disk, programs):
    ballast = small_disk / "ballast"
    ballast.write_bytes(bytes(4 << 20))
    server = programs.serve(small_disk / "data")
    stored = fill(server)

    ballast.unlink()
    publish(server, "s", [{"after": True}])
    assert server.process.stop() == 0
    assert replay(programs.serve(small_disk / "data"), "s") == stored + [{"after": True}]


def test_two_servers_cannot_open_one_folder(programs, server, data):
    publish(server, "s", numbered(0, 3))
    second = programs.seulad("--listen", "127.0.0.1:0", "--http", "off", "--data", data).finish(1)
    assert str(data) in second.messages
    assert replay(server, "s") == numbered(0, 3)


def test_memory_storage_writes_no_log_and_tells_of_its_gap(programs, data):
    server = programs.serve(data, "--storage", "memory", "--memory-retain", "1MiB")
    publish(server, "s", numbered(0, 10))
    start = replay(server, "s", "--meta")[0]["position"]
    events = numbered(10, 30_000, padding=PADDING)
    publish(server, "s", events)
    assert segments(data, "s") == []

    kept = replay(server, "s")
    assert 0 < len(kept) < len(events) and kept == events[-len(kept):]
    late = server.seula("sub", "s", "--from", start, "--until-end").finish(1)
    assert "gap" in late.messages
    assert received(late) == events[-len(received(late)):]
