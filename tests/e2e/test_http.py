"""The routes for administration, the OpenAPI file, and the listener."""

import contextlib
import json
import re
import socket
from pathlib import Path

import jsonschema
import pytest

from support import ROOT, ask, register
from web import HTTP, OPENAPI, Web

OPENAPI_SCHEMA = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")


@pytest.fixture
def web(programs, data):
    return Web(programs.serve(data, *HTTP))


def test_streams_and_subscribers(web):
    made = web.call("PUT", "/v1/streams/s", {"storage": "memory", "retain": "1h,1MiB", "matchers": 1}).expect(200).json
    assert (made["storage"], made["retain_seconds"], made["retain_bytes"]) == ("memory", 3600, 1 << 20)
    web.call("PUT", "/v1/streams/s").expect(200)
    web.call("PUT", "/v1/streams/s", {"storage": "disk"}).expect(409, "already exists")
    assert web.call("PATCH", "/v1/streams/s", {"retain": "forever"}).expect(200).json["retain_seconds"] is None
    for body, words in [({"retain": 7}, "7d"), ({"name": "x"}, 'no member "name"'), ({"sync": None}, '"sync"'),
                        ("retain=7d", "JSON object"), ([], "JSON object")]:
        web.call("PATCH", "/v1/streams/s", body).expect(400, words)
    register(web.server, "s", "audit", "n > 1")
    web.post("s", {"n": 2}).expect(200)
    assert web.get("/v1/streams/s").json["attributes"] == [{"path": "n", "kinds": ["number"]}]
    assert web.get("/v1/streams").json == ask(web.server, "stream", "list")
    assert web.get("/v1/status").json["limits"] == ask(web.server, "status")["limits"]
    assert [found["lag_events"] for found in web.get("/v1/streams/s/subscribers").json["subscribers"]] == [1]
    assert web.get("/v1/streams/s/subscribers/audit").json["filter_list"][0]["text"] == "n > 1"
    web.call("DELETE", "/v1/streams/s%00x").expect(400, "%00")
    for path in ["/v1/streams/s/subscribers/audit", "/v1/streams/s"]:
        web.call("DELETE", path).expect(200)
        assert web.get(path).expect(404).json["status"] == "not-found"


def test_scaling(web):
    changed = web.call("PATCH", "/v1/scaling", {"matchers": 2, "settings": {"policy": "hpa", "max-nodes": 4}}).json
    assert changed["policy"] == "hpa" and (changed["layers"][0]["wanted"], changed["layers"][0]["pinned"]) == (2, True)
    for body, words in [({}, "give"), ({"matchers": 0}, "from 1 up"), ({"settings": {"policy": "best"}}, "best"),
                        ({"settings": {"policy": "hpa min-nodes=2"}}, "no spaces")]:
        web.call("PATCH", "/v1/scaling", body).expect(400, words)
    assert web.get("/v1/scaling").json["policy"] == "hpa"
    assert web.get("/v1/scaling/history").json["decisions"]
    assert web.call("DELETE", "/v1/scaling").expect(200).json["policy"] == "model"


def test_methods_and_names(web):
    assert web.get("/healthz").expect(200).json == {"status": "ok"}
    assert web.call("HEAD", "/v1/status").expect(200).headers["content-type"] == "application/json"
    assert web.call("POST", "/v1/status", "{}").expect(405).headers["allow"] == "GET, HEAD, OPTIONS"
    web.get("/v1/stream").expect(404, "/openapi.json")
    web.get("/%ff").expect(404)
    web.call("PUT", "/v1/streams/%ff").expect(400)
    web.call("PUT", "/v1/streams/..", None, "--path-as-is").expect(400)


def test_the_openapi_file_is_valid_and_has_the_real_routes(web):
    assert web.get("/openapi.json").json == OPENAPI
    jsonschema.Draft4Validator(json.loads(OPENAPI_SCHEMA.read_text())).validate(OPENAPI)
    table = (ROOT / "node/http/endpoints.c").read_text().replace('STREAM "', '"/v1/streams/{stream}')
    rows = re.findall(r'\{"([A-Z]+)",\s+"([^"]+)",\s+(\w+)', table.replace(" STREAM,", ' "/v1/streams/{stream}",'))
    operations = {(method.upper(), path): operation for path, item in OPENAPI["paths"].items()
                  for method, operation in item.items() if method != "parameters"}
    assert {(method, path): rights == "NEEDS_NOTHING" for method, path, rights in rows} == {
        route: operation.get("security") == [] for route, operation in operations.items()}
    for (method, pattern), operation in operations.items():
        path = re.sub(r"\{\w+\}", "x", pattern)
        assert method in web.call("OPTIONS", path).expect(204).headers["allow"]
        if path.startswith("/v1/"):
            known = web.call(method, path, unknown=1).expect(400).json["error"].partition("has: ")[2]
            assert set(known.split()) == {entry["name"] for entry in operation.get("parameters", [])
                                          if entry.get("in") == "query"}, pattern


def test_a_request_that_dribbles_is_cut(programs, data):
    web = Web(programs.serve(data, *HTTP, "--http-timeout", "1s"))
    with web.connect() as connection, contextlib.suppress(ConnectionError):
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX: ")
        connection.settimeout(0.1)
        for _ in range(1200):
            with contextlib.suppress(TimeoutError):
                assert connection.recv(1) == b""
                return
            connection.sendall(b"x")
        pytest.fail("the connection is still open")


def test_only_an_address_that_was_named_must_be_free(programs, web):
    taken = programs.seulad("--listen", "127.0.0.1:0", "--http", web.address, "--data", "a").finish(1)
    assert f"cannot listen on {web.address}" in taken.messages
    with socket.socket() as usual:
        usual.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with contextlib.suppress(OSError):  # Then another program has it.
            usual.bind(("127.0.0.1", 7312))
            usual.listen()
        second = programs.seulad("--listen", "127.0.0.1:0", "--data", "b")
        second.wait_for_message("listening on")
    assert "serving no HTTP: cannot listen on 127.0.0.1:7312" in second.messages
