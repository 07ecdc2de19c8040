"""The command line itself, and the commands of administration."""

import re
import socket
from pathlib import Path

import pytest

from support import ROOT, ask, info, numbered, publish, replay, write

COMMANDS = ["pub", "sub", "explain", "status", "stream create", "stream set", "stream info", "stream list",
            "stream delete", "subscriber list", "subscriber info", "subscriber delete", "scale matchers",
            "scale sequencers", "node list", "node drain", "keygen", "token"]


@pytest.fixture
def nobody():
    """A loopback address that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield "%s:%d" % held.getsockname()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_the_manual_agree(programs, command):
    assert f"  {command} " in programs.seula("--help").finish().stdout.decode()
    text = programs.seula(*command.split(), "--help").finish().stdout.decode()
    assert text.startswith(f"Usage: seula {command} ")
    assert programs.seula("help", *command.split()).finish().stdout.decode() == text
    manual = (ROOT / "docs" / "cli.md").read_text()
    flags = re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)
    assert "--server" in flags
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


def test_the_programs_and_the_server_give_one_version(programs, server):
    version = ask(server, "status")["version"]
    assert programs.seula("--version").finish().stdout.decode() == f"seula {version}\n"
    assert version in programs.seulad("--version").finish().stdout.decode()


@pytest.mark.parametrize("words, cause", [
    ([], "a command is needed"),
    (["publish", "s"], "no command 'publish'"),
    (["stream"], "stream create STREAM"),
    (["stream", "make", "s"], "no command 'make'"),
    (["stream", "info"], "STREAM is needed"),
    (["stream", "set", "s"], "--storage"),
    (["stream", "create", "s", "--storage", "tape"], "tape"),
    (["stream", "create", "s", "--sync", "2s"], "neither always nor 1s"),
    (["stream", "set", "s", "--retain", "10", "--retain", "1d"], "'10' is not an age"),
    (["stream", "set", "s", "--replicas", "0"], "replicas: '0'"),
    (["scale", "matchers"], "N|auto is needed"),
    (["node", "drain"], "ID|ADDRESS is needed"),
    (["keygen", "keys/"], "no name"),
    (["status", "--client-key", "absent.key"], "'absent.key': No such file"),
    (["status", "--client-key", "."], "Is a directory"),
    (["status", "--server-key", "a" * 36 + ".pub"], "No such file"),
    (["status", "--server-key", "a" * 40], "needs client-key"),
    (["subscriber", "info", "s"], "NAME is needed"),
    (["status", "--reconnect-timeout", "long"], "reconnect-timeout: 'long'"),
    (["sub", "s", "--name", "a b"], "name"),
    (["sub", "s", "--group"], "--group needs --name"),
    (["sub", "s", "--name", "w", "--key", "k"], "--key needs --group"),
    (["sub", "s", "--name", "w", "--group", "--lockstep", "set"], "cannot be in a --lockstep"),
    (["sub", "s", "--from", "2024-02-30"], "2024-02-30"),
    (["status", "now"], "'now' is one word too many"),
    (["status", "--json=yes"], "--json takes no value"),
    (["explain"], "FILTER is needed"),
    (["pub", "s", "--colour"], "no option '--colour'"),
    (["pub", "s", "--meta"], "no option '--meta'"),
    (["pub", "s", "--rate"], "--rate needs a value"),
    (["pub", "s", "--rate", "0"], "--rate: '0'"),
    (["pub", "s", "--format", "xml"], "xml"),
    (["pub", "s", "absent.csv"], "absent.csv: No such file"),
    (["pub", "s", "."], "Is a directory"),
    (["sub", "s", "-height > 1"], "put -- before"),
    (["sub", "s", "mag == 1"], "^"),
    (["sub", "s", "--count", "-1"], "--count: '-1'"),
    (["sub", "s", "--timeout", "soon"], "--timeout: 'soon'"),
    (["sub", "s", "--from", "yesterday"], "yesterday"),
    (["sub", "s", "--format", "xml"], "jsonl or csv"),
    (["sub", "s", "--columns", "a"], "--format csv"),
    (["sub", "s", "--filters", "absent.txt"], "absent.txt: No such file"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_a_wrong_call_is_refused_before_connecting(programs, nobody, words, cause):
    process = programs.seula("--server", nobody, *words).finish(2)
    assert cause in process.messages and process.stdout == b""


@pytest.mark.parametrize("words", [["pub", "s"], ["sub", "s"], ["status"]], ids=" ".join)
def test_an_absent_server_is_named(programs, nobody, words):
    assert nobody in programs.seula(*words, "--server", nobody, "--connect-timeout", "100ms").finish(1).messages


def test_the_server_comes_from_the_flag_or_else_the_variable(programs, server, nobody):
    programs.seula("stream", "create", "a", variables={"SEULA_SERVER": server.address}).finish()
    programs.seula("stream", "create", "b", f"--server={nobody},{server.address}",
                   variables={"SEULA_SERVER": nobody}).finish()
    assert sorted(stream["name"] for stream in ask(server, "stream", "list")["streams"]) == ["a", "b"]


def test_options_come_anywhere_until_two_dashes(server):
    server.seula("--format", "csv", "pub", "--", "s", write("--rate", "n\n1\n2\n3\n")).finish()
    subscriber = server.seula("--until-end", "sub", "--from=start", "s", "n = 1", "--count", 9, "--", "-n < -2")
    assert subscriber.finish().stdout == b'{"n":1}\n{"n":3}\n'


@pytest.mark.parametrize("name", ["", "a b", "../a", "..", "é", "x" * 129])
def test_a_bad_stream_name_is_refused(server, name):
    assert "name" in server.seula("stream", "create", name).finish(2).messages
    assert ask(server, "stream", "list") == {"streams": []}


def test_a_stream_from_creation_to_deletion(server, data):
    assert ask(server, "stream", "create", "s", "--storage", "memory")["storage"] == "memory"
    server.seula("stream", "create", "s", "--storage", "memory").finish()
    assert "memory" in server.seula("stream", "create", "s", "--storage", "disk").finish(1).messages
    assert ask(server, "stream", "set", "s", "--storage", "disk")["storage"] == "disk"

    publish(server, "s", numbered(0, 3))
    server.seula("stream", "set", "s", "--storage", "memory").finish(1)
    assert replay(server, "s") == numbered(0, 3)
    assert re.search(r"^s +disk +serving +3 ", server.seula("stream", "list").finish().stdout.decode(), re.MULTILINE)

    server.seula("stream", "delete", "s").finish()
    assert not (data / "streams" / "s").exists()
    for words in (["info"], ["delete"], ["set", "--storage", "disk"]):
        assert "vanished" in server.seula("stream", *words, "vanished").finish(1).messages


def test_info_lists_attributes_and_keeps_their_names_as_text(server):
    publish(server, "s", [{"a": 1, "b": {"c": True}}, {"a": "one", "\x1b[2J": 1}])
    kinds = {attribute["path"]: sorted(attribute["kinds"]) for attribute in info(server, "s")["attributes"]}
    assert kinds == {"a": ["number", "text"], "b": ["object"], "b.c": ["boolean"], "\x1b[2J": ["number"]}
    text = server.seula("stream", "info", "s").finish().stdout.decode()
    assert re.search(r"^events +2$", text, re.MULTILINE) and re.search(r"^b\.c +boolean$", text, re.MULTILINE)
    assert "\x1b" not in text and "\\u001b[2J" in text


def test_status_counts_filters_and_events(server):
    subscriber = server.subscribe("s", "n = 99", "n = -1", "n = -2")
    publish(server, "s", numbered(0, 100))
    subscriber.wait_until(lambda: subscriber.stdout, "the last event")
    status = ask(server, "status")
    [node] = status["nodes"]
    assert (node["state"], node["filters"], node["events"]) == ("serving", 3, 100)
    assert sorted(node["roles"]) == ["broker", "matcher", "sequencer"]
    [stream] = status["streams"]
    assert (stream["name"], stream["events"], stream["subscribers"], stream["subscriptions"]) == ("s", 100, 1, 3)
    assert re.search(rf"{server.address} .* serving +3 +100\n", server.seula("status").finish().stdout.decode())


def test_a_server_that_is_alone_is_one_node_that_cannot_be_spread_or_drained(server):
    [node] = ask(server, "node", "list")["nodes"]
    assert node["id"] in server.seula("node", "list").finish().stdout.decode()
    assert "the only" in server.seula("node", "drain", node["address"]).finish(1).messages
    server.seula("stream", "create", "s").finish()
    assert "too few matchers (1)" in server.seula("scale", "matchers", 2, "--stream", "s").finish().messages
    assert server.seula("scale", "sequencers", 1, "--stream", "s").finish().messages == ""
    assert "or auto" in server.seula("scale", "matchers", "many", "--stream", "s").finish(2).messages


def test_keygen_keeps_its_secret_and_writes_over_nothing(programs):
    key = programs.seula("keygen", "a").finish().stdout.decode().strip()
    secret = Path("a.key").read_text()
    assert len(key) == 40 and key in Path("a.pub").read_text() and "secret-key" not in Path("a.pub").read_text()
    assert Path("a.key").stat().st_mode & 0o777 == 0o600
    assert "a.key exists" in programs.seula("keygen", "a").finish(1).messages
    assert Path("a.key").read_text() == secret
    Path("a.key").unlink()
    assert "a.pub exists" in programs.seula("keygen", "a").finish(1).messages
    assert not Path("a.key").exists()


def test_keys_are_read_in_every_form_and_a_server_without_any_is_named(server):
    key = server.seula("keygen", "a").finish().stdout.decode().strip()
    for suffix in ("key", "pub"):
        Path(f"crlf.{suffix}").write_bytes(Path(f"a.{suffix}").read_bytes().replace(b"\n", b"\r\n"))
    for own, theirs in [("a.key", "a.pub"), ("crlf.key", "crlf.pub"), ("a.key", key), ("a.key", write("bare", key))]:
        process = server.seula("status", "--connect-timeout", "1h", "--client-key", own,
                               variables={"SEULA_SERVER_KEY": str(theirs)})
        assert "uses no keys" in process.finish(1).messages
    assert "only a public key" in server.seula("status", "--client-key", "a.pub").finish(2).messages
    assert "needs server-key" in server.seula("status", variables={"SEULA_CLIENT_KEY": "a.key"}).finish(2).messages
