"""POST of events, read back through the node's own port."""

import base64
import http.client
import json
import select
import socket

import pytest

from nodes import new_etcd, node
from support import json_lines, numbered, replay, wait_for_lines, wait_for_stream, write
from web import HTTP, Web

ROWS = [{"city": "Jyväskylä", "mag": 4.5}, {"city": "Oulu, Finland", "mag": 5}]
TABLE = 'city,mag\nJyväskylä,4.5\n"Oulu, Finland",5\n'
CLOUD = {"specversion": "1.0", "id": "a1", "source": "/shop", "type": "order.placed"}
CLOUD_HEADERS = {f"ce-{name}": value for name, value in CLOUD.items()}
STRUCTURED = "application/cloudevents+json"
BATCHED = "application/cloudevents-batch+json"


@pytest.fixture
def web(programs, data):
    return Web(programs.serve(data, *HTTP, "--max-event-size", "64KiB"))


def test_every_format_gives_the_same_events(web):
    bodies = [
        (ROWS, "application/json", {}),
        (json_lines(ROWS), "application/x-ndjson", {}),
        ("\ufeff" + json.dumps(ROWS, indent=2), "Application/JSON; charset=UTF-8", {}),
        (TABLE, "text/csv", {}),
        (TABLE, None, {}),
        (TABLE.replace("\n", "\r\n").encode("latin-1"), 'text/csv; Charset="ISO-8859-1"', {}),
        (TABLE.encode("utf-16"), "text/plain", {"encoding": "utf-16"}),
        ("city\tmag\nJyväskylä\t4.5\nOulu, Finland\t5", "text/tab-separated-values", {}),
        ("city;mag;x\nJyväskylä;4,5;NA\nOulu, Finland;5;-\n", "text/csv", {"null": ["NA", "-"], "decimal": "comma"}),
        (TABLE, "application/json", {"format": "csv"}),
    ]
    for body, content_type, query in bodies:
        assert web.post("s", body, content_type, **query).expect(200).json == {
            "acknowledged": 2, "repeats": 0, "skipped": 0, "bad_rows": [], "warnings": []}, body
    features = [{"type": "Feature", "properties": row} for row in ROWS]
    web.post("s", {"type": "FeatureCollection", "features": features}, "application/geo+json").expect(200)
    web.post("s", {"n": 2**63 - 1}).expect(200)
    assert replay(web.server, "s") == ROWS * len(bodies) + features + [{"n": 2**63 - 1}]


def test_what_curl_mangles_is_refused_with_the_remedy(web):
    path = "/v1/streams/s/events"
    table, lines = write("t.csv", TABLE), write("t.jsonl", json_lines(ROWS))
    web.call("POST", path, None, "-d", f"@{table}").expect(400, "--data-binary")
    web.call("POST", path, None, "-d", f"@{table}", "-H", "Content-Type: text/csv").expect(400, "--data-binary")
    web.call("POST", path, None, "-d", f"@{table}", header_row=0).expect(400, "--data-binary")
    web.call("POST", path, None, "-d", "mag=5&city=Oulu").expect(400, "neither JSON nor a table")
    web.call("POST", path, None, "-F", f"file=@{table}").expect(415, "--data-binary")
    web.post("s", "").expect(400, "empty")
    web.post("s", "<a/>", "application/xml").expect(415, "text/csv")
    web.post("s", TABLE, headers={"Content-Encoding": "gzip"}).expect(415, "uncompressed")
    web.post("s", TABLE, "text/csv; charset=klingon").expect(400, "klingon")
    web.post("s", TABLE, delimiter="ab").expect(400, '?delimiter is "ab"')
    web.post("s", TABLE, nul="NA").expect(400, "no parameter 'nul'")
    assert web.get("/v1/streams").json == {"streams": []}
    web.call("POST", path, None, "-d", f"@{lines}").expect(200)
    assert replay(web.server, "s") == ROWS


