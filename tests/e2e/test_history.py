"""Real processes under signals, judged by the checker that judges the simulator."""

import re

from chaos.history import History
from chaos.one_machine import OneMachine
from chaos.trial import run_trial
from chaos.workload import SUBSCRIBERS


def test_the_promises_hold_while_the_server_and_its_clients_are_harmed(programs, data, tmp_path, pytestconfig):
    history = History(tmp_path / "history.txt")
    servers = OneMachine(programs, data, history)

    run_trial(programs, servers, history, pytestconfig.getoption("--trial-seed"),
              pytestconfig.getoption("--trial-seconds"))

    programs.start([programs.bin / "history-check", history.path]).finish()
    assert set(re.findall(r" (\S+)\.\d+ got ", history.path.read_text())) == set(SUBSCRIBERS)
