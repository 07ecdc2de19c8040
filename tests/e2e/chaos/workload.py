"""The clients of a trial, and the harm that can be done to them. One that goes is replaced by a new process."""

import contextlib
import itertools
import os
import re
import signal

from chaos.history import SERVER
from support import wake

STREAM = "trial"
REPLACEMENTS_MAX = 5

# For each seat, the words with which a process may take it. A name that is taken with other filters has them swapped.
PUBLISHERS = {seat: [["publisher", 60]] for seat in ("publisher-a", "publisher-b")}
SUBSCRIBERS = {
    seat: [["subscriber", *options.split(), "where", *filters.split("; ")] for filters in choices]
    for seat, options, *choices in [
        ("plain", "", "v < 5; k = 1", "v = 7"),
        ("replay", "from=start", "v = 3 AND k = 0"),
        ("named", "name=named", "v >= 5; k = 2", "v < 8"),
        ("group-a", "name=work group key=k", "v <> 4"),
        ("group-b", "name=work group key=k", "v <> 4"),
        ("lockstep-a", "name=left lockstep=set", "v < 3"),
        ("lockstep-b", "name=right lockstep=set", "v BETWEEN 2 AND 4"),
    ]
}
SEATS = SUBSCRIBERS | PUBLISHERS


class Client:
    def __init__(self, label, process):
        self.label = label
        self.process = process

    @property
    def progress(self):
        """A subscriber's position, or how many of a publisher's events are acknowledged. -1 before it has said."""
        return int([-1, *self.process.stdout[-64:].split(b"\n")[:-1]][-1])

    def reaches(self, progress):
        """Waits until it has got that far. False if it ends first."""
        self.process.wait_until(lambda: self.progress >= progress or self.process.has_ended, f"progress to {progress}")
        return not self.process.has_ended

    def suspend(self):
        """It may have ended by itself, at any moment."""
        if self.process.child.poll() is None:
            os.kill(self.process.child.pid, signal.SIGSTOP)
            os.waitid(os.P_PID, self.process.child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


class Workload:
    def __init__(self, programs, servers, history, chance):
        self.programs = programs
        self.servers = servers
        self.history = history
        self.chance = chance
        self.faults = [self.kill, self.terminate, self.supplant, self.stall]
        self._serials = itertools.count()
        self._clients = []
        self._seated = {}
        for seats in SUBSCRIBERS, PUBLISHERS:
            for seat in seats:
                self._fill(seat)
            for seat in seats:
                self._wait_for(seat, 0)

    def _start(self, label, stream, words):
        command = [self.programs.bin / "history-client", self.history.path, label, ",".join(self.servers.addresses)]
        return Client(label, self.programs.start([*self.servers.client_prefix, *command, stream, *words]))

    def _fill(self, seat):
        self._seated[seat] = self._start(f"{seat}.{next(self._serials)}", STREAM, self.chance.choice(SEATS[seat]))
        self._clients.append(self._seated[seat])

    def _wait_for(self, seat, progress):
        """A client may have cause to end, as a lockstep member that was silent has. The checker judges that."""
        for _ in range(REPLACEMENTS_MAX):
            if self._seated[seat].reaches(progress):
                return
            self._fill(seat)
        raise AssertionError(f"every process that takes the seat {seat} ends: see {self.history.path}")

    @contextlib.contextmanager
    def kill(self, seat):
        client = self._seated[seat]
        self.history.note_fault(client.label, "link")
        client.suspend()  # SIGKILL alone could cut a note short.
        client.process.stop(signal.SIGKILL)
        self.history.note(client.label, "killed")
        yield
        self._fill(seat)

    @contextlib.contextmanager
    def terminate(self, seat):
        self._seated[seat].process.child.send_signal(signal.SIGTERM)
        self._fill(seat)
        yield

    @contextlib.contextmanager
    def supplant(self, seat):
        """Its successor comes first, and so the two may contend for a name."""
        client = self._seated[seat]
        self._fill(seat)
        yield
        client.process.child.send_signal(signal.SIGTERM)

    @contextlib.contextmanager
    def stall(self, seat):
        client = self._seated[seat]
        self.history.note_fault(client.label, "stall")
        client.suspend()
        yield
        wake(client.process)
        self.history.note_fault(client.label, "stall")

    def wait_for_progress(self, events):
        """Until so many more events are acknowledged. The subscribers may still be recovering."""
        seat = self.chance.choice(list(PUBLISHERS))
        self._wait_for(seat, self._seated[seat].progress + events)
        for seat, client in self._seated.items():
            if client.process.has_ended:
                self._fill(seat)

    def wait_for_delivery(self):
        """Until new events are acknowledged, and subscribers that wait for nobody else have moved on."""
        self.wait_for_progress(5)
        position = max(self._seated[seat].progress for seat in SUBSCRIBERS)
        for seat in "plain", "named":
            self._wait_for(seat, position + 1)

    def _dismiss(self, clients):
        for client in clients:
            client.process.child.send_signal(signal.SIGTERM)
        for client in clients:
            # A signal may come before a process is ready for it, and then it has noted nothing.
            if (code := client.process.wait()) not in (0, -signal.SIGTERM, -signal.SIGKILL):
                raise client.process.failure(f"exit code {code}")

    def _read_to_end(self, duty, stream):
        self._start(duty, stream, ["subscriber", "from=start", duty, "where", "i >= 0"]).process.finish()

    def finish(self):
        """Once the faults have healed: stops publishing, lets every subscriber catch up, and completes the history."""
        staying = [self._seated[seat] for seat in SUBSCRIBERS]
        self._dismiss([client for client in self._clients if client not in staying])
        self._read_to_end("audit", STREAM)
        last = int(re.findall(rb" audit got (\d+)", self.history.path.read_bytes())[-1])
        for seat in SUBSCRIBERS:
            self._wait_for(seat, last + 1)
        self.history.note(SERVER, "finish")
        self._dismiss(self._clients)
        self._read_to_end("dead", f"{STREAM}.dead")
