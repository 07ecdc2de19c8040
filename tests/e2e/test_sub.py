"""seula sub"""

import csv
import io
import os
import random
import re
import select
import signal

import pytest

from support import EndlessPublisher, numbered, publish, received, replay, wait_for_lines, write


def test_meta_gives_the_position_and_every_filter_that_matched(server):
    publish(server, "s", numbered(0, 3))
    subscriber = server.seula("sub", "s", "--filters", write("more.txt", "n = 7\n\nn > 1\n"), "n = 2", "--meta",
                              "--from", "start", "--count", 1).finish()
    assert re.fullmatch(rb'{"position": \d+, "matched": \[0, 2\], "event": {"n":2}}\n', subscriber.stdout)


@pytest.mark.parametrize("content", [
    "n = 1\nn = 3", "\ufeffn = 1\r\nn = 3\r\n", "n = 1\rn = 3\r", "\n \t\n  n = 1  \n\n\r\nn = 3\n\n",
    "\ufeff\r\nn = 1\n\ufeffn = 3\n", "n = 1\n\u00a0\nn = 3\n", "\ufeff# Odd\nn = 1\n  #n = 2\n// n = 4\nn = 3\n",
])
def test_filter_files_as_people_save_them(server, content):
    publish(server, "s", numbered(0, 5))
    lines = replay(server, "s", "--meta", "--filters", write("filters.txt", content))
    assert [(line["matched"], line["event"]) for line in lines] == [([0], {"n": 1}), ([1], {"n": 3})]


@pytest.mark.parametrize("content, cause", [
    ("\ufeffn = 1\r\n\r\nn == 2\r\n", "filters.txt:3: "),
    (" \r\n\r\n", "filters.txt has no filters"),
    ("# n = 1\n", "filters.txt has no filters"),
    ("n = 1\n".encode("utf-16"), "UTF-16"),
    ("n = 1\ntown = 'Åre'\n".encode("latin-1"), "filters.txt:2: "),
])
def test_a_bad_filter_file_is_refused(server, content, cause):
    assert cause in server.seula("sub", "s", "--filters", write("filters.txt", content)).finish(2).messages


def test_a_filter_commented_out_as_in_sql_earns_a_warning(server):
    publish(server, "s", numbered(0, 3))
    filters = write("filters.txt", "n = 7\n-- n = 1\n--n = 8\n")
    subscriber = server.seula("sub", "s", "--from", "start", "--until-end", "--filters", filters).finish()
    assert received(subscriber) == [{"n": 1}]
    assert "filters.txt:2: -- is read as two signs" in subscriber.messages and ":3:" not in subscriber.messages


def test_many_filters_from_stdin(server):
    with open(write("filters.txt", "".join(f"n = {n}\n" for n in range(100_000)))) as filters:
        subscriber = server.subscribe("s", "--filters", "-", "--meta", "--count", 1, stdin=filters)
    publish(server, "s", [{"n": 100_000}, {"n": 99_999}])
    assert received(subscriber.finish())[0]["matched"] == [99_999]


def test_count_stops_in_the_middle_of_a_batch(server):
    publish(server, "s", numbered(0, 1000))
    for count in (0, 1, 256, 999):
        assert replay(server, "s", "--count", count) == numbered(0, count)


def test_until_end_stops_while_publishing_goes_on(server):
    watcher = server.subscribe("s", "--count", 500)
    publisher = EndlessPublisher(server, "s", "--rate", 5000)
    watcher.finish()
    events = replay(server, "s")
    assert len(events) >= 500 and events == numbered(0, len(events))
    publisher.process.stop()


def test_timeout_exits_with_3_after_writing_what_came(server):
    publish(server, "s", numbered(0, 2))
    subscriber = server.subscribe("s", "--from", "start", "--count", 5, "--timeout", "2s")
    assert "--timeout 2s passed" in subscriber.finish(3).messages
    assert received(subscriber) == numbered(0, 2)


def test_timeout_passes_even_while_events_flow(server):
    publisher = EndlessPublisher(server, "s")
    server.seula("sub", "s", "--timeout", "200ms").finish(3)
    publisher.finish()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_on_a_whole_line(server, how):
    subscriber = server.subscribe("s")
    publisher = EndlessPublisher(server, "s")
    wait_for_lines(subscriber, 10_000)
    assert subscriber.stop(how) == 0
    publisher.finish()
    assert subscriber.stdout.endswith(b"\n") and received(subscriber) == numbered(0, len(received(subscriber)))


