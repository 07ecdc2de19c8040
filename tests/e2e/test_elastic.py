"""seula-bench elastic: the default policy against HPA, the traces that it reads, and its figures."""

import json
import random
import re
import signal
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from bench import elasticity
from bench.measure.elastic_runs import compare, judge, judge_baseline, mean_of, write_shapes
from bench.measure.fleet import wait_until

MINUTES = [60_000, 90_000, 0, 240_000, 120_000]


def write(tmp_path, text, name="trace.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def by_second(tmp_path, *stretches):
    load = [rate for rate, seconds in stretches for _ in range(seconds)]
    return write(tmp_path, "second,requests\n" + "".join(f"{at},{rate}\n" for at, rate in enumerate(load)))


def rows(form, counts=MINUTES):
    return [form.format(minute=at, second=60 * at, unix=1709647200 + 60 * at, count=count, rate=count // 60)
            for at, count in enumerate(counts)]


def elastic(programs, *words, **options):
    return programs.start([programs.bin / "seula-bench", "elastic", *words], **options)


def figures(programs, trace, *flags, policy="model"):
    return compare(programs, trace, [policy], *flags)[0]


@pytest.mark.parametrize("noise, late_ratio", [(0.03, 0.2), (0.15, 0.4)])
def test_the_default_policy_beats_hpa(programs, tmp_path, noise, late_ratio):
    traces = write_shapes(tmp_path, [1001], noise)
    ours = mean_of(judge(programs, trace, "model", 10) for trace in traces)
    baseline = mean_of(judge_baseline(trace, 10) for trace in traces)
    assert ours["node_time"] <= 0.8 * baseline["node_time"]
    assert ours["late_percent"] <= late_ratio * baseline["late_percent"]


def test_our_hpa_and_our_scores_agree_with_the_judge(programs, tmp_path):
    trace = by_second(tmp_path, (3000, 100), (9000, 200), (2000, 500))
    ours = figures(programs, trace, policy="hpa quarantine=off")
    for key, value in judge(programs, trace, "hpa quarantine=off", 10).items():
        assert ours[key] == pytest.approx(value)
        assert value == pytest.approx(judge_baseline(trace, 10)[key], rel=0.01)


def test_a_schedule_does_not_depend_on_what_comes_later(programs, tmp_path):
    schedules = []
    for later in (1000, 20000):
        figures(programs, by_second(tmp_path, (3000, 40), (later, 40)), "--schedule", "schedule.csv")
        schedules.append(elasticity.rows_of(tmp_path / "schedule.csv"))
    assert schedules[0][:41] == schedules[1][:41]
    assert schedules[0][41] != schedules[1][41]


def test_the_figures_of_a_fixed_size_are_those_worked_out_by_hand(programs, tmp_path):
    """Two nodes get 3,000 a second for a minute. The wait grows to 30 s, and the last is served at 90 s."""
    found = figures(programs, by_second(tmp_path, (3000, 60), (0, 60)), "--min-nodes", 2, "--max-nodes", 2,
                    "--reserved", 1, "--billing", "1h", "--price", 0.5)
    expected = {"node_time": 240 / 180, "late_percent": 100 * (1000 + 2000 + 56 * 3000) / 180_000, "cost": 0.5,
                "response_s": (10 + 25) / 2, "response_sd_s": 7.5, "violation_hours": 174_000 * 14.5 / 3600,
                "utilisation_percent": 75, "utilisation_sd_percent": 25, "node_minutes": 2, "starts": 0,
                "qos_percent": 0, "saved_percent": 0}
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-3)


def test_events_that_wait_at_the_end_are_counted(programs, tmp_path):
    found = figures(programs, by_second(tmp_path, (3000, 60)), "--max-nodes", 2)
    assert found["response_s"] == pytest.approx(15, rel=1e-3)


def test_quarantine_spares_a_contradictory_start(programs, tmp_path):
    trace = by_second(tmp_path, (1500, 60), (500, 30), (1500, 60))
    plain, quarantined = compare(programs, trace, ["model quarantine=off", "model quarantined=idle"],
                                 "--billing", "1h", "--interval", "1m", "--max-nodes", 2)
    keys = ("starts", "stops", "contradictions", "cost", "adaptation_s")
    assert [plain[key] for key in keys] == [1, 1, 1, 3, pytest.approx(20, abs=10)]
    assert [quarantined[key] for key in keys] == [0, 0, 0, 2, 0]


def test_spikes_find_their_nodes_despite_a_slow_start(programs, tmp_path):
    trace = by_second(tmp_path, *[(2000, 280), (10000, 20)] * 5)
    figures(programs, trace, "--startup", "2m", "--schedule", "schedule.csv")
    serving = [int(row["serving"]) for row in elasticity.rows_of(tmp_path / "schedule.csv")]
    assert min(serving[second] for second in range(300, 1500) if second % 300 >= 280) >= 10


def test_slow_nodes_scale_as_fast_ones_do(programs, tmp_path):
    trace = by_second(tmp_path, (3000, 100), (9000, 200))
    slow = figures(programs, trace, "--scale", 0.0001, "--node-rate", 0.1, policy="hpa")
    assert slow["node_time"] == pytest.approx(figures(programs, trace, policy="hpa")["node_time"])


def test_start_up_times_follow_the_hour_of_the_trace(programs, tmp_path):
    trace = write(tmp_path, "time,requests\n2024-03-05 14:00,6000\n2024-03-05 14:01,600000\n2024-03-05 14:02,600000\n")
    figures(programs, trace, "--startup-by-hour", "0=5s,14=40s,15=5s", "--schedule", "schedule.csv")
    assert [int(row["serving"]) > 1 for row in elasticity.rows_of(tmp_path / "schedule.csv")].index(True) == 101


def test_other_ways_to_write_a_trace_give_the_same_result(programs, tmp_path):
    expected = figures(programs, write(tmp_path, "\n".join(["minute,requests", *rows("{minute},{count}")])))
    assert (expected["seconds"], expected["events"]) == (300, sum(MINUTES))
    for lines in (["Our traffic", "", "Requests;Minute", *rows("{count};{minute}\r\n")],
                  ["minute,requests", *(row for row in rows("{minute},{count}") if not row.endswith(",0"))],
                  ["Time (s)\tEvents", *reversed(rows("{second}\t{count}"))],
                  ["when,host,count", *rows("2024-03-05T14:0{minute}:00+02:00,a,{count}")],
                  ["timestamp,requests per second", *rows("{unix}000,{rate}")]):
        assert figures(programs, write(tmp_path, "\n".join(lines))) == expected, lines


@pytest.mark.parametrize("text, flags, message", [
    ("second,requests\n0,5\n1,-5\n", [], "trace.csv:3: requests is -5; use a number from 0"),
    ("second,requests\n0,5\n0,6\n", [], "trace.csv:3: line 2 has the same time"),
    ("minute,requests\n0,5\n99999,5\n", [], "trace.csv:3: a trace may cover 35 days"),
    ("time,requests\n0,5\n1,5\n", [], "or name the column second or minute"),
    ("time,requests\n05/03/2024 14:00,5\n", [], "time is '05/03/2024 14:00'; use a date such as"),
    ("a,b,c\n0,5,6\n", [], "no column has times"),
    ("second,requests\n0,0\n", [], "has no requests"),
    ("second,requests\n0,5\n", ["--policy", "best"], "'best' is not a policy; use one of model"),
    ("second,requests\n0,5\n", ["--policy", "hpa aim=1"], "aim"),
    ("second,requests\n0,5\n", ["--policy", "all", "--schedule", "s.csv"], "give one --policy"),
    ("second,requests\n0,5\n", ["--reserved", 40], "--reserved is 40 but max-nodes is 32"),
    ("second,requests\n0,5\n", ["--startup"], "--startup needs a value"),
    ("second,requests\n0,5\n", ["--schedule", "trace.csv"], "trace.csv is the trace"),
    ("second,requests\n0,5\n", ["--report", "./trace.csv"], "./trace.csv is the trace"),
    ("second,requests\n0,5\n", ["--plot", "p", "--report", "./p"], "./p is given for two outputs"),
    ("second,requests\n0,5\n", ["--interval", "1500ms"], "--interval must be whole seconds"),
    ("time,requests\n2023-02-28,5\n2023-02-30,5\n", [], "time is '2023-02-30'; use a date"),
    ("second,requests\n0,5\n", ["--plot", "no/p.svg"], "cannot write no/p.svg"),
])
def test_bad_input_is_refused_with_its_cause(programs, tmp_path, text, flags, message):
    assert message in elastic(programs, "--trace", write(tmp_path, text), *flags).finish(2).messages


def test_every_policy_is_in_the_table_and_the_plot(programs, tmp_path):
    name = "<script>&.csv"
    by_second(tmp_path, (3000, 30), (9000, 60)).rename(name)
    table = elastic(programs, "--trace", name, "--policy", "all", "--plot", "p.svg").finish().stdout.decode()
    names = [line.split()[0] for line in table.splitlines()[1:]]
    assert names[0] == "model" and {"hpa", "suprex", "pi"} < set(names)
    texts = {text.text for text in ElementTree.parse("p.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert {name, *names} < texts


class Page(HTMLParser):
    """A report's tags, its texts, and the cells of its table."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.rows = [], [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, text):
        self.texts.append(text)
        if text.strip() and self.rows and self.tags[-1][0] in ("th", "td", "a"):
            self.rows[-1].append(text.strip())


def test_the_report_has_the_figures_of_single_runs_and_their_frontier(programs, tmp_path):
    trace = by_second(tmp_path, (3000, 40), (9000, 60), (2000, 100))
    policies = ["model", "hpa", "model min-nodes=12", "model min-nodes=20", "model max-nodes=4", "model"]
    elastic(programs, "--trace", trace, "--report", "r.html", *(f"--policy={policy}" for policy in policies)).finish()
    page = Page(tmp_path / "r.html")
    alone = [figures(programs, trace, policy=policy) for policy in policies]
    scores = [(-found["cost"], found["qos_percent"]) for found in alone]
    best = [not any(other != own and other[0] >= own[0] and other[1] >= own[1] for other in scores) for own in scores]
    assert True in best and False in best
    for number, (policy, row, is_best) in enumerate(zip(policies, page.rows[1:], best, strict=True), 1):
        printed = elastic(programs, "--trace", trace, "--policy", policy).finish().stdout.decode().split()[-15:]
        assert row == [f"{number}. {policy}", *"★" * is_best, *printed]
    assert [tag for tag, _ in page.tags].count("svg") == 1 + len(policies)


def test_the_report_stands_alone_and_shows_markup_as_text(programs, tmp_path):
    name, prefix = '<img src=x>&amp;".csv', "--node-prefix=abc"
    by_second(tmp_path, (3000, 5)).rename(name)
    elastic(programs, "--trace", name, "--report", "r.html", prefix).finish()
    page = Page(tmp_path / "r.html")
    assert page.texts.count(f"Scaling policies on {name}") == 2 and "abc" in page.texts
    assert {"1. model", "11. hpa"} < {row[0] for row in page.rows}
    assert not {"img", "script", "iframe"} & {tag for tag, _ in page.tags}
    assert all(re.match("#|data:", attributes.get("href", "#")) for _, attributes in page.tags)


def test_a_long_trace_gives_a_small_report(programs, tmp_path):
    chance = random.Random(1)
    trace = by_second(tmp_path, *((chance.randrange(500, 9000), 1) for _ in range(20_000)))
    elastic(programs, "--trace", trace, "--report", "r.html", "--policy", "model", "--sample", "1s").finish()
    assert (tmp_path / "r.html").stat().st_size < 100_000


def test_a_refused_run_leaves_earlier_results_alone(programs, tmp_path):
    trace, schedule = by_second(tmp_path, (3000, 1)), write(tmp_path, "earlier" * 100, "s.csv")
    elastic(programs, "--trace", trace, "--schedule", schedule, "--report", "no/r.html").finish(2)
    assert schedule.read_text() == "earlier" * 100
    elastic(programs, "--trace", trace, "--schedule", schedule).finish()
    assert schedule.read_text() == "second,serving,running\n0,4,4\n"


@pytest.mark.parametrize("layer", ["matchers", "sequencers"])
def test_live_nodes_follow_the_load(programs, tmp_path, layer):
    (tmp_path / "scratch").mkdir()
    process = elastic(programs, "--trace", by_second(tmp_path, (250, 3)), "--live", "--layer", layer,
                      "--node-rate", 200, "--initial", 1, "--max-nodes", 2, "--subscribers", 8, "--json",
                      variables={"TMPDIR": str(tmp_path / "scratch")})
    found = json.loads(process.finish().stdout)
    assert (found["events"], found["starts"]) == (750, 1)
    assert found["response_s"] > 0
    assert not any((tmp_path / "scratch").iterdir())


def test_a_live_run_that_is_killed_leaves_nothing(programs, tmp_path):
    (tmp_path / "scratch").mkdir()
    process = elastic(programs, "--trace", by_second(tmp_path, (10, 600)), "--live", "--history",
                      variables={"TMPDIR": str(tmp_path / "scratch")})
    process.wait_for_message("holds the size")
    process.stop(signal.SIGKILL)
    wait_until(lambda: not any((tmp_path / "scratch").iterdir()), "its folder to go")


def test_a_running_server_keeps_its_policy_and_its_streams(programs, data, tmp_path):
    server = programs.serve(data, "--policy", "waiting")
    flags = ["--trace", by_second(tmp_path, (200, 1)), "--live", "--server", server.address, "--json"]
    assert json.loads(elastic(programs, *flags).finish().stdout)["policy"] == "waiting"
    assert b"elastic" not in server.seula("stream", "list").finish().stdout
    assert "its own policy" in elastic(programs, *flags, "--policy", "hpa").finish(2).messages
