"""Seula for asyncio. The calls are those of `seula`, but those that may wait are awaited, and none blocks the loop.

Each object belongs to one event loop."""

import asyncio
import time
from collections.abc import AsyncIterable, Callable, Coroutine, Generator, Iterable
from functools import partial
from typing import Any, Generic, TypeVar

from . import errors
from ._arguments import Duration, File, Filters, Start, deadline_after
from ._common import BaseClient, BasePublisher, BaseSubscriber
from ._connection import Servers, open_connection
from ._event import Attributes, Event, Payload, encode, payload_of
from ._handle import Handle
from ._job import SLICE_S, Job
from ._line import Line
from ._publishing import Publishing, name_place
from ._subscribing import Subscribing, no_event

__all__ = ["Client", "Opening", "Publisher", "Subscriber", "connect"]

T = TypeVar("T")
C = TypeVar("C", bound="Closable")

CALLS_A_TURN = 100
"""After so many calls that had no need to wait, the other tasks get a turn."""


async def _finish(job: Job[T]) -> T:
    done = asyncio.wrap_future(job.future)
    try:
        while not (await asyncio.wait([done], timeout=SLICE_S))[0]:
            job.check()
    except BaseException:
        job.leave()
        raise
    finally:
        if not done.cancel():
            done.exception()  # Or asyncio would log it as unheard.
    return job.result()


class Closable:
    _handle: Any

    async def close(self, timeout: float | None = None) -> None:
        """Waits until all that was published through it is acknowledged, and raises if it cannot be."""
        handle: Handle = self._handle
        await _finish(handle.close(timeout))

    async def __aenter__(self: C) -> C:
        return self

    async def __aexit__(self, kind: object, exception: BaseException | None, traceback: object) -> None:
        handle: Handle = self._handle
        await _finish(handle.close(None, isinstance(exception, (asyncio.CancelledError, KeyboardInterrupt))))


class Opening(Generic[C]):
    """Either await it, or use it in `async with`."""

    def __init__(self, begin: Callable[[], Job[T]], wrap: Callable[[T], C]) -> None:
        self._begin: Callable[[], Job[Any]] = begin
        self._wrap: Callable[[Any], C] = wrap

    async def __aenter__(self) -> C:
        self._opened = self._wrap(await _finish(self._begin()))
        return self._opened

    async def __aexit__(self, kind: object, exception: BaseException | None, traceback: object) -> None:
        await self._opened.__aexit__(kind, exception, traceback)

    def __await__(self) -> Generator[Any, None, C]:
        return self.__aenter__().__await__()


class Publisher(BasePublisher, Closable):
    """Its events enter the stream in the order in which the calls began."""

    def __init__(self, handle: Publishing, client: "Client") -> None:
        super().__init__(handle, client)
        self._calls = 0
        self._line = Line()

    async def publish(self, event: Attributes, payload: Payload | None = None, *, timeout: float | None = None) -> None:
        """Queues a copy. After a timeout or a cancellation the event is left out."""
        text, payload = encode(event), payload_of(event, payload)
        self._calls += 1
        if self._line.turns or not self._calls % CALLS_A_TURN or not self._handle.offer(text, payload):
            await self._line.wait(partial(self._handle.offer, text, payload), deadline_after(timeout))

    async def publish_many(self, events: Iterable[Attributes] | AsyncIterable[Attributes], *,
                           timeout: float | None = None) -> int:
        """Publishes each in turn, with that timeout, and returns how many there were."""
        count = 0

        async def publish(event: Attributes) -> int:
            try:
                await self.publish(event, timeout=timeout)
            except (errors.Error, TypeError) as failure:
                name_place(failure, count)
                raise
            return count + 1

        if isinstance(events, AsyncIterable):
            async for event in events:
                count = await publish(event)
        else:
            for event in events:
                count = await publish(event)
        return count

    async def flush(self, timeout: float | None = None) -> None:
        """Waits until every event whose `publish` has returned is acknowledged."""
        await _finish(self._handle.flush(deadline_after(timeout)))


class Subscriber(BaseSubscriber, Closable):
    """Several tasks may read one subscriber. Each event goes to one of them."""

    def __init__(self, handle: Subscribing, client: "Client") -> None:
        super().__init__(handle, client)
        self._calls = 0
        self._sleepers: set[asyncio.Future[None]] = set()

    async def next(self, timeout: float | None = None) -> Event:
        """Nothing is awaited between taking an event and returning it, so a cancellation loses none."""
        self._calls += 1
        if not self._calls % CALLS_A_TURN:
            await asyncio.sleep(0)
        if (event := self._handle.take()) is None:
            deadline = deadline_after(timeout)
            while event is None:
                if time.monotonic() >= deadline:
                    raise no_event()
                await self._sleep(None if timeout is None else deadline - time.monotonic())
                event = self._handle.take()
        return event

    async def _sleep(self, timeout: float | None) -> None:
        """Until the descriptor is readable. A loop has one callback for it, which the sleepers share."""
        bell = self._handle.bell()
        loop = asyncio.get_running_loop()
        woken = loop.create_future()
        if not self._sleepers:
            loop.add_reader(bell, self._wake)
        self._sleepers.add(woken)
        timer = None if timeout is None else loop.call_later(timeout, self._wake)
        try:
            await woken
        finally:
            if timer is not None:
                timer.cancel()
            self._sleepers.discard(woken)
            if not self._sleepers:
                loop.remove_reader(bell)

    def _wake(self) -> None:
        for sleeper in self._sleepers:
            if not sleeper.done():
                sleeper.set_result(None)

    def __aiter__(self) -> "Subscriber":
        if self.closed:
            raise self._handle.refusal()
        return self

    async def __anext__(self) -> Event:
        try:
            return await self.next()
        except (errors.EndError, errors.ClosedError):
            raise StopAsyncIteration from None

    async def commit(self, timeout: float | None = None) -> None:
        await _finish(self._handle.commit(timeout))

    async def add(self, filters: Filters) -> range:
        return await _finish(self._handle.add(filters))

    async def remove(self, ids: int | Iterable[int]) -> None:
        await _finish(self._handle.remove(ids))

    async def swap(self, filters: Filters) -> range:
        return await _finish(self._handle.swap(filters))


class Client(BaseClient[Coroutine[Any, Any, Any]], Closable):
    def publisher(self, stream: str, *, id: str | None = None) -> Opening[Publisher]:
        return Opening(lambda: self._handle.publisher(stream, id), lambda handle: Publisher(handle, self))

    def subscribe(self, stream: str, filters: Filters | None = None, *, start: Start = "now", until_end: bool = False,
                  name: str | None = None, keep_filters: bool = False, group: bool = False, key: str | None = None,
                  lockstep: str | None = None) -> Opening[Subscriber]:
        return Opening(lambda: self._handle.subscriber(stream, filters, start, until_end, name, keep_filters, group,
                                                       key, lockstep),
                       lambda handle: Subscriber(handle, self))

    async def request(self, command: str, subject: str | None = None, /, **options: object) -> Any:
        return await _finish(self._handle.request(command, subject, options))


def connect(servers: Servers | None = None, *, connect_timeout: Duration | None = None,
            reconnect_timeout: Duration | None = None, request_timeout: Duration | None = None,
            client_key: File | None = None, server_key: File | None = None) -> Opening[Client]:
    return Opening(lambda: open_connection(servers, connect_timeout, reconnect_timeout, request_timeout, client_key,
                                           server_key), Client)
