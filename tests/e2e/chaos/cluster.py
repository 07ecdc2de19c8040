"""The servers of a trial, and the harm that can be done to them: here, a cluster with a host for each process."""

import collections
import contextlib
import functools
import json
import random
import re
import signal
from pathlib import Path

from bench.demo.cluster import Etcd, node_command
from chaos.history import SERVER
from chaos.terms import SETTINGS, note_terms
from chaos.trial import shuffled_for_ever
from chaos.workload import STREAM
from nodes import QUICK_ELECTIONS
from support import suspend, wait_for, wake, write

NODES = {"broker": 3, "matcher": 4, "sequencer": 3}
ETCD_MEMBERS = 3
PORT = 7311


class Host:
    """One server, through all of its restarts."""

    def __init__(self, programs, name, place, command, ready, **options):
        self.name = name
        self.place = place
        self.processes = []
        self._launch = functools.partial(programs.start, command, **options)
        self._ready = ready

    @property
    def process(self):
        return self.processes[-1]

    def start(self):
        self.processes.append(self._launch())

    def wait_until_ready(self):
        self.process.wait_for_message(self._ready)


def start_together(hosts):
    """A member of etcd is not ready without a quorum."""
    for host in hosts:
        host.start()
    for host in hosts:
        host.wait_until_ready()


