"""Keys and rights, as clients and nodes meet them."""

import contextlib
import ctypes
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

from bench.demo.cluster import wait_for_mesh
from bench.demo.programs import PATIENCE_S
from nodes import new_etcd, node
from support import ask, numbered, publish, received, replay, start_publishing, wait_for_lines, write

SECURE = ["--node-key", "node.key", "--access", "access"]
RIGHTS = {"shop": "publish orders.*", "audit": "subscribe orders.*", "boss": "admin,publish,subscribe *"}


def key(name, half="public"):
    return re.search(rf'{half}-key = "(.{{40}})"', Path(f"{name}.key").read_text())[1]


def grant(**rights):
    write("access", "".join(f"{key(name)} {line}\n" for name, line in rights.items()))


@pytest.fixture(autouse=True)
def keys(programs):
    for name in ["node", "stranger", *RIGHTS]:
        programs.seula("keygen", name).finish()
    grant(**RIGHTS)


@pytest.fixture
def server(programs, data, keys):
    return programs.serve(data, *SECURE)


class Holder:
    """A server, as it is to one who has a key."""

    def __init__(self, server, name, server_key="node.pub"):
        self.server = server
        self.flags = ["--client-key", f"{name}.key", "--server-key", server_key]

    def seula(self, *words, **options):
        return self.server.seula(*words, *self.flags, **options)

    def subscribe(self, *words):
        return self.server.subscribe(*words, *self.flags)


class RawPeer(contextlib.AbstractContextManager):
    """A ZeroMQ connection that sends single frames, which no client would."""

    JOIN, ATTACH = (5, b"\xd2\x05\x00"), (3, b"\xf2\x01\x00")  # A role, and an empty message for it.

    def __init__(self, server, name):
        self.zmq = ctypes.CDLL("libzmq.so.5")
        self.zmq.zmq_ctx_new.restype = self.zmq.zmq_socket.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(self.zmq.zmq_ctx_new())
        dealer, linger, timeout, public, secret, server_key = 5, 17, 27, 48, 49, 50
        self.socket = ctypes.c_void_p(self.zmq.zmq_socket(self.context, dealer))
        for option, value in {linger: struct.pack("i", 0), timeout: struct.pack("i", int(PATIENCE_S * 1000)),
                              public: key(name).encode(), secret: key(name, "secret").encode(),
                              server_key: key("node").encode()}.items():
            assert self.zmq.zmq_setsockopt(self.socket, option, value, ctypes.c_size_t(len(value))) == 0
        assert self.zmq.zmq_connect(self.socket, f"tcp://{server.address}".encode()) == 0

    def __exit__(self, *_):
        self.zmq.zmq_close(self.socket)
        self.zmq.zmq_ctx_term(self.context)

    def open(self, link, role, message):
        frame = struct.pack("<4BI3Q", 1, 0, 0, role, len(message), link, 0, 0) + message
        assert self.zmq.zmq_send(self.socket, frame, ctypes.c_size_t(len(frame)), 0) == len(frame)

    def receive(self):
        """The link, and the rest."""
        frame = ctypes.create_string_buffer(4096)
        assert self.zmq.zmq_recv(self.socket, frame, ctypes.c_size_t(len(frame)), 0) > 0
        return struct.unpack_from("<Q", frame, 8)[0], frame.raw


def test_only_a_listed_key_with_the_servers_key_gets_in(server):
    assert "keys" in server.seula("status").finish(1).messages
    assert "does not admit this key" in Holder(server, "stranger").seula("status").finish(1).messages
    assert "refuses the handshake" in Holder(server, "boss", "stranger.pub").seula("status").finish(1).messages
    server.process.wait_for_message(f"refused the key {key('stranger')}")
    for name in ("boss", "node"):
        Holder(server, name).seula("status").finish()


def test_each_right_covers_only_its_streams(server):
    shop, audit = Holder(server, "shop"), Holder(server, "audit")
    publish(shop, "orders.new", numbered(0, 2))
    for right, refused in [("publish", start_publishing(shop, "prices", numbered(0, 1))),
                           ("publish", start_publishing(audit, "orders.new", numbered(0, 1))),
                           ("subscribe", shop.seula("sub", "orders.new")),
                           ("admin", shop.seula("stream", "delete", "orders.new"))]:
        assert f"lacks the right {right}" in refused.finish(1).messages
    assert replay(audit, "orders.new") == numbered(0, 2)


