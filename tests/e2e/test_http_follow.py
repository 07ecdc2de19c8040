"""Server-sent events, and explain."""

import json
import signal
import urllib.parse

import pytest

from bench.demo.cluster import free_port
from nodes import at, new_etcd, settle, start_nodes
from support import (json_lines, numbered, publish, replay, suspend, wait_for, wait_for_lines, wait_for_stream, wake,
                     write)
from web import HTTP, Web, events_in, messages_in, wait_for_events

EVENT_SOURCE = {"Accept": "text/event-stream"}


@pytest.fixture
def web(programs, data):
    return Web(programs.serve(data, *HTTP))


def last_id(text):
    return [message.id for message in messages_in(text) if message.id][-1]


def resumed(text):
    return {"Last-Event-ID": last_id(text)}


def test_filters_range_and_form(web):
    events = numbered(0, 10, text="a\nb\r\n\ndata: 1")
    publish(web.server, "s", events)
    follower = web.follow("s", filter="n + 1 > 11")
    publish(web.server, "s", numbered(10, 12))
    assert wait_for_events(follower, 1) == [{"n": 11}]
    assert web.replay("s", filter=["n < 2", "n = 7"]) == [events[0], events[1], events[7]]
    assert web.replay("s", limit=3) == events[:3]
    one, two = web.replay("s", filter=["n = 2", "n BETWEEN 1 AND 2"], meta="true")
    assert (one["matched"], two["matched"], two["event"]) == ([1], [0, 1], events[2])
    assert web.replay("s", limit=1, **{"from": two["position"]}) == [events[2]]
    for time in ["2020-05-01T12:00:00 02:00", "2020-05-01 12:00:00 02:00", "2020-05-01 12:00:00"]:  # + is a space.
        assert web.replay("s", limit=1, **{"from": time}) == events[:1]
    old = web.call("GET", "/v1/streams/s/events", None, "--http1.0", limit=10, **{"from": "start"})
    assert events_in(old.body) == events
    missed, = web.replay("s", limit=1, explain="N > 4")
    assert missed["event"] == events[0] and not missed["match"] and "did you mean n?" in missed["why"]
    long = "text IN (" + ",".join(["' '"] * 16000) + ")"
    assert len(urllib.parse.quote(long)) > 180000
    flags = ["-G", "--data-urlencode", "filter@-", "-d", "until=end"]
    web.server.programs.start(web.command(web.locate("/v1/streams/s/events"), ["-f", *flags], None),
                              stdin=open(write("long", long))).finish()


def test_a_wrong_wish_is_refused_and_makes_no_stream(web):
    web.read("s", filter="n == 1").expect(400, "n == 1\n    ^")
    web.read("s", filter=["n = 1", "n >"]).expect(400, "filter 1: ")
    web.read("s", filter="n" * 66000).expect(422, "max-filter-size")
    web.read("s", filtr="n = 1").expect(400, "no parameter 'filtr'")
    web.read("s", explain="n >").expect(400)
    web.read("s", limit="-1").expect(400, "limit")
    web.read("s", **{"from": "yesterday"}).expect(400, "from")
    web.read("s", headers={"Last-Event-ID": "start"}).expect(400, "Last-Event-ID")
    assert web.call("HEAD", "/v1/streams/s/events").expect(200).headers["content-type"] == "text/event-stream"
    assert web.get("/v1/streams").json == {"streams": []}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_it_resumes_across_a_restart(web, how):
    publish(web.server, "s", numbered(0, 3))
    busy, idle = web.follow("s"), web.follow("s", filter="n >= 7")
    first_id = last_id(idle.stdout)
    publish(web.server, "s", numbered(3, 6))
    wait_for_events(busy, 3)
    idle.wait_until(lambda: last_id(idle.stdout) == last_id(busy.stdout), "its id to move on with no event")
    web.server.restart(how)
    assert (busy.wait() == 0) == (how == signal.SIGTERM)
    publish(web.server, "s", numbered(6, 9))
    web = Web(web.server)
    assert events_in(busy.stdout) + web.replay("s", headers=resumed(busy.stdout)) == numbered(3, 9)
    assert web.replay("s", filter="n >= 7", headers=resumed(idle.stdout)) == numbered(7, 9)
    assert web.replay("s", headers={"Last-Event-ID": first_id}) == numbered(3, 9)


