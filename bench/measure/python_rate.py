"""Measure the Python package: the time for each event, beside that of Python's own JSON on the same event.

    PYTHONPATH=client/python SEULA_LIBRARY=build/lib/libseula.so python3 -m bench.measure.python_rate

The times are the calling thread's CPU, so they leave out the library's thread and the server.
"""

import asyncio
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import seula
import seula.aio
from bench.demo.programs import DEFAULT_BUILD, ProgramError, scratch_server
from bench.measure.common import new_parser

EVENT = {"id": "us7000abcd", "time": 1714564800123, "mag": 4.6, "latitude": 38.297, "longitude": 142.373,
         "depth": 29.5, "place": "54 km E of Ishinomaki, Japan", "reviewed": True}


def steps(address: str, count: int) -> dict[str, Callable[[], int]]:
    """Each gives the number of events that it handled."""
    text = json.dumps(EVENT)

    def publish() -> int:
        with seula.connect(address) as client, client.publisher("blocking") as publisher:
            return publisher.publish_many(EVENT for _ in range(count))

    def read() -> int:
        with seula.connect(address) as client:
            handled = sum(1 for _ in client.subscribe("blocking", start="start", until_end=True))
            client.delete_stream("blocking")
        return handled

    async def publish_async() -> int:
        async with seula.aio.connect(address) as client, client.publisher("asyncio") as publisher:
            return await publisher.publish_many(EVENT for _ in range(count))

    async def read_async() -> int:
        async with seula.aio.connect(address) as client:
            handled = sum([1 async for _ in await client.subscribe("asyncio", start="start", until_end=True)])
            await client.delete_stream("asyncio")
        return handled

    return {"json.dumps": lambda: sum(1 for _ in range(count) if json.dumps(EVENT)),
            "publish": publish,
            "publish, asyncio": lambda: asyncio.run(publish_async()),
            "json.loads": lambda: sum(1 for _ in range(count) if json.loads(text)),
            "read": read,
            "read, asyncio": lambda: asyncio.run(read_async())}


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--events", type=int, default=100_000, help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--build", type=Path, default=DEFAULT_BUILD, help="the build folder")
    arguments = parser.parse_args()
    times_us: dict[str, list[float]] = {}
    with scratch_server(arguments.build) as (server, _):
        for _run in range(arguments.runs):
            for name, step in steps(server.address, arguments.events).items():
                began_s = time.thread_time()
                if (handled := step()) != arguments.events:
                    raise ProgramError(f"{name} handled {handled} of {arguments.events} events")
                times_us.setdefault(name, []).append(1e6 * (time.thread_time() - began_s) / handled)
    for name, runs in times_us.items():
        print(f"{name:17} {statistics.median(runs):5.1f} us an event ({min(runs):.1f} to {max(runs):.1f})")


if __name__ == "__main__":
    main()
