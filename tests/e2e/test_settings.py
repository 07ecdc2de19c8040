"""The server's settings and limits, as users meet them."""

import json

import pytest

from bench.demo.programs import Server
from support import ROOT, acknowledged, ask, numbered, publish, register, replay, start_publishing, write

LOOPBACK = ["--listen", "127.0.0.1:0", "--http", "off"]


def limits(server):
    return ask(server, "status")["limits"]


def test_the_default_limits(server):
    assert limits(server) == {
        "max-event-size": 1 << 20, "max-attributes": 1024, "max-event-depth": 64, "max-filter-size": 64 << 10,
        "max-filter-depth": 128, "max-subscriptions": 10_000_000, "max-streams": 1000, "max-connections": 10_000,
        "max-subscribers": 100_000,
    }


def test_a_flag_beats_a_variable_which_beats_the_file(programs, data):
    write("seulad.conf", "max-streams = 1\nmax-attributes = 1\nmax-event-size = 2KiB\n")
    server = programs.serve(data, "--config", "seulad.conf", "--max-streams", 3,
                            variables={"SEULA_MAX_STREAMS": "2", "SEULA_MAX_ATTRIBUTES": "2"})
    assert limits(server).items() >= {"max-streams": 3, "max-attributes": 2, "max-event-size": 2048}.items()


def test_a_config_file_from_windows(programs, tmp_path):
    write("seulad.conf", "\ufeff# Settings\r\n\r\nlisten = 127.0.0.1:0\r\nhttp = off\r\ndata = my data\r\n")
    server = Server(programs, programs.seulad("--listen", "127.0.0.1:0", variables={"SEULA_CONFIG": "seulad.conf"}))
    publish(server, "s", numbered(0, 1))
    assert list((tmp_path / "my data" / "streams" / "s").glob("*.log"))


@pytest.mark.parametrize("content, folder", [
    ("# Settings\r[server]\rmax-streams = 7\rdata = here\r", "here"),
    ("max-streams\u00a0=\u00a07\n\u00a0\n\u00a0data =\u00a0here\u00a0\n", "here"),
    ("max-streams: 7 ; few\ndata = c#;1 # odd", "c#;1"),
    ("max-streams = '7'\ndata = \"a ;b #c\" ; odd\n", "a ;b #c"),
])
def test_config_files_as_people_save_them(programs, tmp_path, content, folder):
    server = Server(programs, programs.seulad(*LOOPBACK, "--config", write("seulad.conf", content)))
    assert limits(server)["max-streams"] == 7
    assert (tmp_path / folder / "lock").exists()


@pytest.mark.parametrize("value, cause", [
    ('"here', "not closed"), ('"my" data', "follows the closing quote"), ("\u201chere\u201d", "curly"),
    ("~/here", "expands ~"), ("# none yet", "empty"),
])
def test_a_doubtful_path_in_a_config_file_is_refused(programs, value, cause):
    config = write("seulad.conf", f"# Settings\r\n\rdata = {value}\r\n")
    refusal = programs.seulad(*LOOPBACK, "--config", config).finish(2).messages
    assert "seulad.conf:3: data: " in refusal and cause in refusal


@pytest.mark.parametrize("flags, variables, named", [
    (["--max-streams", "many"], {}, "max-streams"),
    (["--storage", "tape"], {}, "storage"),
    (["--colour", "red"], {}, "--colour"),
    ([], {"SEULA_SEGMENT_SIZE": "big"}, "SEULA_SEGMENT_SIZE"),
    (["--config", "wrong.conf"], {}, "wrong.conf:2"),
    (["--config", "absent.conf"], {}, "absent.conf"),
    (["--role", "broker,cook"], {}, "'cook' is not a role"),
    (["--role", "Matcher, sequencer"], {}, "give --etcd"),
    (["--node-timeout", "2m"], {}, "100ms to 60s"),
    (["--etcd", "ftp://127.0.0.1:1"], {}, "ftp://127.0.0.1:1"),
    (["--etcd", "http://127.0.0.1:1", "--etcd-ca", "wrong.conf"], {}, "https://"),
    (["--etcd", "127.0.0.1:1", "--etcd-ca", "absent.pem"], {}, "absent.pem"),
    (["--etcd", "127.0.0.1:1", "--etcd-user", "me"], {}, "--etcd-password-file"),
    (["--etcd", "127.0.0.1:1", "--advertise", "0.0.0.0:7311"], {}, "--advertise"),
    (["--access", "wrong.conf"], {}, "--node-key"),
    (["--node-key", "wrong.conf"], {}, "holds no secret key"),
])
def test_a_wrong_setting_is_named(programs, flags, variables, named):
    write("wrong.conf", "storage = disk\nmax-stream = 5\n")
    assert named in programs.seulad(*LOOPBACK, *flags, variables=variables).finish(2).messages