def test_a_change_of_the_file_takes_effect_on_those_who_are_connected(server):
    audit, boss = (Holder(server, name).subscribe("orders.new") for name in ("audit", "boss"))
    write("access", "\nnonsense\n")
    server.process.wait_for_message("keeping the old rules: access:2: ")
    server.process.child.send_signal(signal.SIGHUP)
    server.process.wait_until(lambda: server.process.messages.count("keeping the old") > 1, "a second reading")
    publish(Holder(server, "shop"), "orders.new", numbered(0, 1))
    wait_for_lines(audit, 1)

    grant(shop=RIGHTS["shop"], boss="subscribe orders.new", stranger="publish *")
    assert "revoked" in audit.finish(1).messages
    publish(Holder(server, "stranger"), "orders.new", numbered(1, 2))
    wait_for_lines(boss, 2)
    assert received(boss) == numbered(0, 2)

    grant(boss="publish *")
    assert "lacks the right subscribe" in boss.finish(1).messages


def test_a_revoked_key_is_not_heard_on_a_connection_that_it_has(server):
    with RawPeer(server, "audit") as peer:
        peer.open(1, *RawPeer.ATTACH)
        assert peer.receive()[0] == 1
        grant(boss=RIGHTS["boss"])
        server.process.wait_for_message("keys listed: 1")
        peer.open(2, *RawPeer.ATTACH)
        Holder(server, "boss").seula("status").finish()
        grant(**RIGHTS)
        server.process.wait_for_message("keys listed: 3")
        peer.open(3, *RawPeer.ATTACH)
        assert peer.receive()[0] == 3


def test_a_sequencer_checks_the_right_though_the_subscriber_has_a_token(programs):
    etcd = new_etcd(programs).start()
    broker = node(etcd, "a", *SECURE, "--role", "broker,matcher")
    sequencer = node(etcd, "b", *SECURE, "--role", "sequencer", "--access", shutil.copy("access", "own"))
    broker.process.wait_for_message(f"the node at {sequencer.address} answers")
    audit = Holder(broker, "audit").subscribe("orders.new")
    publish(Holder(broker, "shop"), "orders.new", numbered(0, 1))
    wait_for_lines(audit, 1)

    # The broker's file stays as it is, so the broker goes on giving out tokens.
    write("own", f"{key('audit')} publish *\n{key('audit')} subscribe prices\n")
    assert "lacks the right subscribe over stream 'orders.new'" in audit.finish(1).messages


def test_bad_files_stop_the_start(programs):
    command = ["--listen", "127.0.0.1:0", *SECURE]
    assert "holds no secret key" in programs.seulad(*command, "--node-key", "node.pub").finish(2).messages
    grant(shop="publish *", audit="read *")
    assert "access:2: 'read' is not a right" in programs.seulad(*command).finish(2).messages


def test_only_the_node_key_joins_a_cluster(programs):
    etcd = new_etcd(programs).start()
    nodes = [node(etcd, name, *SECURE) for name in "ab"]
    wait_for_mesh(nodes)
    publish(Holder(nodes[0], "shop"), "orders.new", numbered(0, 2))
    assert replay(Holder(nodes[1], "audit"), "orders.new") == numbered(0, 2)

    for name, answer in [("boss", b"only a node of this cluster"), ("node", b"another node has its address")]:
        with RawPeer(nodes[0], name) as peer:
            peer.open(1, *RawPeer.JOIN)
            assert answer in peer.receive()[1]

    outsider = node(etcd, "c", "--node-key", "boss.key")
    for server in (outsider, nodes[0]):
        server.process.wait_for_message("every node needs the same --node-key")
    serving = [found for found in ask(Holder(nodes[0], "boss"), "status")["nodes"] if found["state"] == "serving"]
    assert {found["address"] for found in serving} == {server.address for server in nodes}


def test_the_load_generator_takes_keys(programs, server):
    command = [programs.bin / "seula-bench", "run", "--server", server.address, "--count", 100, "--warm-up", 0]
    assert "Lost 0," in programs.start([*command, *Holder(server, "boss").flags]).finish().stdout.decode()
    programs.start([*command, *Holder(server, "stranger").flags]).finish(1)