class Cluster:
    """Its files go in the current folder. `tally` counts the faults by harm and by victim, and `widest` has
    the most nodes of each role that the stream was seen to use at once."""

    fault_s = 1.3  # Longer than node-timeout.

    def __init__(self, programs, network, history, seed):
        self.programs = programs
        self.network = network
        self.history = history
        self.tally = collections.Counter()
        self.widest = collections.Counter()
        self._chance = random.Random(seed)
        self._directions = shuffled_for_ever(self._chance, ["both ways", "inward", "outward"])
        self._make_keys()
        self._make_hosts()
        self._client_place = network.add_host()
        self.addresses = [f"{host.place.host}:{PORT}" for host in self._nodes["broker"]]
        self.client_prefix = [*self._client_place.prefix, "env", "SEULA_CLIENT_KEY=client.key",
                              "SEULA_SERVER_KEY=node.pub"]
        self.faults = self._list_faults()
        note_terms(history)
        programs.callback(self._save_logs)
        start_together(self._hosts)
        wait_for(lambda: len(self._ask("node", "list")["nodes"]) == sum(NODES.values()))
        self._ask("stream", "create", STREAM)
        for role in "matcher", "sequencer":
            self._scale(role, NODES[role] - 1)

    def _make_keys(self):
        for name in "node", "client":
            self.programs.seula("keygen", name).finish()
        key = re.search(r'public-key = "(.{40})"', Path("client.pub").read_text())[1]
        write("access", f"{key} admin,publish,subscribe *\n")

    def _make_hosts(self):
        places = [self.network.add_host() for _ in range(ETCD_MEMBERS)]
        etcd = Etcd(self.programs, Path("etcd"), places, QUICK_ELECTIONS)
        self._etcd = [Host(self.programs, f"etcd-{n}", place, etcd.commands[n], etcd.READY, variables=etcd.VARIABLES)
                      for n, place in enumerate(places)]
        self._nodes = {role: [self._make_node(etcd, role, f"{role}-{n}") for n in range(count)]
                       for role, count in NODES.items()}
        self._all_nodes = [host for hosts in self._nodes.values() for host in hosts]
        self._hosts = self._etcd + self._all_nodes

    def _make_node(self, etcd, role, name):
        place = self.network.add_host()
        command = node_command(etcd, Path(name), "--role", role, "--node-key", "node.key", "--access", "access",
                               *SETTINGS, place=place, port=PORT)
        return Host(self.programs, name, place, command, "listening on")

    def _save_logs(self):
        for host in self._hosts:
            write(f"{host.name}.log", b"\n".join(process.stderr for process in host.processes))

    def _ask(self, *words):
        command = [*self.client_prefix, self.programs.bin / "seula", "--server", ",".join(self.addresses),
                   "--connect-timeout", "60s", *words, "--json"]
        return json.loads(self.programs.start(command).finish().stdout)

    def _scale(self, role, count):
        self._ask("scale", f"{role}s", count, "--stream", STREAM)

    def _at_work(self, role):
        """The stream's leader, matchers or sequencers. It waits until there are some."""
        def find():
            stream = self._ask("stream", "info", STREAM)
            rows = [{"node": stream.get("leader")}] if role == "broker" else stream.get(f"{role}s", [])
            addresses = {row["node"] for row in rows}
            found[:] = [host for host in self._nodes[role] if f"{host.place.host}:{PORT}" in addresses]
            return found

        found = []
        wait_for(find)
        self.widest[role] = max(self.widest[role], len(found))
        return found

    def _follower(self):
        leaders = self._at_work("broker")
        return self._one([host for host in self._nodes["broker"] if host not in leaders])

    def _most_matchers(self):
        """All but one, and those at work before the others."""
        busy = self._at_work("matcher")
        return sorted(self._chance.sample(self._nodes["matcher"], NODES["matcher"]), key=busy.__contains__)[1:]

    def _one(self, hosts):
        return [self._chance.choice(hosts)]

    def _list_faults(self):
        # Who is harmed, and whether the others must serve meanwhile.
        victims = [
            ("leader", lambda: self._at_work("broker"), True),
            ("follower", self._follower, True),
            ("matcher", lambda: self._one(self._at_work("matcher")), True),
            ("sequencer", lambda: self._one(self._at_work("sequencer")), True),
            ("most matchers", self._most_matchers, True),
            ("etcd member", lambda: self._one(self._etcd), True),
            ("most of etcd", lambda: self._chance.sample(self._etcd, ETCD_MEMBERS - 1), False),
            ("whole cluster", lambda: self._hosts, False),
        ]
        faults = [functools.partial(self._strike, harm, *victim)
                  for harm in (self._kill, self._freeze, self._isolate) for victim in victims]
        return [*faults, self._split, self._rescale,
                functools.partial(self._strike, self._terminate, "node", lambda: self._one(self._all_nodes), True)]

    @contextlib.contextmanager
    def _noted(self, kind, harm, victim, hosts):
        self.check_all_run()
        self.tally[harm, victim] += 1
        self.history.comment(f"{harm}, {victim}: {' '.join(host.name for host in hosts)}")
        self.history.note_fault(SERVER, kind)
        yield
        self.history.note_fault(SERVER, kind)

    @contextlib.contextmanager
    def _strike(self, harm, victim, choose, is_survivable):
        with harm(victim, choose()):
            yield is_survivable

    @contextlib.contextmanager
    def _outage(self, victim, hosts, how, exit_code):
        with self._noted("crash", how.name, victim, hosts):
            for host in hosts:
                host.process.child.send_signal(how)
            for host in hosts:
                host.process.finish(exit_code)
            yield
            start_together(hosts)

    def _kill(self, victim, hosts):
        return self._outage(victim, hosts, signal.SIGKILL, -signal.SIGKILL)

    def _terminate(self, victim, hosts):
        return self._outage(victim, hosts, signal.SIGTERM, 0)

    @contextlib.contextmanager
    def _freeze(self, victim, hosts):
        with self._noted("stall", "SIGSTOP", victim, hosts):
            for host in hosts:
                suspend(host.process)
            yield
            for host in hosts:
                wake(host.process)

    @contextlib.contextmanager
    def _partition(self, victim, hosts, others):
        direction = next(self._directions)
        places = [host.place for host in hosts]
        inward, outward = (others, places), (places, others)
        ways = {"both ways": [inward, outward], "inward": [inward], "outward": [outward]}[direction]
        with self._noted("link", f"cut {direction}", victim, hosts), self.network.cut(ways):
            yield

    def _isolate(self, victim, hosts):
        """From everybody, and so from each other too."""
        return self._partition(victim, hosts, self.network.places)

    def _split(self):
        """Parts the leader and some others from the rest. Clients, and perhaps etcd, still reach both sides."""
        leaders = self._at_work("broker")
        rest = [host for host in self._chance.choice([self._hosts, self._all_nodes]) if host not in leaders]
        self._chance.shuffle(rest)
        count = self._chance.randrange(len(rest) // 2)
        return self._partition("leader's side", leaders + rest[:count], [host.place for host in rest[count:]])

    @contextlib.contextmanager
    def _rescale(self):
        """The next fault may come while the move is under way."""
        with self._noted("link", "scale", "stream", []):
            yield False
            for role in "matcher", "sequencer":
                self._scale(role, self._chance.randint(2, NODES[role]))

    def check_all_run(self):
        for host in self._hosts:
            if host.process.has_ended:
                raise host.process.failure(f"{host.name} ended by itself")
