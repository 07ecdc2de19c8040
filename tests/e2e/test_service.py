"""What seulad tells a service manager and a collector of logs."""

import json
import os
import signal
import socket
from datetime import datetime, timezone

import pytest

from bench.demo.programs import PATIENCE_S, Server
from support import ask, numbered, publish, replay, wait_for, write

LOOPBACK = ["--listen", "127.0.0.1:0", "--http", "off"]
TWO_PROCESSES = ["--driver", "process", "--min-nodes", 2]


def entries(process):
    return [json.loads(line) for line in process.stderr.decode().splitlines()]


def test_readiness_reload_and_stopping(programs, data):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"seula-test-{os.getpid()}"
        manager.bind(f"\0{name}")
        manager.settimeout(PATIENCE_S)

        def notice():
            return dict(line.split("=", 1) for line in manager.recv(4096).decode().splitlines())

        variables = {"NOTIFY_SOCKET": f"@{name}"}
        programs.seulad(*LOOPBACK, "--data", write("plain", ""), variables=variables).finish(1)
        process = programs.seulad(*LOOPBACK, "--data", data, *TWO_PROCESSES, "--drain-timeout", "5m",
                                  variables=variables)
        ready = notice()
        server = Server(programs, process)
        assert ready == {"READY": "1", "STATUS": f"Listening on {server.address}"}
        wait_for(lambda: len(ask(server, "status")["nodes"]) == 3)

        process.child.send_signal(signal.SIGHUP)
        process.wait_for_message("SIGHUP")
        publish(server, "s", numbered(0, 1))
        assert replay(server, "s") == numbered(0, 1)

        assert process.stop() == 0
        stopping = notice()
        assert stopping["STOPPING"] == "1" and int(stopping["EXTEND_TIMEOUT_USEC"]) > 2 * 300e6
        manager.setblocking(False)
        with pytest.raises(BlockingIOError):
            notice()


def test_json_logs_of_a_server_and_its_nodes(programs, data):
    began = datetime.now(timezone.utc).replace(microsecond=0)
    server = programs.serve(data, "--log-format", "json", *TWO_PROCESSES)
    server.process.wait_until(lambda: server.process.messages.count("listening on") == 3, "its nodes")
    assert server.process.stop() == 0
    logged = entries(server.process)
    assert {entry.get("node") for entry in logged} == {None, "seula-matcher-0", "seula-sequencer-0"}
    assert logged[0]["level"] == "info" and logged[0]["message"].endswith(f"listening on {server.address}")
    assert all(began <= datetime.fromisoformat(entry["time"]) <= datetime.now(timezone.utc) for entry in logged)


def test_any_bytes_stay_within_one_message(programs):
    awkward = bytes(range(1, 256)) + "é\u2028\x85😀".encode()
    flags = ["--config", os.fsdecode(awkward)]
    [entry] = entries(programs.seulad(*flags, "--log-format", "json").finish(2))
    assert entry["level"] == "error" and awkward.decode(errors="replace") in entry["message"]
    [line] = programs.seulad(*flags).finish(2).stderr.decode().splitlines()
    assert "\x1b" not in line and "é" in line


def test_a_wrong_setting_is_json_even_if_it_comes_before_the_format(programs):
    [entry] = entries(programs.seulad("--config", write("seulad.conf", "colour = red\nlog-format = json\n")).finish(2))
    assert entry["message"].startswith("seulad.conf:1: ")


def test_a_level_drops_milder_messages_but_not_the_one_of_readiness(programs, data):
    server = programs.serve(data, "--log-format", "json", "--log-level", "warning", "--etcd", "127.0.0.1:1",
                            "--drain-timeout", "1ms")
    server.process.wait_for_message("waiting for etcd")
    assert server.process.stop() == 0
    ready, *others = entries(server.process)
    assert "listening on" in ready["message"] and {entry["level"] for entry in others} == {"warning"}


def test_the_journal_gets_priorities(programs, tmp_path):
    with open("journal", "w") as journal:
        facts = os.fstat(journal.fileno())
        for stream in f"{facts.st_dev}:{facts.st_ino}", "1:1":
            programs.seulad("--colour", stderr=journal, variables={"JOURNAL_STREAM": stream}).finish(2)
    assert [line.split(":")[0] for line in (tmp_path / "journal").read_text().splitlines()] == ["<3>seulad", "seulad"]
