"""The file in which real processes and their faults are noted. docs/simulator.md gives the notes."""

import time

SERVER = "-"


class History:
    def __init__(self, path):
        self.path = path
        path.write_bytes(b"")

    def _append(self, line):
        with self.path.open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())

    def note(self, label, *words):
        self._append(f"{time.monotonic_ns() // 1_000_000} {label} {' '.join(map(str, words))}")

    def comment(self, text):
        self._append(f"# {text}")

    def note_fault(self, label, kind):
        """Nobody knows how long a real fault will last, so it is noted as it begins and again as it ends."""
        self.note(label, "fault", kind, 0)
