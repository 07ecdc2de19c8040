"""The settings of a trial's servers, and what the checker is told of them."""

from chaos.history import SERVER

ACK_TIMEOUT_MS = 5000
ABSENCE_MS = 86_400_000
TRIES = 5

# Small segments bring snapshots, and a small queue brings catch-up.
SETTINGS = ["--segment-size", "64KiB", "--queue-size", "64KiB", "--max-tries", TRIES,
            "--ack-timeout", f"{ACK_TIMEOUT_MS}ms", "--client-timeout", f"{ABSENCE_MS}ms"]


def note_terms(history):
    for term in ("ack-timeout-ms", ACK_TIMEOUT_MS), ("absence-ms", ABSENCE_MS), ("tries", TRIES):
        history.note(SERVER, "term", *term)
