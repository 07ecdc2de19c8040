"""Fixtures for the end-to-end tests, which run the real programs of the folder given by --build."""

import re
from pathlib import Path

import pytest

from bench.demo.programs import DEFAULT_BUILD, Programs
from chaos.network import Network, NoNamespaces

pytest.register_assert_rewrite("fleet", "nodes", "support")


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=DEFAULT_BUILD, help="the build folder to test")
    parser.addoption("--trial-seed", type=int, default=1, help="chooses the faults of test_history.py")
    parser.addoption("--trial-seconds", type=float, default=15, help="how long test_history.py does harm")
    parser.addoption("--all-shapes", action="store_true", help="run every load of test_scaling.py")
    parser.addoption("--activemq", action="store_true", help="run the ActiveMQ case of test_peers.py")


@pytest.fixture
def build(request):
    return request.config.getoption("--build").resolve()


@pytest.fixture
def programs(build, tmp_path, monkeypatch):
    """Afterwards every server that still runs must stop cleanly, and no sanitizer may have spoken."""
    monkeypatch.chdir(tmp_path)
    with Programs(build) as programs:
        yield programs
        for process in programs.started:
            if process.command[0].endswith("seulad") and process.child.returncode is None:
                assert process.stop() == 0, process.messages
            assert not re.search("Sanitizer|runtime error:", process.messages), process.messages


@pytest.fixture
def network(programs):
    try:
        return Network(programs)
    except NoNamespaces as cause:
        pytest.skip(f"network namespaces with nftables cannot be made here: {cause}")


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def server(programs, data):
    return programs.serve(data)


@pytest.fixture(scope="session")
def chromium():
    from browser import Browser  # Only here, so that the other tests run without Selenium.
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium, programs):
    """Its page is closed before the servers stop."""
    yield chromium
    chromium.leave()