def test_a_bad_row_is_named_and_those_before_it_stand(web):
    body = json_lines(numbered(0, 3)) + b'{"n": }\n' + json_lines(numbered(3, 50000))
    assert web.post("stop", body).expect(400, "line 4").json["acknowledged"] == 3
    assert replay(web.server, "stop") == numbered(0, 3)
    receipt = web.post("skip", body, skip_bad="true").expect(200).json
    assert (receipt["acknowledged"], receipt["skipped"]) == (50000, 1) and receipt["bad_rows"][0].startswith("line 4")
    large = json_lines([{"n": 0}, {"text": "x" * 70000}])
    assert web.post("large", large).expect(413, "max-event-size").json["acknowledged"] == 1
    warning, = web.post("mixed", "a,b\n1,2\n3,NA\n").expect(200).json["warnings"]
    assert "?null=NA" in warning


def test_a_failure_is_told_before_the_body_ends(web):
    with web.connect() as connection:
        connection.sendall(b'POST /v1/streams/s/events HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"n": 0}\n{"n": }\n')
        answer = http.client.HTTPResponse(connection)
        answer.begin()
        assert (answer.status, answer.headers["Content-Type"], answer.will_close) == (400, "application/json", True)
        assert json.load(answer)["acknowledged"] == 1
        connection.sendall(b'{"n": 1}'.ljust(99 - 17))
        assert connection.recv(1) == b""
    assert replay(web.server, "s") == [{"n": 0}]
    with open("/dev/zero") as endless:
        upload = web.server.programs.start(
            web.command(web.locate("/v1/streams/s/events", nul="NA"), ["-X", "POST", "-T", "-"], {"Expect": ""}),
            stdin=endless)
    assert b"no parameter 'nul'" in upload.finish().stdout


def test_a_server_that_stops_tells_an_open_upload_what_it_has(web):
    subscriber = web.server.subscribe("s")
    with web.connect() as connection:
        connection.sendall(b'POST /v1/streams/s/events HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"n": 0}\n')
        wait_for_lines(subscriber, 1)
        web.server.process.child.terminate()
        answer = http.client.HTTPResponse(connection)
        answer.begin()
        assert (answer.status, json.load(answer)["acknowledged"]) == (503, 1)
    web.server.process.finish()


def test_an_id_drops_repeats_and_each_call_has_its_own_counts(web):
    receipts = [web.post("s", numbered(first, first + 3), id="n").expect(200).json for first in (0, 1, 4)]
    assert [(receipt["acknowledged"], receipt["repeats"]) for receipt in receipts] == [(3, 0), (3, 2), (3, 0)]
    web.post("s", '{"n": 7}\n{"m": 1}\n', id="n").expect(400, "line 2: the event has no text or number in 'n'")
    web.post("s", {"n": 0}).expect(200)
    assert replay(web.server, "s") == numbered(0, 8) + [{"n": 0}]
    web.call("DELETE", "/v1/streams/s").expect(200)
    web.post("s", {"n": 1}).expect(200)
    assert replay(web.server, "s") == [{"n": 1}]
    wait_for_stream(web.server, "s", lambda found: found["publishers"] == 0)


def test_a_pipe_is_published_as_it_comes(web):
    subscriber = web.server.subscribe("s")
    upload = web.upload("s")
    upload.child.stdin.write(b"n\n0\n")
    wait_for_lines(subscriber, 1)
    upload.child.stdin.write(b"1\n")
    upload.child.stdin.close()
    assert json.loads(upload.finish().stdout)["acknowledged"] == 2


