"""seula-bench match reads its files as sub and pub do."""

import json

import pytest

from support import write

FILTERS = "n = 1\nn > 0\n"
EVENTS = '{"n": 0}\n{"n": 1}\n{"n": 2}\n'


def match(programs, filters, events):
    write("filters.txt", filters)
    write("events.jsonl", events)
    return programs.start([programs.bin / "seula-bench", "match", ".", "--json"])


@pytest.mark.parametrize("filters, events", [
    (FILTERS, EVENTS),
    (FILTERS.replace("\n", "\r"), EVENTS.replace("\n", "\r")),
    ("\ufeff" + FILTERS.replace("\n", "\r\n\u00a0\r\n"), "\ufeff" + EVENTS.replace("\n", "\r\n\r\n")),
    ("# Mine\n" + FILTERS, "// Exported\n" + EVENTS),
    (FILTERS.rstrip(), json.dumps([{"n": n} for n in range(3)], indent=2)),
])
def test_files_as_people_save_them(programs, filters, events):
    figures = json.loads(match(programs, filters, events).finish().stdout)
    assert figures.items() >= {"filters": 2, "events": 3, "matches": 3}.items()


@pytest.mark.parametrize("filters, events, cause", [
    ("n = 1\r\rn == 2\r", EVENTS, "filters.txt:3: "),
    (FILTERS.encode("utf-16"), EVENTS, "UTF-16"),
    ("", EVENTS, "filters.txt has no filters"),
    (FILTERS, EVENTS + "{n}", "events.jsonl:4: "),
    (FILTERS, "", "events.jsonl has no events"),
])
def test_a_bad_file_is_refused(programs, filters, events, cause):
    assert cause in match(programs, filters, events).finish(2).messages
