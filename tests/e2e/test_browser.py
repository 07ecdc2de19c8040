"""The HTTP API as a real browser uses it."""

import http.server
import signal
import threading

import pytest

from support import ask, info, numbered, publish, replay
from web import HTTP, Web


class BlankPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><title>Elsewhere</title><body>")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def elsewhere():
    """The origin of another site, on loopback."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as site:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_an_event_source_resumes_across_restarts_with_no_hole_or_repeat(programs, data, browser, elsewhere):
    server = programs.serve(data, *HTTP, "--http-origins", elsewhere)
    web = Web(server)
    browser.open(elsewhere)
    browser.run("""window.got = [];
        const source = new EventSource(arguments[0]);
        source.onmessage = ({data}) => got.push(JSON.parse(data).n);
        return new Promise((resolve) => source.onopen = () => resolve());""",
                web.locate("/v1/streams/s/events", filter="n % 3 <> 0"))

    # The first comes before any event has, and the others with events on their way.
    published = 0
    for how, before in [(signal.SIGKILL, 0), (signal.SIGTERM, 3000), (signal.SIGKILL, 3000)]:
        publish(server, "s", numbered(published, published + before))
        server.process.stop(how)
        unseen = programs.serve(data)  # The browser cannot be back before these are in.
        publish(unseen, "s", numbered(published + before, published + before + 30))
        assert unseen.process.stop() == 0
        published += before + 30
        server = programs.serve(data, "--http", web.address, "--http-origins", elsewhere)
        browser.wait_until(lambda: browser.run("return got.at(-1)") == published - 1)

    assert browser.run("return got") == [n for n in range(published) if n % 3 != 0]


ATTEMPTS = """const url = arguments[0];
    const json = {"Content-Type": "application/json"};
    const attempt = (path, options) => fetch(url + path, options).then((answer) => answer.status, () => "blocked");
    const framed = (fill) => new Promise((resolve) => {
      const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), {name: "frame"}));
      frame.onload = () => resolve(frame.remove());
      fill(frame);
    });
    return (async () => {
      const outcomes = {
        publish: await attempt("/v1/streams/s/events", {method: "POST", headers: json, body: '{"by": "fetch"}'}),
        read: await attempt("/v1/status"),
        create: await attempt("/v1/streams/made", {method: "PUT"}),
        tune: await attempt("/v1/scaling", {method: "PATCH", headers: json, body: '{"settings": {"policy": "hpa"}}'}),
        delete: await attempt("/v1/streams/kept", {method: "DELETE"}),
      };
      if (!arguments[1]) return outcomes;

      // A browser sends these without asking the server first.
      const blind = {method: "POST", mode: "no-cors"};
      await attempt("/v1/streams/s/events", {...blind, body: '{"by": "text"}'});
      await attempt("/v1/streams/s/events", {...blind, body: new Blob(['{"by": "blob"}'])});
      await attempt(`/v1/nodes/${arguments[1]}/drain`, blind);
      await attempt("/v1/streams/subscribed/events?until=end", {mode: "no-cors"});
      await framed(() => {
        const form = Object.assign(document.createElement("form"),
          {action: `${url}/v1/streams/s/events`, method: "POST", enctype: "text/plain", target: "frame"});
        form.append(Object.assign(document.createElement("input"), {name: '{"by": "form', value: '"}'}));
        document.body.appendChild(form).submit();
      });
      await framed((frame) => frame.src = url);
      return outcomes;
    })();"""


def serve_two_streams(programs, data, *flags):
    server = programs.serve(data, *HTTP, *flags)
    for stream in ["s", "kept"]:
        server.seula("stream", "create", stream).finish()
    return server


def test_a_page_of_another_origin_can_neither_publish_nor_administer(programs, data, browser, elsewhere):
    server = serve_two_streams(programs, data, "--http-origins", "http://127.0.0.1:1")
    browser.open(elsewhere)

    outcomes = browser.run(ATTEMPTS, Web(server).url, ask(server, "status")["nodes"][0]["id"])

    assert set(outcomes.values()) == {"blocked"}
    status = ask(server, "status")
    assert sorted(stream["name"] for stream in status["streams"]) == ["kept", "s"]
    assert status["nodes"][0]["state"] == "serving"
    assert info(server, "s")["events"] == 0 and ask(server, "scaling")["policy"] == "model"
    assert any("frame-ancestors 'none'" in message for message in browser.errors())


def test_it_can_do_both_once_the_operator_allows_its_origin(programs, data, browser, elsewhere):
    server = serve_two_streams(programs, data, "--http-origins", elsewhere)
    browser.open(elsewhere)

    outcomes = browser.run(ATTEMPTS, Web(server).url, None)

    assert all(code in (200, 201) for code in outcomes.values()), outcomes
    assert sorted(stream["name"] for stream in ask(server, "status")["streams"]) == ["made", "s"]
    assert replay(server, "s") == [{"by": "fetch"}] and ask(server, "scaling")["policy"] == "hpa"