def test_a_body_is_not_read_while_the_broker_gives_no_credit(programs):
    """There is none until etcd starts. The rows' keys vary, so the tables of those that wait do."""
    etcd = new_etcd(programs)
    web = Web(node(etcd, "a", *HTTP))
    rows = [{"n": n, f"key{n % 500}": "x" * 4000} for n in range(10000)]
    body = memoryview(json_lines(rows))
    with web.connect() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
        connection.sendall(b"POST /v1/streams/s/events HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body))
        sent = 0
        while sent < len(body) and select.select([], [connection], [], 0.5)[1]:
            sent += connection.send(body[sent:])
        assert sent < len(body) / 2
        etcd.start()
        connection.sendall(body[sent:])
        assert b'"acknowledged":10000,' in connection.makefile("rb").read()
    assert web.replay("s", filter="n < 100 OR n % 1000 = 999") == rows[:100] + rows[999::1000]


def test_the_three_modes_of_cloudevents_give_one_form(web):
    event = CLOUD | {"time": "2024-02-29T12:00:00.5+02:00", "subject": 'Euro € "😀" 5%41+', "shard": "7",
                     "datacontenttype": "application/json", "data": {"total": 2**63 - 1, "lines": [{"n": 1}, {"n": 2}]}}
    headers = CLOUD_HEADERS | {"CE-Time": event["time"], "ce-shard": '"\\7"',
                               "ce-subject": "Euro%20%e2%82%AC%20%22%F0%9F%98%80%22%205%2541+"}
    assert web.post("s", event, STRUCTURED + "; charset=utf-8", {"ce-id": "ignored"}).expect(200).json["warnings"] == []
    web.post("s", [event, event], BATCHED).expect(200)
    web.post("s", event["data"], "application/json", headers).expect(200)
    web.post("s", CLOUD | {"data": {"total": 1}, "subject": None, "retries": 3, "urgent": True}, STRUCTURED).expect(200)
    assert web.post("s", [], BATCHED).expect(200).json["acknowledged"] == 0
    assert replay(web.server, "s", "type = 'order.placed' AND data.total > 100") == [event] * 4


def test_the_data_of_a_cloudevent_may_be_anything(web):
    cases = [(b"h\xc3\xa4\n", "text/plain", {"data": "hä\n"}),
             (b"<a/>", "application/xml", {"data": "<a/>"}),
             (b'"text"', "application/vnd.shop+json", {"data": "text"}),
             (b"h\xe4", "text/plain; charset=latin1", {"data_base64": "aOQ="}),
             (bytes(range(256)), "image/png", {"data_base64": base64.b64encode(bytes(range(256))).decode()}),
             (b"", "application/json", {})]
    for body, content_type, _ in cases:
        web.post("s", body, content_type, CLOUD_HEADERS).expect(200)
    assert replay(web.server, "s") == [CLOUD | {"datacontenttype": kind} | data for _, kind, data in cases]


def test_data_of_no_type_is_json_if_it_reads_as_that(web):
    for body in [b'{"total": 120}', b'{"total": 120']:
        web.call("POST", "/v1/streams/s/events", body, "-H", "Content-Type:", headers=CLOUD_HEADERS).expect(200)
    assert replay(web.server, "s") == [CLOUD | {"data": {"total": 120}},
                                       CLOUD | {"data_base64": base64.b64encode(b'{"total": 120').decode()}]


def test_what_is_no_cloudevent_is_refused(web):
    for change, words in [({"id": None}, '"id"'), ({"id": 5}, '"id" must be text'), ({"source": ""}, '"source"'),
                          ({"specversion": "0.3"}, '"1.0"'), ({"time": "2023-02-29T00:00:00Z"}, '"time"'),
                          ({"time": "2023-02-01T00:00:00"}, '"time"'), ({"Shard": "1"}, '"Shard"'),
                          ({"shard": 2**31}, "32-bit"), ({"shard": [1]}, '"shard"'),
                          ({"data_base64": "a=b="}, "base64"), ({"data": 1, "data_base64": "AA=="}, "only one")]:
        web.post("s", CLOUD | change, STRUCTURED).expect(400, words)
    web.post("s", [CLOUD], STRUCTURED).expect(400, "one JSON object")
    web.post("s", CLOUD, BATCHED).expect(400, "a list")
    web.post("s", "x", "application/cloudevents+avro", CLOUD_HEADERS).expect(415)
    for body, headers, words in [("1", {"ce-specversion": "1.0"}, '"id"'),
                                 ("1", CLOUD_HEADERS | {"ce-subject": "%C0%A0"}, "UTF-8"),
                                 ("1", CLOUD_HEADERS | {"ce-datacontenttype": "text/plain"}, "not allowed"),
                                 ("1", CLOUD_HEADERS | {"CE-ID": "b"}, "twice"),
                                 ('1, "subject": "x"', CLOUD_HEADERS, "not the JSON"),
                                 ("{", CLOUD_HEADERS, "not the JSON")]:
        web.post("s", body, "application/json", headers).expect(400, words)
    web.post("s", {"total": 1}, None, CLOUD_HEADERS).expect(400, "Content-Type: application/json")
    web.post("s", b"\xff" * 60000, "image/png", CLOUD_HEADERS).expect(413, "max-event-size")
    assert web.get("/v1/streams").json == {"streams": []}
