"""Runs a workload against any servers, under a seeded mix of their faults and its own.

A fault is a context manager, which does its harm on entry and heals it on exit.
"""

import contextlib
import itertools
import random
import time

from chaos.history import SERVER
from chaos.workload import SEATS, Workload

FAULT_S_MAX = 0.4
RECOVERY_MS = 30_000


def shuffled_for_ever(chance, items):
    while True:
        yield from chance.sample(items, len(items))


def run_trial(programs, servers, history, seed, duration_s):
    """Leaves a complete history. However slow the machine is, each kind of fault is met at least once."""
    chance = random.Random(seed)
    history.note(SERVER, "term", "recovery-ms", RECOVERY_MS)
    workload = Workload(programs, servers, history, chance)
    server_faults = shuffled_for_ever(chance, [*servers.faults, contextlib.nullcontext])
    client_faults = shuffled_for_ever(chance, workload.faults)
    end = time.monotonic() + duration_s
    for done in itertools.count():
        workload.wait_for_progress(chance.randint(10, 60))
        if done > len(servers.faults) and time.monotonic() >= end:
            break
        with contextlib.ExitStack() as faults:
            for seat in chance.sample(list(SEATS), 2):
                faults.enter_context(next(client_faults)(seat))
            faults.enter_context(next(server_faults)())
            time.sleep(chance.uniform(0, FAULT_S_MAX))  # This is how long they last. Nothing is waited for.
    workload.finish()
