"""Runs a workload against any servers, under a seeded mix of their faults and its own.

A fault is a context manager, which does its harm on entry and heals it on exit. One that gives True is
survivable, and is not healed until events flow in spite of it.
"""

import contextlib
import itertools
import random
import time

from chaos.history import SERVER
from chaos.workload import SEATS, Workload

LENGTH_FACTORS = [1, 1, 3, 10]  # After the first round, a fault may outlast leases and timeouts.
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
        workload.wait_for_progress(chance.randint(5, 30))
        if done > len(servers.faults) and time.monotonic() >= end:
            break
        with contextlib.ExitStack() as of_clients:
            for seat in chance.sample(list(SEATS), 2):
                of_clients.enter_context(next(client_faults)(seat))
            with next(server_faults)() as is_survivable:
                if done > len(servers.faults):
                    time.sleep(chance.uniform(0, servers.fault_s * chance.choice(LENGTH_FACTORS)))
                elif not is_survivable:
                    time.sleep(servers.fault_s)
                if is_survivable:
                    of_clients.close()
                    workload.wait_for_delivery()
    workload.finish()
