"""Nodes and a real etcd: finding it, losing it, getting in, and knowing whose it is."""

import re
import shutil
import signal
import ssl
import sys
import urllib.error
from pathlib import Path

import pytest

from bench.demo.cluster import LOOPBACK, encode, free_port, node_command, wait_for_mesh
from nodes import new_etcd, node
from support import ROOT, ask, numbered, publish, replay, suspend, wait_for, write

WAY_OUT = "Removing the file a/cluster takes the folder's streams out of their cluster"


def use_new_stream(server, stream):
    """It takes a change in etcd, and a watch that shows it."""
    publish(server, stream, numbered(0, 2))
    assert replay(server, stream) == numbered(0, 2)


def reached(server):
    server.process.wait_for_message("reached etcd")
    return server


def wipe(etcd):
    etcd.processes[0].stop(signal.SIGKILL)
    shutil.rmtree(etcd.folders[0])
    etcd.start()


def test_nodes_that_start_before_etcd_wait_for_it(programs, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    etcd = new_etcd(programs)
    nodes = [node(etcd, name) for name in "abc"]
    for server in nodes:
        server.process.wait_for_message("waiting for etcd")
    etcd.start()
    wait_for_mesh(nodes)
    assert [server.process.messages.count("waiting for etcd") for server in nodes] == [1, 1, 1]
    assert len({re.search(r"joining cluster (\w+)", server.process.messages)[1] for server in nodes}) == 1

    assert nodes.pop().process.stop() == 0
    assert len(etcd.keys("/seula/nodes/")) == 2


def test_roles_on_separate_nodes_pass_frames_beyond_the_ports_limit(programs):
    etcd = new_etcd(programs).start()
    broker = node(etcd, "a", "--role", "broker", "--max-event-size", "4MiB")
    port = free_port()
    node(etcd, "b", "--role", "matcher,sequencer", "--max-event-size", "1KiB", "--listen", f"127.0.0.1:{port}",
         "--advertise", f"localhost:{port}")
    broker.process.wait_for_message(f"the node at localhost:{port} answers")
    subscriber = broker.subscribe("s", "--count", 1)
    publish(broker, "s", [{"text": "x" * (3 << 20)}])
    assert subscriber.finish().stdout.count(b"xxxx") == 3 << 18
    assert not Path("b").exists()


@pytest.mark.parametrize("harm", [suspend, lambda member: member.stop(signal.SIGKILL)], ids=["frozen", "killed"])
def test_three_members_outlast_the_one_in_use(programs, harm):
    etcd = new_etcd(programs, places=[LOOPBACK] * 3).start()
    server = reached(node(etcd, "a"))
    harm(etcd.processes[0])
    use_new_stream(server, "s")


def test_a_lost_quorum_is_reported_and_outlasted(programs):
    etcd = new_etcd(programs, places=[LOOPBACK] * 3).start()
    server = node(etcd, "a")
    use_new_stream(reached(server), "old")
    for member in (1, 2):
        etcd.processes[member].stop(signal.SIGKILL)
    server.process.wait_for_message("waiting for etcd")
    publish(server, "old", numbered(2, 3))
    etcd.start(1)
    server.process.wait_until(lambda: server.process.messages.count("reached etcd") > 1, "etcd to be back")
    use_new_stream(server, "new")


def certify(programs, name, *flags):
    programs.start(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/O={name}", *flags]).finish()


def test_tls_checks_both_sides(programs):
    certify(programs, "ca")
    certify(programs, "stranger")
    for name in ("etcd", "node"):
        certify(programs, name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1")
    etcd = new_etcd(programs, "--cert-file", "etcd.pem", "--key-file", "etcd.key", "--trusted-ca-file", "ca.pem",
                    "--client-cert-auth", tls=ssl.create_default_context(cafile="ca.pem")).start()
    own = ["--etcd-cert", "node.pem", "--etcd-key", "node.key"]
    doubter = node(etcd, "b", "--etcd-ca", "stranger.pem", *own)
    nameless = node(etcd, "c", "--etcd-ca", "ca.pem")
    doubter.process.wait_for_message("SSL certificate problem")
    nameless.process.wait_for_message("for etcd")
    server = reached(node(etcd, "a", "--etcd-ca", "ca.pem", *own))
    use_new_stream(server, "s")
    assert len(ask(server, "status")["nodes"]) == 1


def is_refused(etcd):
    try:
        return not etcd.keys("/mine/")
    except urllib.error.HTTPError as error:
        return error.code == 401


def test_a_user_with_rights_to_its_prefix_outlasts_its_tokens(programs):
    etcd = new_etcd(programs, "--bcrypt-cost", 4, "--auth-token",
                    f"jwt,priv-key={write('jwt.key', 'a secret')},sign-method=HS256,ttl=1s").start()
    for name in ("root", "seula"):
        etcd.call("auth/user/add", name=name, password="pass wörd")
        etcd.call("auth/role/add", name=name)
        etcd.call("auth/user/grant", user=name, role=name)
    etcd.call("auth/role/grant", name="seula",
              perm={"permType": "READWRITE", "key": encode("/mine/"), "range_end": encode("/mine0")})
    user = ["--etcd-prefix", "/mine", "--etcd-user", "seula", "--etcd-password-file"]
    server = reached(node(etcd, "a", *user, write("right", "pass wörd\r\n")))
    etcd.call("auth/enable")
    use_new_stream(server, "first")

    node(etcd, "b", *user, write("wrong", "guess")).process.wait_for_message("invalid user ID or password")
    node(etcd, "c", *user, "right", "--etcd-prefix", "/other/").process.wait_for_message("permission denied")
    etcd.token = etcd.call("auth/authenticate", name="seula", password="pass wörd")["token"]
    wait_for(lambda: is_refused(etcd))
    use_new_stream(server, "second")
    assert "cannot use etcd" not in server.process.messages


def test_a_folder_is_adopted_and_then_keeps_to_its_cluster(programs):
    alone = programs.serve(Path("a"))
    publish(alone, "s", numbered(0, 2))
    assert alone.process.stop() == 0

    etcd = new_etcd(programs).start()
    server = reached(node(etcd, "a"))
    publish(server, "s", numbered(2, 3))
    assert replay(server, "s") == numbered(0, 3)
    assert etcd.keys("/seula/streams/") == ["/seula/streams/s"]
    assert server.process.stop() == 0

    reached(node(etcd, "b", "--etcd-prefix", "/other/"))
    for flags, cause in [(["--etcd-prefix", "/other/"], "holds another cluster"),
                         (["--etcd-prefix", "/empty/"], "does not hold this node's cluster")]:
        refusal = programs.start(node_command(etcd, Path("a"), *flags)).finish(1).messages
        assert cause in refusal and WAY_OUT in refusal
    assert etcd.keys("/empty/") == []
    refusal = programs.start(alone.process.command).finish(1).messages
    assert "give --etcd" in refusal and WAY_OUT in refusal

    identity = Path("a/cluster").read_bytes()
    write("a/cluster", identity[:14] + bytes([identity[14] ^ 1]) + identity[15:])
    assert "is damaged" in programs.start(node_command(etcd, Path("a"))).finish(1).messages
    Path("a/cluster").unlink()
    assert replay(programs.serve(Path("a")), "s") == numbered(0, 3)


def test_an_etcd_that_comes_back_empty_stops_the_node_and_costs_no_events(programs):
    etcd = new_etcd(programs).start()
    server = reached(node(etcd, "a"))
    publish(server, "s", numbered(0, 2))
    wipe(etcd)
    assert WAY_OUT in server.process.finish(1).messages
    Path("a/cluster").unlink()
    assert replay(reached(node(etcd, "a")), "s") == numbered(0, 2)


def test_an_etcd_that_goes_back_to_a_backup_stops_the_node(programs):
    etcd = new_etcd(programs).start()
    server = reached(node(etcd, "a"))
    cluster = etcd.call("kv/range", key=encode("/seula/cluster"))["kvs"][0]
    publish(server, "s", numbered(0, 2))
    suspend(server.process)
    wipe(etcd)
    etcd.call("kv/put", key=cluster["key"], value=cluster["value"])
    server.process.child.send_signal(signal.SIGCONT)
    assert "an earlier state" in server.process.finish(1).messages


def test_a_copy_that_may_have_lost_writes_loses_its_id_and_has_no_torn_tail(programs):
    etcd = new_etcd(programs).start()
    server = reached(node(etcd, "a"))
    server.seula("stream", "create", "s", "--sync", "1s").finish()
    publish(server, "s", numbered(0, 2))
    etcd.processes[0].stop(signal.SIGKILL)
    with_id = Path("a/streams/s/copy").stat().st_size
    server.restart()
    assert Path("a/streams/s/copy").stat().st_size < with_id
    assert "torn tail" not in server.process.messages


def test_dev_cluster_runs_three_nodes_until_it_is_interrupted(programs, build):
    script = programs.start([sys.executable, "-m", "bench.demo.three_nodes", "--build", build, "--port", free_port()],
                            cwd=ROOT)
    try:
        script.wait_until(lambda: b"Ctrl-C" in script.stdout, "its instructions")
        addresses, ids = zip(*re.findall(r"node +(\S+) +process (\d+)", script.stdout.decode()))
        assert programs.seula("--server", addresses[0], "status").finish().stdout.count(b"serving") == 3
        [_, _, dashboard] = re.findall(r"dashboard (\S+)", script.stdout.decode())
        assert b"<title>" in programs.start(["curl", "-sf", "--noproxy", "*", dashboard]).finish().stdout
    finally:
        script.stop(signal.SIGINT)
    assert not any(Path("/proc", process).exists() for process in ids)
