"""The servers of a trial, and the harm that can be done to them: here, a single seulad."""

import contextlib
import signal

from chaos.history import SERVER
from support import suspend, wake

ACK_TIMEOUT_MS = 5000
ABSENCE_MS = 86_400_000
TRIES = 5


class OneMachine:
    """A trial asks of its servers only `addresses`, `client_prefix` and `faults`, and that they note their terms."""

    def __init__(self, programs, data, history):
        self.history = history
        # Small segments bring snapshots, and a small queue brings catch-up.
        self.server = programs.serve(data, "--segment-size", "64KiB", "--queue-size", "64KiB", "--max-tries", TRIES,
                                     "--ack-timeout", f"{ACK_TIMEOUT_MS}ms", "--client-timeout", f"{ABSENCE_MS}ms")
        self.addresses = [self.server.address]
        self.client_prefix = []
        self.faults = [self.kill, self.terminate, self.freeze]
        for term in ("ack-timeout-ms", ACK_TIMEOUT_MS), ("absence-ms", ABSENCE_MS), ("tries", TRIES):
            history.note(SERVER, "term", *term)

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