def test_an_end_a_reset_and_a_deletion_are_told(programs, data):
    web = Web(programs.serve(data, *HTTP, "--storage", "memory"))
    web.post("s", numbered(0, 3)).expect(200)
    whole = web.read("s").body
    assert messages_in(whole)[-1].name == "end"
    web.read("s", headers=resumed(whole)).expect(204)
    web.server.restart()
    web = Web(web.server)
    follower = web.follow("s", headers={"Last-Event-ID": messages_in(whole)[-2].id})
    web.read("s", **{"from": last_id(whole)}).expect(410)
    web.post("s", {"n": 9}).expect(200)
    assert wait_for_events(follower, 2) == [{"n": 9}]
    web.call("DELETE", "/v1/streams/s").expect(200)
    assert [message.name for message in messages_in(follower.finish().stdout) if message.name] == ["reset", "failure"]
    web.get("/v1/streams/s/events", headers=resumed(follower.stdout)).expect(204)
    web.get("/v1/streams/s").expect(404)


def test_a_gap_is_told(programs, data):
    web = Web(programs.serve(data, *HTTP, "--segment-size", "1KiB", "--retain-size", "4KiB"))
    start = resumed(web.read("s").body.replace(b".end", b""))
    for first in range(0, 8, 2):
        web.post("s", numbered(first, first + 2, text="x" * 1000)).expect(200)
    wait_for_stream(web.server, "s", lambda found: found["events"] < 8)
    gap, *rest = [message for message in messages_in(web.read("s", headers=start).body) if message.data]
    assert gap.name == "gap" and gap.data["first"] < gap.data["end"] and rest[-1].data["n"] == 7


def test_a_slow_reader_delays_nobody_and_one_that_goes_is_dropped(programs, data):
    web = Web(programs.serve(data, *HTTP, "--queue-size", "256KiB", "--http-timeout", "1s"))
    slow, quick = web.follow("s"), web.follow("s", filter="n = 4999")
    suspend(slow)
    events = numbered(0, 5000, text="x" * 4000)
    web.post("s", json_lines(events)).expect(200)
    assert wait_for_events(quick, 1) == events[-1:]
    with web.connect() as idle:
        assert idle.recv(1) == b""  # So http-timeout has passed.
    wake(slow).wait_until(lambda: b'"n":4999' in slow.stdout[-9000:], "the last event")
    assert wait_for_events(slow, len(events)) == events
    slow.close()
    quick.close()
    wait_for(lambda: web.get("/v1/streams/s").json["subscribers"] == 0)


def test_a_full_server_does_not_make_an_event_source_give_up(programs, data):
    web = Web(programs.serve(data, *HTTP, "--max-connections", 2))
    followers = [web.follow("s"), web.follow("s")]
    assert web.get("/v1/status").expect(503, "max-connections").headers["retry-after"] == "1"
    answer = web.read("s", headers=EVENT_SOURCE).expect(200)
    assert answer.headers["content-type"] == "text/event-stream" and messages_in(answer.body) == []
    assert b"max-connections" in answer.body
    natives = [web.server.subscribe("s"), web.server.subscribe("s")]
    assert "max-connections (2)" in web.server.seula("status").finish(1).messages
    assert not any(process.has_ended for process in natives)
    followers[0].close()
    wait_for(lambda: web.get("/healthz").code == 200)


