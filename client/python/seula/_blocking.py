"""The client, publisher and subscriber whose calls wait. Any thread may use them."""

import select
import time
from collections.abc import Iterable
from typing import Any, TypeVar

from . import errors
from ._arguments import Duration, File, Filters, Start, deadline_after, ms_until
from ._common import BaseClient, BasePublisher, BaseSubscriber
from ._connection import Servers, open_connection
from ._event import Attributes, Event, Payload, encode, payload_of
from ._handle import Handle
from ._job import SLICE_S
from ._publishing import name_place, no_room
from ._subscribing import no_event

C = TypeVar("C", bound="Closable")


class Closable:
    _handle: Any

    def close(self, timeout: float | None = None) -> None:
        """Waits until all that was published through it is acknowledged, and raises if it cannot be.

        It is closed either way. A client also closes its publishers and subscribers."""
        handle: Handle = self._handle
        handle.close(timeout).wait()

    def __enter__(self: C) -> C:
        return self

    def __exit__(self, kind: object, exception: BaseException | None, traceback: object) -> None:
        handle: Handle = self._handle
        handle.close(None, isinstance(exception, KeyboardInterrupt)).wait()


class Publisher(BasePublisher, Closable):
    """Its events enter the stream in the order of its calls."""

    def publish(self, event: Attributes, payload: Payload | None = None, *, timeout: float | None = None) -> None:
        """Queues a copy. It waits only if the server is behind or away, and after a timeout the event is left out."""
        text, payload = encode(event), payload_of(event, payload)
        if not self._handle.offer(text, payload):
            deadline = deadline_after(timeout)
            while not self._handle.offer(text, payload, ms_until(deadline, SLICE_S)):
                if time.monotonic() >= deadline:
                    raise no_room()

    def publish_many(self, events: Iterable[Attributes], *, timeout: float | None = None) -> int:
        """Publishes each in turn, with that timeout, and returns how many there were."""
        count = 0
        for event in events:
            try:
                self.publish(event, timeout=timeout)
            except (errors.Error, TypeError) as failure:
                name_place(failure, count)
                raise
            count += 1
        return count

    def flush(self, timeout: float | None = None) -> None:
        """Waits until every event that was published before is acknowledged."""
        deadline = deadline_after(timeout)
        if not self._handle.is_flushed(ms_until(deadline, SLICE_S)):  # Most need no thread.
            self._handle.flush(deadline).wait()


class Subscriber(BaseSubscriber, Closable):
    """Gets each event that matches any of its filters once, in the stream's order."""

    def next(self, timeout: float | None = None) -> Event:
        """After TimeoutError or GapError the subscriber goes on. After any other failure it has ended."""
        event = self._handle.take()
        return self._wait(timeout) if event is None else event

    def _wait(self, timeout: float | None) -> Event:
        deadline = deadline_after(timeout)
        bell = self._handle.bell()
        poller = select.poll()
        poller.register(bell, select.POLLIN)
        while wait_ms := ms_until(deadline, SLICE_S):
            poller.poll(wait_ms)
            if (event := self._handle.take()) is not None:
                return event
        raise no_event()

    def __iter__(self) -> "Subscriber":
        if self.closed:
            raise self._handle.refusal()
        return self

    def __next__(self) -> Event:
        """A loop ends with `until_end`, or when the subscriber is closed."""
        try:
            event = self._handle.take()
            return self._wait(None) if event is None else event
        except (errors.EndError, errors.ClosedError):
            raise StopIteration from None

    def commit(self, timeout: float | None = None) -> None:
        """Waits until a named subscriber's cursor, as acknowledged so far, is stored."""
        self._handle.commit(timeout).wait()

    def add(self, filters: Filters) -> range:
        """Returns their ids. They hold for every event that is published from then on."""
        return self._handle.add(filters).wait()

    def remove(self, ids: int | Iterable[int]) -> None:
        self._handle.remove(ids).wait()

    def swap(self, filters: Filters) -> range:
        """Removes all of the filters and adds these, at one position. Returns their ids."""
        return self._handle.swap(filters).wait()


class Client(BaseClient[Any], Closable):
    """A connection to a server or a cluster, from `connect`."""

    def publisher(self, stream: str, *, id: str | None = None) -> Publisher:
        """Makes the stream if there is none. An event is dropped if a recent one had the same value at `id`."""
        return Publisher(self._handle.publisher(stream, id).wait(), self)

    def subscribe(self, stream: str, filters: Filters | None = None, *, start: Start = "now", until_end: bool = False,
                  name: str | None = None, keep_filters: bool = False, group: bool = False, key: str | None = None,
                  lockstep: str | None = None) -> Subscriber:
        """Makes the stream if there is none, and returns once the filters are live.

        With no `filters` it gets every event, or a named subscriber keeps those that it has."""
        job = self._handle.subscriber(stream, filters, start, until_end, name, keep_filters, group, key, lockstep)
        return Subscriber(job.wait(), self)

    def request(self, command: str, subject: str | None = None, /, **options: object) -> Any:
        return self._handle.request(command, subject, options).wait()


def connect(servers: Servers | None = None, *, connect_timeout: Duration | None = None,
            reconnect_timeout: Duration | None = None, request_timeout: Duration | None = None,
            client_key: File | None = None, server_key: File | None = None) -> Client:
    """`servers` is "HOST:PORT", or several. The default is $SEULA_SERVER, and then 127.0.0.1:7311.

    The keys are files from `seula keygen`, by default $SEULA_CLIENT_KEY and $SEULA_SERVER_KEY."""
    job = open_connection(servers, connect_timeout, reconnect_timeout, request_timeout, client_key, server_key)
    return Client(job.wait())
