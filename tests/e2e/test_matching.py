"""Whole files go through pub and sub, and what comes out equals SQLite's answer, in order."""

import csv
import json
import random
import re

import pytest

from bench.demo import oracle
from bench.demo.programs import WORKLOADS
from support import ROOT, json_lines, numbered, publish, received, replay, wait_for_lines, write

SHARED_DATA = ROOT.parent / "shared" / "data"

REAL_FILES = {
    "usgs_all_month_2023-04.csv": [
        "mag >= 4.5 AND latitude BETWEEN 30 AND 46",
        "type <> 'earthquake' AND depth < 0",
        "place LIKE '%, Alaska' AND magType IN ('mb', 'mww')",
        "nst IS NULL AND NOT (depth > 90 OR rms < 0.8)",
        "time >= '2023-03-31' AND time < '2023-04-01' AND mag * 2 - 1 > 4",
    ],
    "usgs_all_week_2018-02.geojson": [
        "properties.mag > 4 AND geometry.coordinates[1] < 0",
        "properties.felt IS NOT NULL AND properties.place LIKE '%CA'",
        "properties.tsunami = 1 OR properties.alert = 'green'",
        "id LIKE 'nc7296____' AND properties.time > 1517900000000",
    ],
    "nyc_weather_2013.csv": [
        "origin = 'JFK' AND temp < 20",
        "wind_gust > 35 OR visib < 0.25",
        "pressure IS NULL AND month IN (6, 7) AND hour NOT BETWEEN 3 AND 21",
        "temp - dewp > 40 AND time_hour LIKE '2013-04%'",
    ],
    "wikimedia_recentchange.jsonl": [
        "meta.domain = 'en.wikipedia.org' AND NOT bot",
        "length.new - length.old > 100",
        "type NOT IN ('log', 'categorize') AND minor",
    ],
    "trace_nasa_1995-07.csv": ["requests > 200", "minute % 1440 = 0 OR requests BETWEEN 1 AND 2"],
    "trace_nasa_1995-07-06.csv": ["requests >= 150", "minute < 60 AND requests <> 40"],
    "selector_cases.jsonl": ["source = 'Jakarta'", "filter LIKE '%BETWEEN%'"],
}


def read_cell(text):
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", text):
        return json.loads(text)
    return text


def read_events(path):
    with open(path, encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            rows = csv.DictReader(file)
            return [{name: read_cell(cell) for name, cell in row.items() if cell not in ("", "NA")} for row in rows]
        return json.load(file)["features"] if path.suffix == ".geojson" else [json.loads(line) for line in file]


def check_against_sqlite(server, path, filters, *flags):
    """Checks live delivery and a replay, which take different paths through the server. Returns who matched."""
    events = read_events(path)
    expected = [(matched, event) for matched, event in zip(oracle.matches(events, filters), events) if matched]
    assert 0 < len(expected) < len(events)
    wanted = ["--meta", "--filters", write("wanted.txt", "\n".join(filters))]

    live = server.subscribe("s", *wanted)
    server.seula("pub", "s", path, *flags).finish()
    wait_for_lines(live, len(expected))
    assert live.stop() == 0

    deliveries = received(live)
    assert [(line["matched"], line["event"]) for line in deliveries] == expected
    positions = [line["position"] for line in deliveries]
    assert positions == sorted(set(positions))
    assert replay(server, "s", *wanted) == deliveries
    assert replay(server, "s") == events
    return {number for matched, _ in expected for number in matched}


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_events(server, name):
    path = SHARED_DATA / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    flags = ["--null", "NA"] if path.suffix == ".csv" else []
    assert check_against_sqlite(server, path, REAL_FILES[name], *flags) == set(range(len(REAL_FILES[name])))


@pytest.mark.parametrize("name", WORKLOADS)
def test_generated_workloads(programs, server, tmp_path, name):
    programs.write_workload(name, tmp_path, "--filters", 4000, "--events", 2000)
    check_against_sqlite(server, tmp_path / "events.jsonl", (tmp_path / "filters.txt").read_text().splitlines())


def readings(count):
    rng = random.Random(7)
    towns = ["Åre", "São Paulo", "京都", 'The "Rock"', "Ames, Iowa", "two\nlines"]
    for number in range(count):
        reading = {"id": 2**53 + number, "town": rng.choice(towns), "Wind speed (kt)": rng.randrange(60)}
        yield reading | ({"temp": round(rng.uniform(-30, 40), 2)} if rng.random() < 0.8 else {})


def test_a_generated_csv_file(server, tmp_path):
    with open("readings.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "town", "temp", "Wind speed (kt)"])
        writer.writeheader()
        writer.writerows(readings(3000))
    filters = [
        f"id = {2**53 + 1}",
        "town LIKE '__' AND temp < -20",
        "town IN ('Åre', 'Ames, Iowa') AND \"Wind speed (kt)\" > 55",
        "temp IS NULL AND town > 'T'",
        "NOT (temp < 39.5)",
    ]
    assert check_against_sqlite(server, tmp_path / "readings.csv", filters) == set(range(len(filters)))


def test_a_generated_geojson_file(server, tmp_path):
    features = [
        {"type": "Feature", "properties": reading, "geometry": {"type": "Point", "coordinates": [n % 180, n % 90]}}
        for n, reading in enumerate(readings(1000))
    ]
    write("map.geojson", json.dumps({"type": "FeatureCollection", "features": features}, indent=2))
    filters = ["geometry.coordinates[1] > 80 AND properties.temp > 0", "properties.town = '京都'"]
    assert check_against_sqlite(server, tmp_path / "map.geojson", filters) == {0, 1}


def test_json_comes_back_equal(server):
    events = [
        {},
        {"null": None, "list": [], "object": {}, "a.b": 1, "a": {"b": [1, [2.5, {"c": None}]]}},
        {"high": 2**63 - 1, "low": -2**63, "beyond": 2**64 - 1, "tiny": 5e-324, "third": 1 / 3},
        {"": "\0\x1f\"\\\n\u2028😀", "true": True},
    ]
    publish(server, "s", events)
    assert replay(server, "s") == events


def test_a_number_matches_however_it_is_written(server):
    server.seula("pub", "s", write("x.jsonl", '{"x":30}\n{"x":30.000}\n{"x":"30"}\n{"x":3.0e1}\n{"x":31}\n')).finish()
    assert replay(server, "s", "x = 30") == [{"x": 30}] * 3


def test_a_missing_attribute_matches_no_negation(server):
    publish(server, "s", [{}, {"key": "b"}])
    assert replay(server, "s", "key <> 'a'", "key NOT LIKE 'a%'") == [{"key": "b"}]


def test_ten_thousand_filters_each_get_their_own_event(server):
    subscriber = server.subscribe("s", "--meta", "--count", 3, "--filters",
                                  write("users.txt", "".join(f"n = {n}\n" for n in range(10_000))))
    server.seula("pub", "s", write("n.jsonl", json_lines(numbered(-1, 1) + numbered(9998, 10_001)))).finish()
    assert [line["matched"] for line in received(subscriber.finish())] == [[0], [9998], [9999]]


def test_like_finds_a_whole_item_of_a_list(server):
    publish(server, "s", [{"a": ",c1,c2,"}, {"a": ",c1,c22,"}])
    assert replay(server, "s", "a LIKE '%,c2,%'") == [{"a": ",c1,c2,"}]
