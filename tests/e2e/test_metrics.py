"""What /metrics says after a known load, to promtool and to a real Prometheus."""

import json
import re
import resource
import shutil
import signal
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from bench.demo.cluster import free_port
from bench.demo.programs import PATIENCE_S
from fleet import DEPLOY, PROMPT, pin, wait_for_nodes
from nodes import Contacts, at, new_etcd, node, scale, scattered, settle, start_nodes, wait_for_answer
from support import (ROOT, ask, numbered, publish, register, replay, resume, start_publishing, subscriber_info,
                     suspend, wait_for_lines, wait_for_stream, wake, write)
from web import HTTP, Web

PATIENT = ["--node-timeout", "4s"]  # Counts are exact only if no node is given up by mistake.
MANUAL = (ROOT / "docs" / "metrics.md").read_text()
PADDING = "x" * 1000
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Scrape:
    """The samples of some brokers. Called with a name and some labels, it gives their sum."""

    def __init__(self, *servers):
        self.texts = [Web(server).get("/metrics").expect(200).body.decode() for server in servers]
        self.samples = [(name, dict(re.findall(r'(\w+)="([^"]*)"', labels)), float(value))
                        for text in self.texts
                        for name, labels, value in re.findall(r"^(\w+)(\S*) (\S+)$", text, re.MULTILINE)]

    def find(self, name, **wanted):
        return [(labels, value) for found, labels, value in self.samples
                if found in (name, f"seula_{name}") and wanted.items() <= labels.items()]

    def __call__(self, name, **wanted):
        assert (found := self.find(name, **wanted)), f"there is no {name} with {wanted}"
        return sum(value for _, value in found)

    def check(self, programs):
        for text in self.texts:
            with open(write("scrape", text)) as file:
                programs.start(["promtool", "check", "metrics"], stdin=file).finish()
            series = re.findall(r"^(\w\S*) ", text, re.MULTILINE)
            assert len(series) == len(set(series))