@pytest.mark.parametrize("count", [1, 20_000], ids=["idle", "writing"])
@pytest.mark.parametrize("ending", ["close", "interrupt"])
def test_it_ends_quietly_when_nobody_reads(server, count, ending):
    publish(server, "s", numbered(0, count))
    reading, writing = os.pipe()
    subscriber = server.subscribe("s", "--from", "start", stdout=writing)
    os.close(writing)
    with open(reading, "rb") as pipe:
        select.select([pipe], [], [])
        if ending == "interrupt":
            subscriber.stop(signal.SIGINT)
    assert len(subscriber.finish().messages.splitlines()) == 1


@pytest.mark.parametrize("redirection, cause", [(">/dev/full", "No space left"), (">&-", "Bad file descriptor")])
def test_a_failed_write_is_an_error(programs, server, redirection, cause):
    publish(server, "s", numbered(0, 1))
    command = [programs.bin / "seula", "--server", server.address, "sub", "s", "--from", "start"]
    assert cause in programs.start(["sh", "-c", f'exec "$@" {redirection}', "sh", *command]).finish(1).messages


def table(server, *flags):
    subscriber = server.seula("sub", "s", "--from", "start", "--until-end", "--format", "csv", *flags).finish()
    return list(csv.reader(io.StringIO(subscriber.stdout.decode(), newline="")))


def test_no_csv_cell_is_a_formula_however_a_spreadsheet_cuts_the_rows(server):
    chance = random.Random(1)
    texts = ["".join(chance.choices('=+-@;,"\t\r\n \ufeffa', k=chance.randrange(1, 7))) for _ in range(3000)]
    publish(server, "s", [{"=a": a, "b;@c": b, "n": -5} for a, b in zip(texts[::2], texts[1::2])])
    written = server.seula("sub", "s", "--from", "start", "--until-end", "--format", "csv").finish().stdout.decode()
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(written, newline=""), delimiter=delimiter) for cell in row]
        assert {cell for cell in cells if re.match(r"[\s\ufeff]*[-=+@]", cell)} <= {"-5"}
    rows = list(csv.reader(io.StringIO(written, newline="")))[1:]
    assert [cell.replace("'", "") for row in rows for cell in row[:2]] == texts
    assert {row[2] for row in rows} == {"-5"}


def test_csv_output(server):
    publish(server, "s", [{"n": -1, "at": {"town": 'Ames, "IA"'}}, {"n": 2.5, "note": "=1+1"}])
    assert table(server) == [["n", "at.town", "note"], ["-1", 'Ames, "IA"', ""], ["2.5", "", "'=1+1"]]
    assert table(server, "--columns", "note, n", "n > 0") == [["note", "n"], ["'=1+1", "2.5"]]
    assert [row[1:] for row in table(server, "--columns", "n", "--meta", "n < 0")] == [["matched", "n"], ["0", "-1"]]


def test_a_near_miss_is_named_only_once(server):
    publish(server, "s", [{"mag": 5}])
    subscriber = server.subscribe("s", "Mag > 4", "--from", "start", "--timeout", "2.5s")
    publish(server, "s", [{"mag": 6}])
    assert subscriber.finish(3).messages.count("did you mean mag?") == 1


@pytest.mark.parametrize("text, warning", [
    ("Mag > 4", "did you mean mag?"),
    ("age >= 30", "age is text"),
    ("at.Town = 'Åre'", "did you mean at.town?"),
    ("mag > 5 AND mag < 3", "can never match"),
    ("mag > 9 AND depth > 0 AND tags[0] = 'x' AND note IS NULL", None),
])
def test_a_near_miss_is_named_before_exit(server, text, warning):
    publish(server, "s", [{"mag": 5, "age": "30", "at": {"town": "Åre"}}, {"depth": 1, "tags": ["y"]}])
    messages = server.seula("sub", "s", text, "--from", "start", "--until-end").finish().messages
    assert warning in messages if warning else "warning" not in messages


@pytest.mark.parametrize("start", ["start", "0"])
def test_a_near_miss_in_a_replay_is_named_while_it_waits(server, start):
    publish(server, "s", [{"mag": 5}])
    server.subscribe("s", "Mag > 4", "--from", start).wait_for_message("did you mean mag?")


def test_a_near_miss_is_still_named_after_a_restart(programs, server, data):
    publish(server, "s", [{"mag": 5}])
    assert server.process.stop() == 0
    subscriber = programs.serve(data).seula("sub", "s", "Mag > 4", "--from", "start", "--until-end")
    assert "did you mean mag?" in subscriber.finish().messages


def test_only_events_since_subscribing_count_for_a_near_miss(server):
    publish(server, "s", [{"Mag": 5}])
    assert "warning" not in server.seula("sub", "s", "depth > 4", "--timeout", "100ms").finish(3).messages
    subscriber = server.subscribe("s", "Mag > 4")
    publish(server, "s", [{"mag": 5}])
    subscriber.wait_for_message("did you mean mag?")
