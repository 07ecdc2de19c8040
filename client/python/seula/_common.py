"""The public methods that are the same with and without asyncio."""

from typing import Generic, TypeVar

from ._arguments import Setting, tuning_of
from ._connection import Connection
from ._event import Event
from ._publishing import Publishing
from ._subscribing import Subscribing

Answer = TypeVar("Answer")
H = TypeVar("H", Connection, Publishing, Subscribing)


class Owner(Generic[H]):
    """Closes its handle when it is collected. Until then it keeps its client from that."""

    def __init__(self, handle: H, client: object = None) -> None:
        self._handle: H = handle
        self._client = client
        handle.tie_to(self)

    def __reduce__(self) -> str:
        raise TypeError(f"a {self._handle.noun} cannot be copied or pickled; open another")

    @property
    def closed(self) -> bool:
        return self._handle.closed


class BasePublisher(Owner[Publishing]):
    @property
    def acknowledged(self) -> int:
        """How many events are acknowledged. They are always the first ones published."""
        return self._handle.counts()[0]

    @property
    def repeats(self) -> int:
        """How many of those were dropped because the stream had their `id`."""
        return self._handle.counts()[1]


class BaseSubscriber(Owner[Subscribing]):
    def ack(self, event: Event | int) -> None:
        """Says that an event, or the one at a position, is handled; and all before it, except in a group.

        It does not wait."""
        self._handle.ack(event.position if isinstance(event, Event) else event)

    def fileno(self) -> int:
        """For `select`. When it is readable, call `next(0)` until that times out. Do not read or close it."""
        return self._handle.bell().fileno()

    @property
    def position(self) -> int:
        """Every matching event below this has been returned, and no other. In a group it is the group's cursor."""
        return self._handle.standing().position

    @property
    def bookmark(self) -> str:
        """That position and the identity of the stream's log, to give as `start`."""
        return self._handle.standing().bookmark

    @property
    def first_id(self) -> int:
        """The id of the first filter that it was opened with, or that it last swapped in."""
        return self._handle.standing().first_id


class BaseClient(Owner[Connection], Generic[Answer]):
    """Each call gives what the command line prints with --json."""

    def request(self, command: str, subject: str | None = None, /, **options: object) -> Answer:
        """Any command of seula_request, with `_` for `-` in the names of options."""
        raise NotImplementedError

    def status(self) -> Answer:
        return self.request("status")

    def streams(self) -> Answer:
        return self.request("stream-list")

    def create_stream(self, stream: str, **settings: str | int) -> Answer:
        """The settings are storage, sync, retain, replicas, matchers and sequencers."""
        return self.request("stream-create", stream, **settings)

    def set_stream(self, stream: str, **settings: str | int) -> Answer:
        return self.request("stream-set", stream, **settings)

    def stream_info(self, stream: str, *, since: int | None = None) -> Answer:
        return self.request("stream-info", stream, since=since)

    def delete_stream(self, stream: str) -> Answer:
        return self.request("stream-delete", stream)

    def subscribers(self, stream: str) -> Answer:
        return self.request("subscriber-list", stream)

    def subscriber_info(self, stream: str, name: str) -> Answer:
        return self.request("subscriber-info", stream, name=name)

    def delete_subscriber(self, stream: str, name: str) -> Answer:
        return self.request("subscriber-delete", stream, name=name)

    def drain_node(self, node: str) -> Answer:
        """`node` is an id or an address. It does not wait for the node to go."""
        return self.request("node-drain", node)

    def scaling(self) -> Answer:
        return self.request("scaling")

    def scaling_history(self) -> Answer:
        return self.request("scaling-history")

    def scale(self, *, matchers: int | str | None = None, sequencers: int | str | None = None) -> Answer:
        """Pins one of the two layers at a size, or frees it with "auto"."""
        return self.request("scaling-set", matchers=matchers, sequencers=sequencers)

    def set_scaling(self, **settings: Setting) -> Answer:
        """Such as `policy="hpa", max_nodes=8`."""
        return self.request("scaling-set", tuning=tuning_of(settings))

    def reset_scaling(self) -> Answer:
        return self.request("scaling-reset")