def test_nor_does_its_own_subscriber_from_before_a_crash(programs, data):
    server = programs.serve(data, *HTTP, "--max-subscribers", 1)
    follower = Web(server).follow("s")
    server.restart()
    Web(server).read("s").expect(422, "max-subscribers")
    assert b"max-subscribers" in Web(server).read("s", headers=EVENT_SOURCE | resumed(follower.stdout)).expect(200).body


def test_explain(web):
    def explain(body):
        return web.call("POST", "/v1/explain", body)

    answer = explain({"filter": "a.b > 9007199254740992", "events": [{"a": {"b": 2**53 + 1}}, {"a.b": "5"}]}).json
    assert answer["warning"] is None and [result["match"] for result in answer["results"]] == [True, False]
    assert "text" in answer["results"][1]["why"]
    assert "can never match" in explain({"filter": "a > 5 AND a < 3"}).expect(200).json["warning"]
    explain({"filter": "a == 1", "events": []}).expect(400, "^")
    explain({"filter": "", "events": [1]}).expect(400, "events[0]")
    explain({"filter": "", "events": [{}] * 1001}).expect(422, "1000")
    explain(b'{"filter": "\xff"}').expect(400)
    explain("a > 1").expect(400, '"filter"')
    explain(" " * 5000000).expect(413)


def test_any_broker_serves_and_outlasts_the_leader(programs):
    nodes = start_nodes(new_etcd(programs).start(), "abc", *HTTP)
    Web(nodes[0]).call("PUT", "/v1/streams/s", {"replicas": 3}).expect(200)
    leader = at(nodes, settle(nodes[0], "s", lambda found: len(found["copies"]) == 3)["leader"])
    writer, reader = [Web(server) for server in nodes if server is not leader]
    assert len(reader.get("/v1/status").json["nodes"]) == 3
    follower, upload = reader.follow("s", filter="n % 2 = 0"), writer.upload("s")
    upload.child.stdin.write(json_lines(numbered(0, 1000)))
    wait_for_events(follower, 1)
    leader.process.stop(signal.SIGKILL)
    upload.child.stdin.write(json_lines(numbered(1000, 2000)))
    upload.child.stdin.close()
    assert b'"acknowledged":2000' in upload.finish().stdout
    assert wait_for_events(follower, 1000) == numbered(0, 2000)[::2]
    assert replay(writer.server, "s") == numbered(0, 2000)
    reader.call("DELETE", "/v1/streams/s").expect(200)
    reader.call("POST", f"/v1/nodes/{writer.server.address}/drain").expect(200)
    wait_for(lambda: writer.get("/healthz").code == 503)
    reader.get("/healthz").expect(200)


def test_a_broker_without_etcd_is_not_ready(programs, data):
    web = Web(programs.serve(data, *HTTP, "--etcd", f"http://127.0.0.1:{free_port()}", "--http-timeout", "1s",
                             "--drain-timeout", "100ms"))
    web.get("/healthz").expect(503, "etcd")
    web.get("/v1/status").expect(503)


def test_a_leader_that_cannot_commit_holds_no_call_for_ever(programs):
    etcd = new_etcd(programs).start()
    nodes = start_nodes(etcd, "ab", *HTTP, "--http-timeout", "3s")
    publish(nodes[0], "s", [{"n": 0}])
    leader = at(nodes, settle(nodes[0], "s", lambda found: len(found["copies"]) == 2)["leader"])
    subscriber, upload = leader.subscribe("s"), Web(leader).upload("s")
    upload.child.stdin.write(b'{"n": 1}')
    wait_for_lines(subscriber, 1)
    for process in [etcd.processes[0], *(server.process for server in nodes if server is not leader)]:
        process.stop(signal.SIGKILL)
    upload.child.stdin.write(b'{"n": 2}')
    upload.child.stdin.close()
    receipt = json.loads(upload.finish().stdout)
    assert (receipt["status"], receipt["acknowledged"]) == ("unconfirmed", 1)
