"""Hosts, each a network namespace, on a bridge that has a namespace too. The machine's own network is not touched.

A namespace has no name, and lasts only as long as its processes, so none can be left behind. Those processes die
with this one, even if it is killed.
"""

import contextlib
import json
import os
import shutil
import subprocess

from bench.demo.cluster import Place
from bench.demo.programs import ProgramError

SUBNET = "10.73.11"


class NoNamespaces(Exception):
    """This machine, or this user, cannot make the network."""


def find_tool(name):
    if (path := shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")) is None:
        raise NoNamespaces(f"{name} is missing; install util-linux, iproute2 and nftables")
    return path


class Network:
    def __init__(self, programs):
        self.programs = programs
        self.places = []
        self.dropped_packets = 0
        self._unshare, self._nsenter, self._setpriv = map(find_tool, ["unshare", "nsenter", "setpriv"])
        self._ip, self._nft = map(find_tool, ["ip", "nft"])
        self._is_root = os.geteuid() == 0
        try:
            self._hub = self._hold([self._unshare, "--net", *([] if self._is_root else ["--map-root-user"])])
            self._run(self._hub, self._ip, "link add name hub up type bridge")
            self._run(self._hub, self._ip, "link add name probe type veth")
            self._run(self._hub, self._nft, "add table bridge trial; add counter bridge trial dropped;"
                      " add chain bridge trial cuts { type filter hook forward priority 0; }")
        except ProgramError as error:
            raise NoNamespaces(str(error)) from error

    def _hold(self, command):
        """Starts a process that keeps a new namespace until this one ends, and returns its id."""
        holder = self.programs.start([*command, "sh", "-c", "echo made >&2; exec cat"], stdin=subprocess.PIPE)
        holder.wait_for_message("made\n")
        return holder.child.pid

    def _enter(self, holder):
        user = [] if self._is_root else ["--user", "--preserve-credentials"]
        return [self._nsenter, "--target", holder, "--net", *user, self._setpriv, "--pdeathsig", "KILL"]

    def _run(self, holder, tool, words):
        return self.programs.start([*self._enter(holder), tool, *words.split()]).finish().stdout

    def add_host(self):
        number = len(self.places) + 1
        holder = self._hold([*self._enter(self._hub), self._unshare, "--net"])
        self._run(self._hub, self._ip, f"link add name to{number} up master hub type veth peer name eth netns {holder}")
        for words in f"address add {SUBNET}.{number}/24 dev eth", "link set dev eth up", "link set dev lo up":
            self._run(holder, self._ip, words)
        self.places.append(Place(f"{SUBNET}.{number}", self._enter(holder)))
        return self.places[-1]

    def add_island(self):
        """A host that has only loopback."""
        holder = self._hold([*self._enter(self._hub), self._unshare, "--net"])
        self._run(holder, self._ip, "link set dev lo up")
        return Place(prefix=self._enter(holder))

    @contextlib.contextmanager
    def cut(self, ways):
        """For each (sources, destinations) in `ways`, the bridge drops those packets. One cut holds at a time."""
        def hosts(places):
            return "{ " + ", ".join(place.host for place in places) + " }"

        self._run(self._hub, self._nft, "; ".join(
            f"add rule bridge trial cuts ip saddr {hosts(sources)} ip daddr {hosts(destinations)}"
            " counter name dropped drop" for sources, destinations in ways))
        yield
        self._run(self._hub, self._nft, "flush chain bridge trial cuts")
        listing = json.loads(self._run(self._hub, self._nft, "--json list counter bridge trial dropped"))
        self.dropped_packets = listing["nftables"][-1]["counter"]["packets"]
