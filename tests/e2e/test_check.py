"""seulad --check, which finds what would stop a start and says where it was set."""

import os
import socket

import pytest

from support import write


def problems(programs, config, *flags, **options):
    check = programs.seulad("--check", "--config", write("seulad.conf", config), *flags, **options).finish(2)
    assert check.stdout == b""
    return [line.removeprefix("seulad: ") for line in check.messages.splitlines()]


def test_good_settings_pass_and_neither_data_nor_ports_are_touched(programs):
    key = programs.seula("keygen", "node").finish().stdout.decode().strip()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        write("seulad.conf", f"listen = {address}\netcd = {address}\ndata = new/data\nnode-key = node.key\n"
                             f"access = {write('access', f'{key} admin *')}\n")
        before = sorted(os.listdir())
        check = programs.seulad("--config", "seulad.conf", "--check").finish()
        taken.setblocking(False)
        with pytest.raises(BlockingIOError):
            taken.accept()
    assert (check.stdout, check.messages) == (b"The settings are valid.\n", "")
    assert sorted(os.listdir()) == before


def test_every_wrong_value_is_told_once(programs):
    found = problems(programs, "max-streams = many\n\n# fine\nstorage = disk\ncolour = red\nnothing\n",
                     "--shape", "round", "--replicas", 0, variables={"SEULA_QUEUE_SIZE": "big"})
    assert [line.split(": ")[0] for line in found] == [
        "seulad.conf:1", "seulad.conf:5", "seulad.conf:6", "SEULA_QUEUE_SIZE",
        "unknown option '--shape'; see seulad --help", "--replicas"]


@pytest.mark.parametrize("lines, cause", [
    ("node-key = absent.key", "cannot read 'absent.key'"),
    ("node-key = plain", "holds no secret key"),
    ("access = plain\nnode-key = node.key", "plain:1: "),
    ("access = absent\nnode-key = node.key", "cannot read the access file"),
    ("data = plain/below", "not a folder"),
    ("listen = 0.0.0.0:7311", "not a loopback address"),
    ("listen = 0.0.0.0:7311\ninsecure = yes\netcd = 127.0.0.1:1", "give --advertise"),
    ("etcd = ftp://127.0.0.1:1", "not a URL"),
    ("etcd-ca = absent.pem\netcd = 127.0.0.1:1", "absent.pem"),
    ("etcd-ca = plain\netcd = 127.0.0.1:1", "not a PEM file"),
    ("http-cert = plain\nhttp-key = plain", "not a PEM file"),
    ("http-cert = empty.pem\nhttp-key = empty.pem", "not a certificate and its private key"),
    ("http-key = plain", "go together"),
    ("http = 0.0.0.0:7312", "not a loopback address"),
    ("http = localhost:7311", "both have port 7311"),
    ("http-origins = example.com/page", "not an origin"),
    ("role = matcher", "give --etcd"),
    ("driver-script = plain", "chmod +x"),
    ("driver = thread\netcd = 127.0.0.1:1", "(etcd is set at seulad.conf:4)"),
    ("min-nodes = 5\nmax-nodes = 2", "(max-nodes is set at seulad.conf:4)"),
    ("startup-timeout = 2s", "raise startup-timeout"),
    ("policy = guess", "guess"),
    ("policy-settings = colour=red\npolicy = hpa", "colour"),
])
def test_a_file_or_a_contradiction_is_traced_to_its_line(programs, lines, cause):
    write("plain", "words\n")
    write("empty.pem", "-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----\n")
    if "node.key" in lines:
        programs.seula("keygen", "node").finish()
    [found] = problems(programs, f"# Settings\nmax-streams = 5\n{lines}\n")
    assert found.startswith("seulad.conf:3: ") and cause in found


def test_a_line_that_is_overruled_is_not_blamed(programs):
    config = "node-key = mine.key\n"
    assert problems(programs, config, "--node-key", "flag.key")[0].startswith("--node-key: cannot read 'flag.key'")
    assert problems(programs, config, variables={"SEULA_NODE_KEY": "other.key"})[0].startswith("SEULA_NODE_KEY: ")


def test_a_start_names_the_line_too(programs):
    refusal = programs.seulad("--config", write("seulad.conf", "\nrole = matcher\n")).finish(2)
    assert refusal.messages.startswith("seulad: seulad.conf:2: ")


def test_a_file_that_is_no_config_is_refused_briefly(programs):
    assert len(problems(programs, "a,b\n" * 1000)) == 20
    assert len(problems(programs, "data = here\nstorage = disk\n".encode("utf-16"))) == 1
    assert "over 1 MiB" in programs.seulad("--check", "--config", "/dev/zero").finish(2).messages
