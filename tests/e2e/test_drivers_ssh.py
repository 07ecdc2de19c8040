"""The shipped ssh script, against hosts that are each a real sshd in namespaces of its own."""

import os
import shutil
from pathlib import Path

import pytest

from fleet import DEPLOY, PROMPT, executable, flowing, grow, serve_at, shrink
from support import wait_for, write

SCRIPT = DEPLOY / "ssh-driver.sh"
PROGRAM = "./seulad's $(touch ran) `touch ran`"
FOLDER = "-my nodes; touch ran"
LISTENS = '#!/bin/sh\nenv >variables; printf "%s\\n" "$@" >words; echo "listening on"; exec sleep 600\n'
HANGS = "#!/bin/sh\nexec sleep 600\n"


class Hosts:
    """Each has a home folder of its own, in which PROGRAM is the given script, or else seulad."""

    def __init__(self, network, *scripts):
        self.programs, self.place = network.programs, network.add_host()
        self.sshd = shutil.which("sshd", path="/usr/sbin:/sbin")
        if self.sshd is None or os.geteuid() != 0:
            pytest.skip("this needs root, and openssh-server")
        self.programs.start(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"]).finish()
        self.key = Path("key").resolve()
        places = [network.add_host() for _ in scripts]
        self.homes = [Path(place.host).resolve() for place in places]
        self.machines = [self._boot(*each) for each in zip(places, self.homes, scripts)]
        write("known", f"* {Path('key.pub').read_text()}")
        write("ssh.conf", f"IdentityFile {self.key}\nUserKnownHostsFile known\nKexAlgorithms curve25519-sha256\n")
        write("hosts", "".join(f"root@{place.host}:2222\n" for place in places))
        self.variables = {"SEULA_SSH_HOSTS": "hosts", "SEULA_SSH_CONFIG": "ssh.conf", "SEULA_SSH_PROGRAM": PROGRAM,
                          "SEULA_SSH_FOLDER": FOLDER}

    def _boot(self, place, home, script):
        home.mkdir()
        if script is None:
            (home / PROGRAM).symlink_to(self.programs.bin / "seulad")
        else:
            executable(home / PROGRAM, script)
        config = write(home / "sshd.conf", f"ListenAddress {place.host}:2222\nHostKey {self.key}\nStrictModes no\n"
                       f"AuthorizedKeysFile {self.key}.pub\nPasswordAuthentication no\nSetEnv HOME={home}\n")
        machine = self.programs.start([
            *place.prefix, "unshare", "--mount-proc", "--pid", "--fork", "--kill-child", "sh", "-c",
            'mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"', "-", self.sshd, "-D", "-e", "-f", config])
        machine.wait_for_message("Server listening")
        return machine

    def call(self, *words, **variables):
        return self.programs.start([*self.place.prefix, SCRIPT, *words], variables=self.variables | variables)

    def listed(self, role):
        return sorted(self.call("list", role).finish().stdout.decode().split())

    def nodes(self):
        """What each host says that it runs."""
        files = [home / FOLDER / "node" for home in self.homes]
        return [file.read_text().split()[0] if file.exists() else None for file in files]

    def log(self, host):
        return (self.homes[host] / FOLDER / "log").read_text()


def test_nodes_start_and_retire_and_one_that_never_boots_is_replaced(programs, network):
    hosts = Hosts(network, HANGS, None, None)
    programs.seula("keygen", "node").finish()
    server = serve_at(programs, hosts.place, "--driver-script", SCRIPT, *PROMPT, "--node-key", "node.key",
                      "--startup", "1s", "--startup-timeout", "5s", variables=hosts.variables)
    server.flags = ["--client-key", "node.key", "--server-key", "node.pub"]
    with flowing(server):
        names = grow(server, matchers=1, sequencers=1)
        wait_for(lambda: not (hosts.homes[0] / FOLDER / "node").exists())
        assert set(hosts.nodes()[1:]) == set(names)
        assert (hosts.homes[0] / FOLDER / "rank").read_text().startswith("1 ")
        shrink(server)
        wait_for(lambda: not any(path for home in hosts.homes for path in (home / FOLDER).glob("node")))
    for host in 1, 2:
        assert hosts.log(host).endswith("stopped\n")


def test_calls_can_be_repeated_and_overlap_and_values_stay_text(network):
    hosts = Hosts(network, LISTENS, LISTENS)
    odd = "a 'b' \"c\" $(touch ran) `touch ran` \\ ;\u00e9"
    starts = [hosts.call("start", "m0", "matcher", "small", SEULA_NODE_KEY=odd),
              hosts.call("start", "s0", "sequencer", "small", SEULA_NODE_KEY=odd)]
    for start in starts:
        start.finish()
    hosts.call("start", "m0", "matcher", "small").finish()
    assert (hosts.listed("matcher"), hosts.listed("sequencer")) == (["m0"], ["s0"])
    home = hosts.homes[hosts.nodes().index("m0")]
    assert (home / "words").read_text().split() == ["--name", "m0", "--role", "matcher"]
    variables = (home / "variables").read_text().split("\n")
    assert f"SEULA_NODE_KEY={odd}" in variables and f"SEULA_LISTEN={home.name}:7311" in variables
    assert "no host of hosts is free" in hosts.call("start", "m1", "matcher", "small").finish(1).messages
    for _ in range(2):
        hosts.call("stop", "m0", "matcher").finish()
    assert set(hosts.nodes()) == {None, "s0"}
    assert not list(Path().rglob("ran"))


def test_hosts_that_fail_or_are_off_are_passed_over(network):
    hosts = Hosts(network, LISTENS, "#!/bin/sh\necho 'no such key' >&2\n", LISTENS)
    hosts.machines[0].close()
    assert "ended at once: no such key" in hosts.call("start", "m0", "matcher", "small").finish().messages
    assert hosts.nodes() == [None, None, "m0"]
    hosts.call("stop", "m0", "matcher").finish()
    assert "no such key" not in hosts.call("start", "m0", "matcher", "small").finish().messages
    for machine in hosts.machines:
        machine.close()
    assert "no host of hosts answers" in hosts.call("list", "matcher").finish(1).messages


def read_hosts(programs, content):
    return programs.start([SCRIPT, "hosts"], variables={"SEULA_SSH_HOSTS": write("hosts", content)})


@pytest.mark.parametrize("content", [
    "a\nme@b:22\n", "\ufeff# Spare\r\n\r\n  a\t# old\r\nme@b:22", "a\u00a0\rme@b:22\ra\r",
])
def test_hosts_files_as_people_save_them(programs, content):
    assert read_hosts(programs, content).finish().stdout == b"a\nssh://me@b:22\n"


@pytest.mark.parametrize("content, cause", [
    ("a\nb, c\n", "hosts:2: 'b, c' is not a host"), ("-v\n", "hosts:1:"), ("a:ssh\n", "hosts:1:"),
    ("# None yet\n", "lists no host"), ("a\n".encode("utf-16"), "save it as UTF-8"),
])
def test_a_doubtful_hosts_file_is_refused(programs, content, cause):
    assert cause in read_hosts(programs, content).finish(1).messages
