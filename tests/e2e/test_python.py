"""The Python package as its user meets it: installed with pip, in the examples, and at the ends of a program's life.

The package is always loaded in a child, since a library that was built with ASan needs its runtime loaded first."""

import re
import signal
import subprocess
import sys
import textwrap

import pytest

from support import ROOT, numbered, replay, suspend, wake

PYTHON = ROOT / "client" / "python"


@pytest.fixture
def python(programs, build):
    library = build / "lib" / "libseula.so"
    runtime = re.findall(r"libasan\S* => (\S+)", subprocess.check_output(["ldd", library], text=True))
    variables = {"PYTHONPATH": str(PYTHON), "SEULA_LIBRARY": str(library), "LD_PRELOAD": "".join(runtime),
                 "ASAN_OPTIONS": "detect_leaks=0"}
    return lambda *words, more={}, **options: programs.start([sys.executable, *words], variables=variables | more,
                                                             **options)


@pytest.fixture
def script(python, server):
    def start(text):
        prelude = "import sys, seula\nsay = lambda word: print(word, file=sys.stderr, flush=True)\n"
        return python("-X", "dev", "-c", prelude + textwrap.dedent(text), more={"SEULA_SERVER": server.address},
                      stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return start


def test_the_calls(python, build, tmp_path):
    cases = sorted((ROOT / "tests" / "e2e" / "python").glob("*_cases.py"))
    run = python("-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:xdist", f"--basetemp={tmp_path / 'cases'}",
                 f"--build={build}", *cases)
    assert run.wait() == 0, run.stdout.decode() + run.messages


def test_the_examples_in_the_manual_print_what_it_says(script):
    blocks = re.findall(r"```python\n(.*?)```\n```text\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    assert len(blocks) == (ROOT / "docs" / "python.md").read_text().count("```python")
    run = script("".join(code for code, _ in blocks)).finish()
    assert (run.stdout.decode(), run.messages) == ("".join(output for _, output in blocks), "")


def test_pip_installs_it_with_no_index(programs, server):
    programs.start([sys.executable, "-m", "venv", "env"]).finish()
    pip = ["env/bin/pip", "install", "--no-index", "--no-cache-dir", "--disable-pip-version-check", ROOT]
    programs.start(pip, variables={"CMAKE_BUILD_TYPE": "Debug"}).finish()  # It compiles sooner.
    example = programs.start(["env/bin/python", "-I", PYTHON / "examples" / "quakes.py"],
                             variables={"SEULA_SERVER": server.address}).finish()
    assert example.stdout == b"3 events acknowledged\nM6.1 Honshu (strong, Japan)\nM7.0 Tonga (strong)\n"
    typed = "import importlib.resources as r; assert r.files('seula').joinpath('py.typed').is_file()"
    programs.start(["env/bin/python", "-I", "-c", typed]).finish()


def test_a_build_that_lacks_a_library_names_the_packages(programs, tmp_path):
    build = programs.start([sys.executable, "-c", "import build_backend; build_backend.build_wheel('.')"],
                           variables={"PYTHONPATH": str(PYTHON), "PKG_CONFIG_LIBDIR": str(tmp_path)})
    assert re.search("apt-get install .*libzmq3-dev", build.finish(1).messages)


def test_what_is_left_open_is_flushed_at_exit_or_when_collected(script, server):
    run = script("""
        import gc, os, threading
        client = seula.connect()
        subscriber = client.subscribe("kept")
        threading.Thread(target=lambda: [None for _ in subscriber], daemon=True).start()
        seula.connect().publisher("dropped").publish_many({"n": n} for n in range(2000))
        cycle = [seula.connect()]
        cycle += [cycle[0].publisher("cycle"), cycle[0].subscribe("cycle"), cycle]
        cycle[1].publish_many({"n": n} for n in range(2000))
        del cycle
        gc.collect()
        publisher = client.publisher("kept")
        publisher.publish_many({"n": n} for n in range(2000))
    """).finish()
    assert run.messages == ""
    for stream in ("dropped", "cycle", "kept"):
        assert replay(server, stream) == numbered(0, 2000)


def test_a_child_of_a_fork_leaves_its_parents_client_alone(script, server):
    script("""
        import os
        with seula.connect() as client, client.publisher("s") as publisher:
            if os.fork() == 0:
                try:
                    publisher.publish({"n": -1})
                except seula.ClosedError as error:
                    sys.exit(7 if "fork" in str(error) else 1)
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
            publisher.publish({"n": 0})
    """).finish()
    assert replay(server, "s") == [{"n": 0}]


def test_a_signal_handler_may_close_in_the_middle_of_a_call(script, server):
    run = script("""
        import itertools, signal
        for stream in "abcdefgh":
            with seula.connect() as client, client.publisher(stream) as publisher:
                signal.signal(signal.SIGALRM, lambda *_: client.close())
                signal.setitimer(signal.ITIMER_REAL, 0.005)
                try:
                    publisher.publish_many({"n": n} for n in itertools.count())
                except seula.ClosedError as error:
                    queued = error.index
            assert publisher.acknowledged == queued
    """).finish()
    assert run.messages == ""


def test_ctrl_c_interrupts_every_wait_and_the_loss_is_told(script, server):
    """The server is suspended, so nothing but the signal can end these waits."""
    run = script("""
        import itertools, math, os, signal, threading
        client = seula.connect(reconnect_timeout=math.inf, connect_timeout=3600)
        publisher, subscriber = client.publisher("s"), client.subscribe("s", name="a")
        say("ready")
        input()
        publisher.publish({})
        for wait in (lambda: seula.connect(connect_timeout=3600), client.status, lambda: client.publisher("t"),
                     lambda: client.subscribe("t"), subscriber.next, lambda: subscriber.add("n > 1"), subscriber.commit,
                     lambda: publisher.publish_many(itertools.repeat({"text": "x" * 500_000})), publisher.flush):
            try:
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                wait()
                sys.exit("it did not wait")
            except KeyboardInterrupt:
                pass
        with client:
            say("waiting")
            subscriber.next()
    """)
    run.wait_for_message("ready")
    suspend(server.process)
    run.child.stdin.write(b"\n")
    run.wait_for_message("waiting")
    code = run.stop(signal.SIGINT)
    wake(server.process)
    assert code == -signal.SIGINT, run.messages
    assert "the publisher of 's' closed with only its first 0 events acknowledged" in run.messages
