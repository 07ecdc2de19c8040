"""seula explain"""

import subprocess

import pytest

from support import json_lines, wait_for_lines, write

EVENT = {"age": "30", "mag": 5, "net": "us", "a-b": 1}


def explain(programs, text, *events):
    return programs.seula("explain", text, write("events.jsonl", json_lines(events)))


@pytest.mark.parametrize("text, causes", [
    ("age >= 30", ["age >= 30", "text", "number"]),
    ("magg > 4", ["magg is missing", "did you mean mag?"]),
    ("net = us", ["us is missing", "'us'"]),
    ("a-b = 1", ['"a-b"']),
    ("net = 'us' AND mag > 6", ["mag > 6", "5"]),
])
def test_it_names_the_cause(programs, text, causes):
    [line] = explain(programs, text, EVENT).finish().stdout.decode().splitlines()
    assert line.startswith("no match: ")
    assert [cause for cause in causes if cause not in line] == []


@pytest.mark.parametrize("text, events, verdicts", [
    ("x = 30", [{"x": 30}, {"x": 30.0}, {"x": 31}], [True, True, False]),
    ("key <> 'a'", [{}, {"key": "b"}], [False, True]),
    ("key NOT LIKE 'a%'", [{}, {"key": "b"}], [False, True]),
    ("a LIKE '%,c2,%'", [{"a": ",c1,c2,"}, {"a": ",c1,c22,"}], [True, False]),
    ("", [{}], [True]),
])
def test_one_line_for_each_event(programs, text, events, verdicts):
    lines = explain(programs, text, *events).finish().stdout.decode().splitlines()
    assert [line.split(":")[0] for line in lines] == ["match" if verdict else "no match" for verdict in verdicts]


def test_it_warns_of_a_filter_that_can_never_match(programs):
    assert "can never match" in explain(programs, "mag > 5 AND mag < 3").finish().messages
    assert explain(programs, "mag > 3 AND mag < 5").finish().messages == ""


def test_a_bad_filter_gets_a_caret_under_the_fault(programs):
    lines = explain(programs, "mag > 4 AND net == 'us'", EVENT).finish(2).messages.splitlines()
    [caret] = [number for number, line in enumerate(lines) if line.strip().startswith("^")]
    assert lines[caret - 1][lines[caret].index("^"):].startswith("==")


def test_a_filter_past_the_limits_is_a_bad_one(programs):
    assert "max-filter-depth" in explain(programs, "(" * 10_000 + "a" + ")" * 10_000).finish(2).messages


def test_it_explains_what_came_before_a_bad_row(programs):
    process = programs.seula("explain", "n = 1", write("rows.jsonl", '{"n": 1}\nnonsense\n')).finish(2)
    assert process.stdout == b"match\n" and "rows.jsonl:2: " in process.messages


def test_it_answers_a_pipe_as_it_goes(programs):
    process = programs.seula("explain", "n = 1", stdin=subprocess.PIPE)
    with process.child.stdin as pipe:
        pipe.write(b'{"n": 1}\n')
        wait_for_lines(process, 1)
    assert process.finish().stdout == b"match\n"
