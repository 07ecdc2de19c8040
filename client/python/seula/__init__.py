"""Publish events to Seula, and subscribe to them with SQL filters. For asyncio, import `seula.aio`.

    with seula.connect("127.0.0.1:7311") as client:
        with client.publisher("quakes") as publisher:
            publisher.publish({"mag": 6.1, "place": "Honshu"})
        for event in client.subscribe("quakes", "mag >= 6", start="start"):
            print(event["place"])

Timeouts are in seconds, and None waits as long as it takes.
"""

from ._blocking import Client, Publisher, Subscriber, connect
from ._event import Event
from ._library import quick as _quick
from .errors import (ClosedError, ConflictError, DamagedError, DeniedError, EndError, Error, ExpiredError, FullError,
                     GapError, InvalidError, LimitError, NoMemoryError, NotFoundError, ProtocolError, ResetError,
                     SupersededError, SystemError, TimeoutError, UnavailableError, UnconfirmedError)

__all__ = [
    "Client", "Event", "Publisher", "Subscriber", "connect",
    "ClosedError", "ConflictError", "DamagedError", "DeniedError", "EndError", "Error", "ExpiredError", "FullError",
    "GapError", "InvalidError", "LimitError", "NoMemoryError", "NotFoundError", "ProtocolError", "ResetError",
    "SupersededError", "SystemError", "TimeoutError", "UnavailableError", "UnconfirmedError",
]

__version__: str = _quick.seula_version().decode()
