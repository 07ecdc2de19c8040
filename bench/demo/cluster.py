"""Runs etcd and the nodes of a cluster as child processes, for ./dev cluster, tests and benchmarks."""

import base64
import json
import random
import socket
import ssl
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.demo.programs import PATIENCE_S, Process, Programs, Server, Word


@dataclass(frozen=True)
class Place:
    """Where a process runs: the IPv4 address that it binds, and words such as `ip netns exec a` to start it with."""

    host: str = "127.0.0.1"
    prefix: Sequence[Word] = ()


LOOPBACK = Place()
_unused_ports = random.SystemRandom().sample(range(20000, 32000), 12000)


def free_port() -> int:
    """One below those that the kernel hands out, so that it stays free while its server is down."""
    while True:
        port = _unused_ports.pop()
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK.host, port))
            except OSError:
                continue
        return port


def encode(text: str) -> str:
    """A key or a value, for etcd's gateway."""
    return base64.b64encode(text.encode()).decode()


class Etcd:
    """An etcd with one member in each place. Its URLs are known before it is started."""

    READY = "serving client traffic"
    # etcd would send its own traffic through a proxy, and runs on ARM only if told to.
    VARIABLES = {"NO_PROXY": "*", "no_proxy": "*", "ETCD_UNSUPPORTED_ARCH": "arm64"}

    def __init__(self, programs: Programs, folder: Path, places: Sequence[Place] = (LOOPBACK,),
                 flags: Sequence[Word] = (), tls: ssl.SSLContext | None = None) -> None:
        """With `tls`, which is for `call`, the URLs are https and `flags` must give the certificates."""
        self.programs = programs
        self.urls = [f"{'https' if tls else 'http'}://{place.host}:{free_port()}" for place in places]
        self.folders = [folder / f"etcd-{member}" for member in range(len(places))]
        self.processes: dict[int, Process] = {}
        self.token = ""
        peers = [f"http://{place.host}:{free_port()}" for place in places]
        everyone = ",".join(f"m{member}={peer}" for member, peer in enumerate(peers))
        self.commands: list[list[Word]] = [
            [*place.prefix, "etcd", "--name", f"m{member}", "--data-dir", self.folders[member],
             "--listen-client-urls", self.urls[member], "--advertise-client-urls", self.urls[member],
             "--listen-peer-urls", peers[member], "--initial-advertise-peer-urls", peers[member],
             "--initial-cluster", everyone, "--logger", "zap", *flags]
            for member, place in enumerate(places)]
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                                   urllib.request.HTTPSHandler(context=tls))

    def start(self, *members: int) -> "Etcd":
        """Starts these members, or all, and waits until they serve. That takes a quorum."""
        members = members or tuple(range(len(self.urls)))
        for member in members:
            self.processes[member] = self.programs.start(self.commands[member], variables=self.VARIABLES)
        for member in members:
            self.processes[member].wait_for_message(self.READY)
        return self

    def call(self, path: str, member: int = 0, **request: Any) -> Any:
        """Posts to the JSON gateway, from this process's network namespace: call("kv/range", key=encode("a"))."""
        headers = {"Authorization": self.token} if self.token else {}
        post = urllib.request.Request(f"{self.urls[member]}/v3/{path}", json.dumps(request).encode(), headers)
        with self._opener.open(post, timeout=PATIENCE_S) as reply:
            return json.load(reply)

    def keys(self, prefix: str, member: int = 0) -> list[str]:
        reply = self.call("kv/range", member, key=encode(prefix), range_end=encode(prefix + "\x7f"), keys_only=True)
        return [base64.b64decode(pair["key"]).decode() for pair in reply.get("kvs", [])]


def node_command(etcd: Etcd, data: Path, *flags: Word, place: Place = LOOPBACK, port: int = 0) -> list[Word]:
    """Off loopback, `flags` must have --node-key or --insecure."""
    return [*place.prefix, etcd.programs.bin / "seulad", "--listen", f"{place.host}:{port or free_port()}",
            "--http", "off", "--data", data, "--etcd", ",".join(etcd.urls), *flags]


def start_node(etcd: Etcd, data: Path, *flags: Word, place: Place = LOOPBACK, port: int = 0) -> Server:
    """Returns once it listens, which it does with or without etcd."""
    return Server(etcd.programs, etcd.programs.start(node_command(etcd, data, *flags, place=place, port=port)))


def wait_for_mesh(brokers: Sequence[Server]) -> None:
    """Until each has reached etcd, and has heard from all the others."""
    for broker in brokers:
        broker.process.wait_for_message("reached etcd")
        for other in brokers:
            if other is not broker:
                broker.process.wait_for_message(f"the node at {other.address} answers")
