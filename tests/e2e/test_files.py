"""Files as people, Windows and spreadsheets save them give the same events as a clean one, or name the flag to use."""

import json

import pytest

from support import json_lines, replay, write

EVENTS = [
    {"town": "Åre", "zip": "00123", "temp": -3.5, "open": True},
    {"town": "Ames, Iowa", "zip": "05001", "open": False},
    {"town": "São Paulo", "zip": "01310", "temp": 21.25, "open": True},
]
CLEAN = 'town,zip,temp,open\nÅre,00123,-3.5,true\n"Ames, Iowa",05001,,false\nSão Paulo,01310,21.25,true\n'
PARTED = "town|zip|temp|open\nÅre|00123|-3.5|true\nAmes, Iowa|05001||false\nSão Paulo|01310|21.25|true\n"
SEMICOLONS = PARTED.replace("|", ";")
TABS = PARTED.replace("|", "\t")

SAVED = {
    "clean.csv": (CLEAN, []),
    "no-extension": (CLEAN.rstrip(), []),
    "EXCEL.CSV": ("\ufeff" + CLEAN.replace("\n", "\r\n").replace("true", "TRUE").replace("false", "FALSE"), []),
    "old-mac.csv": (CLEAN.replace("\n", "\r"), []),
    "semicolons.csv": (SEMICOLONS, []),
    "decimal-commas.csv": (SEMICOLONS.replace(".", ","), []),
    "sep-line.csv": ("sep=;\r\n" + SEMICOLONS, []),
    "tabs.tsv": (TABS, []),
    "tabs.txt": (TABS, []),
    "title.csv": ("Weather report\n\n" + CLEAN, []),
    "padded-title.csv": ("Weather report,,,\n,,,\n" + CLEAN, []),
    "blank-rows.csv": (CLEAN.replace("\n", "\n\n") + ",,,\n,,,\n", []),
    "trailing-commas.csv": (CLEAN.replace("\n", ",\n"), []),
    "from-r.csv": (CLEAN.replace(",,", ",NA,"), ["--null", "NA"]),
    "ansi.csv": (CLEAN.encode("cp1252"), ["--encoding", "windows-1252"]),
    "unicode-text.txt": (TABS.encode("utf-16"), ["--encoding", "utf-16"]),
    "all-told.dat": ("a|b|c|d\n" + PARTED.replace(".", ","),
                     ["--format", "csv", "--delimiter", "|", "--decimal", "comma", "--header-row", 2]),
    "windows.jsonl": (b"\xef\xbb\xbf" + json_lines(EVENTS).replace(b"\n", b"\r\n\r\n"), []),
    "lines.json": (json_lines(EVENTS), []),
    "array.json": (json.dumps(EVENTS, indent=2, ensure_ascii=False), []),
    "from-jq.json": ("\n".join(json.dumps(event, indent=2) for event in EVENTS), []),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_same_events(server, name):
    content, flags = SAVED[name]
    server.seula("pub", "s", write(name, content), *flags).finish()
    assert replay(server, "s") == EVENTS


@pytest.mark.parametrize("name, flag, code", [
    ("ansi.csv", "--encoding", 2), ("unicode-text.txt", "--encoding", 2), ("from-r.csv", "--null", 0),
])
def test_the_flag_that_is_needed_is_named(server, name, flag, code):
    assert server.seula("pub", "s", write(name, SAVED[name][0])).finish(code).messages.count(flag) == 1


def test_text_keeps_a_column_as_written(server):
    server.seula("pub", "s", write("codes.csv", "code,n\n1.10,1.10\n1e5,1e5\n"), "--text", "code").finish()
    assert replay(server, "s") == [{"code": "1.10", "n": 1.1}, {"code": "1e5", "n": 1e5}]


def test_what_sub_writes_as_csv_can_be_published_again(server):
    server.seula("pub", "first", write("clean.csv", CLEAN)).finish()
    table = server.seula("sub", "first", "--from", "start", "--until-end", "--format", "csv").finish().stdout
    server.seula("pub", "second", write("again.csv", table)).finish()
    assert replay(server, "second") == EVENTS
