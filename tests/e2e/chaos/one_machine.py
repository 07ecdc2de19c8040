"""The servers of a trial, and the harm that can be done to them: here, a single seulad."""

import contextlib
import signal

from chaos.history import SERVER
from chaos.terms import SETTINGS, note_terms
from support import suspend, wake


class OneMachine:
    """A trial asks of its servers only `addresses`, `client_prefix`, `faults` and `fault_s`, and that they note
    their terms."""

    fault_s = 0.2

    def __init__(self, programs, data, history):
        self.history = history
        self.server = programs.serve(data, *SETTINGS)
        self.addresses = [self.server.address]
        self.client_prefix = []
        self.faults = [self.kill, self.terminate, self.freeze]
        note_terms(history)

    @contextlib.contextmanager
    def _outage(self, how, exit_code):
        self.history.note_fault(SERVER, "crash")
        self.server.process.child.send_signal(how)
        self.server.process.finish(exit_code)
        yield
        self.server.start_again()
        self.history.note_fault(SERVER, "crash")

    def kill(self):
        return self._outage(signal.SIGKILL, -signal.SIGKILL)

    def terminate(self):
        return self._outage(signal.SIGTERM, 0)

    @contextlib.contextmanager
    def freeze(self):
        self.history.note_fault(SERVER, "stall")
        suspend(self.server.process)
        yield
        wake(self.server.process)
        self.history.note_fault(SERVER, "stall")