def until(read, condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition(found := read()):
        assert time.monotonic() < deadline, getattr(found, "texts", found)
        time.sleep(0.1)
    return found


def scrape_until(*servers, **least):
    """Until each of these sums has got so far. None may then be past it."""
    found = until(lambda: Scrape(*servers), lambda scrape: all(scrape(name) >= least[name] for name in least))
    assert {name: found(name) for name in least} == least
    return found


@pytest.fixture
def server(programs, data):
    return programs.serve(data, *HTTP)


def test_a_known_load_is_counted_exactly(programs, server):
    began = time.monotonic()
    subscribers = [server.subscribe("s", "n < 100", "n < 50"), server.subscribe("s", "n % 2 = 0", "--group",
                                                                                "--name", "pool"),
                   server.subscribe("s", "n >= 990", "--lockstep", "set")]
    for first in (0, 400):
        start_publishing(server, "s", numbered(first, first + 600, padding=PADDING), "--id", "n").finish()
    for subscriber, count in zip(subscribers, (100, 500, 10)):
        wait_for_lines(subscriber, count)
    scrape = scrape_until(server, examined_events_total=1000, delivered_events_total=610)
    scrape.check(programs)

    expected = {"published_events_total": 1000, "repeated_events_total": 200, "matched_events_total": 610,
                "stream_events": 1000, "stream_subscribers": 3, "stream_filters": 4, "stream_backlog_events": 0,
                "stream_replicas_wanted": 1, "stream_replicas_in_sync": 1, "queue_overflows_total": 0,
                "gaps_total": 0, "catch_ups_total": 0, "refusals_total": 0, "controller": 1, "build_info": 1,
                "publish_duration_seconds_count": 1200, "delivery_latency_seconds_count": 610}
    assert {name: scrape(name) for name in expected} == expected
    for name, events in [("published", 1000), ("matched", 610), ("delivered", 610)]:
        assert 1000 < scrape(f"{name}_bytes_total", stream="s") / events < 1100
    assert scrape("streams") == scrape("streams", state="serving") == scrape("stream_state", state="serving") == 1
    assert scrape("nodes") == scrape("nodes", state="serving") == 3
    assert [scrape("waiting_seconds_count", layer=layer) for layer in ("matchers", "sequencers")] == [1000, 1000]
    for name in ["publish_duration", "disk_sync_duration", "waiting", "delivery_latency"]:
        assert 0 < scrape(f"{name}_seconds_sum") / scrape(f"{name}_seconds_count") < time.monotonic() - began

    assert len(replay(server, "s", "n < 7")) == 7
    scrape_until(server, delivered_events_total=617, catch_ups_total=1, delivery_latency_seconds_count=610)


def test_the_process_and_its_requests(server):
    paths = ["/v1/status", "/v1/streams/a", "/v1/streams/b", "/no/such/route", "/nor/this"]
    assert [Web(server).get(path).code for path in paths] == [200, 404, 404, 404, 404]
    scrape = Scrape(server)
    assert {tuple(labels.values()): count for labels, count in scrape.find("http_requests_total")} == {
        ("GET", "/v1/status", "200"): 1, ("GET", "/v1/streams/{stream}", "404"): 2, ("other", "other", "404"): 2}
    assert scrape("refusals_total") == scrape("refusals_total", reason="not-found") == 2
    assert Web(server).get("/metrics").headers["content-type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert scrape("build_info", version=ask(server, "status")["version"]) == 1

    folder = Path(f"/proc/{server.process.child.pid}")
    resident = int(re.search(r"VmRSS:\s*(\d+) kB", (folder / "status").read_text())[1]) * 1024
    assert scrape("process_resident_memory_bytes") == pytest.approx(resident, rel=0.25)
    assert scrape("process_open_fds") == pytest.approx(len(list((folder / "fd").iterdir())), abs=3)
    assert scrape("process_max_fds") == int(re.search(r"open files\s+(\d+)", (folder / "limits").read_text())[1])
    assert 0 < time.time() - scrape("process_start_time_seconds") < PATIENCE_S


def test_what_goes_wrong_for_subscribers_is_counted(programs, data):
    server = programs.serve(data, *HTTP, "--max-tries", 3, "--max-subscriptions", 4, "--queue-size", "64KiB")
    register(server, "s", "pool", "--group")
    publish(server, "s", numbered(0, 1))
    with open("/dev/full", "wb") as full:
        for _ in range(3):
            server.seula("sub", "s", "--name", "pool", "--group", stdout=full).finish(1)
    scrape_until(server, dead_letters_total=1, retried_events_total=2, delivered_events_total=3)

    assert server.seula("sub", "t", *(f"n = {n}" for n in range(5))).wait() != 0
    assert Scrape(server)("refusals_total", reason="limit") == 1

    register(server, "brief", "late")
    publish(server, "brief", numbered(0, 5))
    server.seula("stream", "set", "brief", "--retain", "200ms").finish()
    wait_for_stream(server, "brief", lambda stream: stream["events"] == 0)
    server.seula("sub", "brief", "--name", "late", "--until-end").finish(1)
    scrape_until(server, gaps_total=1, queue_overflows_total=0)

    sleeper = server.subscribe("big", "--format", "csv", "--columns", "n", "--count", 200)
    suspend(sleeper)
    publish(server, "big", numbered(0, 200, padding=PADDING * 100))
    until(lambda: Scrape(server), lambda scrape: scrape("queue_overflows_total", stream="big") > 0)
    wake(sleeper).finish()
    assert scrape_until(server, delivered_events_total=203)("catch_ups_total", stream="big") > 0


@pytest.mark.parametrize("slow, other", [("matcher", "sequencer"), ("sequencer", "matcher")])
def test_waiting_is_put_down_to_the_layer_that_is_slow(programs, slow, other):
    etcd = new_etcd(programs).start()
    server = node(etcd, "a", *HTTP, *PATIENT, "--role", f"broker,{other}")
    worker = node(etcd, "b", *PATIENT, "--role", slow, "--max-rate", 1000)
    server.subscribe("s")
    publish(server, "s", numbered(0, 1000))
    scrape = scrape_until(server, examined_events_total=1000, delivered_events_total=1000)
    waited = {role: scrape("waiting_seconds_sum", layer=f"{role}s") / 1000 for role in (slow, other)}
    assert waited[slow] > max(0.2, waited[other])  # On average an event waits for 500 others.
    assert scrape("delivery_latency_seconds_sum") / 1000 > 0.2

    worker.process.stop(signal.SIGKILL)
    scrape_until(server, pass_breaks_total=scrape("pass_breaks_total") + 1, delivered_events_total=1000)


def test_a_failed_write_is_counted_and_its_events_are_not(server):
    publish(server, "s", numbered(0, 3))
    resource.prlimit(server.process.child.pid, resource.RLIMIT_FSIZE, (50_000, resource.RLIM_INFINITY))
    start_publishing(server, "s", [{"padding": PADDING * 100}]).finish(1)
    scrape = Scrape(server)
    assert scrape("disk_errors_total", stream="s") == scrape("refusals_total") == 1
    assert scrape("published_events_total") == 3


def test_an_eviction_is_counted(programs, data):
    server = programs.serve(data, *HTTP, "--ack-timeout", "300ms")
    silent = server.subscribe("s", "--lockstep", "set")
    suspend(silent)
    publish(server, "s", numbered(0, 1))
    scrape_until(server, evictions_total=1)
    wake(silent).finish(1)


def test_lag_is_as_subscriber_info_has_it_also_from_the_disk(server):
    def check(name, events):
        least = subscriber_info(server, "s", name)
        scrape = until(lambda: Scrape(server),
                       lambda found: found("subscriber_lag_seconds", subscriber=name) >= least["lag_seconds"])
        assert scrape("subscriber_lag_events", subscriber=name) == least["lag_events"] == events
        assert scrape("subscriber_lag_seconds", subscriber=name) <= subscriber_info(server, "s", name)["lag_seconds"]
        return scrape

    register(server, "s", "first")
    publish(server, "s", numbered(0, 10))
    register(server, "s", "second")
    publish(server, "s", numbered(10, 30))
    check("second", 20)
    publish(server, "s", numbered(30, 300, padding=PADDING))
    server.restart(signal.SIGTERM)
    check("second", 290)
    assert check("first", 300)("stream_lag_events") == 300
    assert len(resume(server, "s", "first")) == 300
    assert check("first", 0)("stream_lag_events") == 290


def test_few_of_many_subscribers_have_series(programs, server):
    for process in [server.seula("sub", "s", "--name", f"n{n}", "--count", 0) for n in range(10)]:
        process.finish()
    assert len(Scrape(server).find("subscriber_lag_events")) == 10
    register(server, "s", "eleventh")
    assert Scrape(server).find("subscriber_lag_events") == []

    publish(server, "s", numbered(0, 3))
    register(server, "s", "prompt")
    scrape = until(lambda: Scrape(server), lambda found: found.find("subscriber_lag_events"))
    assert [(labels["subscriber"][0], lag) for labels, lag in scrape.find("subscriber_lag_events")] == [("n", 3)] * 10
    assert scrape("stream_lag_seconds") >= 10


@pytest.mark.parametrize("driver", ["thread", "process"])
def test_counts_outlast_the_nodes_that_a_driver_starts(programs, data, driver):
    server = programs.serve(data, *HTTP, *PATIENT, *PROMPT, "--driver", driver, "--price", 3600)
    subscribers = [server.subscribe("s") for _ in range(6)]
    pin(server, matchers=2, sequencers=3)
    wait_for_nodes(server, 1, 2)
    scale(server, "s", matchers=2, sequencers=3)
    settle(server, "s", lambda stream: len(stream["sequencers"]) == 3 and len(stream["matchers"]) == 2)
    publish(server, "s", scattered(0, 500))
    wide = scrape_until(server, delivered_events_total=3000, examined_events_total=500, hourly_cost=3 * 3600)
    assert [wide("nodes", role=role, state="serving") for role in ("broker", "matcher", "sequencer")] == [1, 2, 3]

    pin(server, matchers=1, sequencers=1)
    wait_for_nodes(server, 0, 0)
    settle(server, "s")
    publish(server, "s", scattered(0, 100))
    for subscriber in subscribers:
        wait_for_lines(subscriber, 600)
    until(lambda: Scrape(server), lambda found: found("scaling_actions_total", action="stop") == 3)
    narrow = scrape_until(server, delivered_events_total=3600, examined_events_total=600)
    assert [narrow("scaling_actions_total", action=action) for action in ("grow", "start", "shrink")] == [2, 3, 2]
    assert narrow("hourly_cost") == 0
    assert 3 <= narrow("cost_total") == narrow("cost_to_date") == pytest.approx(ask(server, "scaling")["cost"])
    assert [sample[:2] for sample in narrow.samples if "http" not in sample[0]] == [
        sample[:2] for sample in wide.samples if "http" not in sample[0]]

    server.restart(signal.SIGTERM)
    again = Scrape(server)
    assert again("cost_total") == 0 and again("cost_to_date") == narrow("cost_to_date")


class Prometheus:
    """A real one, with the manual's config and the rules that are shipped."""

    def __init__(self, programs, servers):
        config = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1].replace("15s", "500ms")
        write("prometheus.yml", config.replace('["127.0.0.1:7312"]', json.dumps([Web(one).address for one in servers])))
        shutil.copy(DEPLOY / "alerts.yml", ".")
        self.address = f"127.0.0.1:{free_port()}"
        programs.start(["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=series",
                        f"--web.listen-address={self.address}"]).wait_for_message("Server is ready")

    def query(self, expression):
        url = f"http://{self.address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        with OPENER.open(url, timeout=PATIENCE_S) as answer:
            return [float(series["value"][1]) for series in json.load(answer)["data"]["result"]]

    def wait_for(self, expression, *values):
        until(lambda: self.query(expression), lambda found: found == list(values))


def metric_names(text):
    return {re.sub("_(bucket|sum|count)$", "", name) for name in re.findall(r"\b(?:seula|process)_\w+", text)}


def test_prometheus_sees_a_cluster_whole_through_a_failover(programs):
    brokers = start_nodes(new_etcd(programs).start(), "abc", *HTTP, *PATIENT)
    write("seula.token", "unused")
    prometheus = Prometheus(programs, brokers)
    cluster = Contacts(brokers)
    cluster.seula("stream", "create", "s").finish()
    scale(cluster, "s", matchers=2, sequencers=3)
    leader = at(brokers, settle(cluster, "s", lambda stream: len(stream["sequencers"]) == 3, in_sync=3)["leader"])
    subscribers = [cluster.subscribe("s", f"x < {x}", "--name", f"below-{x}") for x in (100, 200, 300, 400)]
    publish(cluster, "s", scattered(0, 1000))
    scrape = scrape_until(*brokers, published_events_total=1000, delivered_events_total=1000,
                          delivery_latency_seconds_count=1000, examined_events_total=1000, controller=1, streams=1,
                          stream_replicas_wanted=3, stream_replicas_in_sync=3, nodes=9, etcd_reachable=3)
    scrape.check(programs)
    assert Scrape(leader)("published_events_total") == 1000 and len(scrape.find("published_events_total")) == 3

    prometheus.wait_for("sum(up)", 3)
    prometheus.wait_for("sum(seula_delivered_events_total)", 1000)
    prometheus.wait_for("count(seula_http_requests_total)", 3)
    exported = set(re.findall(r"^# TYPE (\w+)", "".join(Scrape(*brokers).texts), re.MULTILINE))
    rules = (DEPLOY / "alerts.yml").read_text()
    assert metric_names(MANUAL) == exported and metric_names(rules) <= exported
    for selector in re.findall(r"\b(?:seula_\w+|up)\{.*?\}", rules.replace('code=~"5.."', 'code=~"2.."')):
        assert prometheus.query(selector), selector
    for expression in re.findall(r"^# .*\n(.*\))$", MANUAL, re.MULTILINE):
        until(lambda: prometheus.query(expression), bool)

    elections = scrape("leader_elections_total")
    leader.process.stop(signal.SIGKILL)
    others = [broker for broker in brokers if broker is not leader]
    wait_for_answer(Contacts(others), ["stream", "info", "s"], lambda stream: stream["in_sync"] == 2)
    publish(Contacts(others), "s", scattered(0, 1000))
    for subscriber, x in zip(subscribers, (100, 200, 300, 400)):
        wait_for_lines(subscriber, 2 * x)
    scrape_until(*others, published_events_total=1000, controller=1)
    prometheus.wait_for("sum(max_over_time(seula_published_events_total[1h]))", 2000)
    prometheus.wait_for("sum(resets(seula_published_events_total[1h]))", 0)
    prometheus.wait_for("sum(seula_stream_replicas_wanted - seula_stream_replicas_in_sync)", 1)
    prometheus.wait_for(f"sum(max_over_time(seula_leader_elections_total[1h])) > bool {elections}", 1)

    others[0].process.stop(signal.SIGKILL)
    down = until(lambda: Scrape(others[1]), lambda found: found("streams") > found("streams", state="serving"))
    assert down("streams") == down("stream_state") == 1
    down.check(programs)


def test_a_broker_that_has_never_reached_etcd_says_so(programs, data):
    server = programs.serve(data, *HTTP, "--etcd", f"http://127.0.0.1:{free_port()}", "--drain-timeout", "100ms")
    scrape = Scrape(server)
    assert scrape("etcd_reachable") == scrape("controller") == 0


def test_a_token_must_be_able_to_read_every_stream(programs, data):
    rights = {"seula": "subscribe *", "boss": "admin *", "narrow": "subscribe,admin s*", "shop": "publish *"}
    programs.seula("keygen", "node").finish()
    hashes = {name: programs.seula("token", name).finish().stdout.decode().strip() for name in rights}
    write("access", "".join(f"{hashes[name]} {line}\n" for name, line in rights.items()))
    server = programs.serve(data, *HTTP, "--node-key", "node.key", "--access", "access")
    prometheus = Prometheus(programs, [server])
    tokens = [Path(f"{name}.token").read_text().strip() for name in rights]
    codes = [Web(server).get("/metrics", access_token=token).code for token in [*tokens, "unknown", ""]]
    assert codes == [200, 200, 403, 403, 401, 401]
    prometheus.wait_for("seula_build_info", 1)