def test_listening_off_loopback_needs_keys_or_insecure(programs):
    isolated = ["unshare", "--map-root-user", "--net"]
    if programs.start([*isolated, "true"]).wait() != 0:
        pytest.skip("cannot make a network namespace")
    command = [*isolated, programs.bin / "seulad", "--listen", "0.0.0.0:0", "--http", "off"]
    assert "insecure" in programs.start(command).finish(2).messages
    assert Server(programs, programs.start([*command, "--insecure"])).process.stop() == 0
    programs.seula("keygen", "node").finish()
    assert Server(programs, programs.start([*command, "--node-key", "node.key"])).process.stop() == 0
    assert "--advertise" in programs.start([*command, "--insecure", "--etcd", "127.0.0.1:1"]).finish(2).messages


def test_a_port_in_use_is_named(programs, server):
    assert server.address in programs.seulad("--listen", server.address, "--http", "off").finish(1).messages


def test_the_manual_holds_the_settings_table(programs):
    table = programs.seulad("--reference").finish().stdout.decode()
    assert "max-event-size" in table
    assert table in (ROOT / "docs" / "server.md").read_text()


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize("setting, value, within, beyond", [
    ("max-event-size", "1KiB", {"a": "x" * 1000}, {"a": "x" * 1024}),
    ("max-event-size", "4MiB", {"a": "x" * (3 << 20)}, {"a": "x" * (4 << 20)}),
    ("max-attributes", 3, dict.fromkeys("abc", 1), dict.fromkeys("abcd", 1)),
    ("max-attributes", 2000, {f"a{n}": n for n in range(2000)}, {f"a{n}": n for n in range(2001)}),
    ("max-event-depth", 3, nested(3), nested(4)),
    ("max-event-depth", 100, nested(100), nested(101)),
], ids=lambda value: "" if isinstance(value, dict) else None)
def test_pub_goes_by_the_servers_limits(programs, data, setting, value, within, beyond):
    server = programs.serve(data, f"--{setting}", value)
    publisher = start_publishing(server, "s", [within, beyond, within]).finish(2)
    assert setting in publisher.messages and ":2:" in publisher.messages
    assert acknowledged(publisher) == 1
    assert replay(server, "s") == [within]


@pytest.mark.parametrize("setting, value, within, beyond", [
    ("max-filter-size", 100, "n = 1".ljust(95) + "+ 0", "n = 1".ljust(100) + "+ 0"),
    ("max-filter-size", "1MiB", "n = 1".ljust(100_000) + "+ 0", "n = 1".ljust(1 << 20) + "+ 0"),
    ("max-filter-depth", 5, "(" * 3 + "n = 1" + ")" * 3, "(" * 6 + "n = 1" + ")" * 6),
    ("max-filter-depth", 300, "(" * 200 + "n = 1" + ")" * 200, "(" * 301 + "n = 1" + ")" * 301),
], ids=lambda value: str(value)[:16])
def test_sub_goes_by_the_servers_limits(programs, data, setting, value, within, beyond):
    server = programs.serve(data, f"--{setting}", value)
    publish(server, "s", numbered(0, 3))
    assert replay(server, "s", "--filters", write("good.txt", within)) == [{"n": 1}]
    refusal = server.seula("sub", "s", "--filters", write("bad.txt", f"{within}\n\n{beyond}\n")).finish(2).messages
    assert setting in refusal and "bad.txt:3:" in refusal


def test_max_subscriptions(programs, data):
    server = programs.serve(data, "--max-subscriptions", 3)
    server.subscribe("s", "a = 1", "a = 2")
    assert "max-subscriptions" in server.seula("sub", "s", "a = 3", "a = 4").finish(1).messages
    server.subscribe("s", "a = 3")


def test_max_streams(programs, data):
    server = programs.serve(data, "--max-streams", 1)
    publish(server, "first", numbered(0, 1))
    assert "max-streams" in start_publishing(server, "second", numbered(0, 1)).finish(1).messages
    server.seula("stream", "delete", "first").finish()
    publish(server, "second", numbered(0, 1))


def test_max_connections(programs, data):
    server = programs.serve(data, "--max-connections", 2)
    for _ in range(2):
        server.subscribe("s")
    assert "max-connections" in server.seula("status").finish(1).messages


def test_max_subscribers(programs, data):
    server = programs.serve(data, "--max-subscribers", 2)
    register(server, "s", "a")
    server.subscribe("s")
    assert "max-subscribers" in server.seula("sub", "s", "--name", "b").finish(1).messages
    register(server, "s", "a")
    server.seula("subscriber", "delete", "s", "a").finish()
    register(server, "s", "b")


def test_stored_subscriptions_count_after_a_restart(programs, data):
    server = programs.serve(data, "--max-subscriptions", 3)
    register(server, "s", "w", "a = 1", "a = 2")
    server.restart()
    assert "max-subscriptions" in server.seula("sub", "s", "a = 3", "a = 4").finish(1).messages
    register(server, "s", "w", "a = 3", "a = 4", "a = 5")
